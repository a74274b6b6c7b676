// A folder of a model's inputs, a file for each run.
#ifndef TOOLS_CLI_SAMPLES_H_
#define TOOLS_CLI_SAMPLES_H_

#include <map>

#include "cli/image.h"

namespace linnet::tools {

class SampleFolder {
 public:
  // Looks in the folders within it too. Fails if there is no sample.
  SampleFolder(const std::string& folder, ImageOptions image);

  // In the order of their names, in which frame2 comes before frame10.
  const std::vector<std::string>& paths() const { return paths_; }
  // A sentence on the files that are no samples, or nothing.
  const std::string& note() const { return note_; }

  // An .npz file has an array for each input, and may have the `optional` ones. Any other is the only input.
  std::map<std::string, Array> Read(size_t index, std::span<const linnet_value_info> inputs,
                                    std::span<const linnet_value_info> optional) const;

 private:
  ImageOptions image_;
  std::vector<std::string> paths_;
  std::string note_;
};

}  // namespace linnet::tools

#endif  // TOOLS_CLI_SAMPLES_H_
