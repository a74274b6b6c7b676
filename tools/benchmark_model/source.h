// The file that is measured: the given one, or what the converter makes of it.
#ifndef TOOLS_BENCHMARK_MODEL_SOURCE_H_
#define TOOLS_BENCHMARK_MODEL_SOURCE_H_

#include "common/files.h"

namespace linnet::tools {

class ModelSource {
 public:
  // In a build with the converter, this converts any file that is not Linnet's own.
  explicit ModelSource(std::string path);

  size_t file_size() const { return file_.bytes().size(); }
  // The model lasts no longer than this object.
  Model Load() const;

 private:
  std::string path_;
  InputFile file_;
  // Aligned, so that it is loaded in place, as a mapping is.
  std::unique_ptr<std::byte, decltype(&std::free)> converted_{nullptr, std::free};
  size_t converted_size_ = 0;
};

}  // namespace linnet::tools

#endif  // TOOLS_BENCHMARK_MODEL_SOURCE_H_
