// A folder of .npy files, named after their tensors.
#ifndef TOOLS_CLI_TENSOR_FOLDER_H_
#define TOOLS_CLI_TENSOR_FOLDER_H_

#include <map>
#include <string>

#include "linnet/linnet.hpp"

namespace linnet::tools {

class TensorFolder {
 public:
  // Makes the folder if it is missing.
  explicit TensorFolder(std::string path);

  // Returns the path. A list becomes a folder of 0.npy, 1.npy and so on.
  std::string Write(std::string_view name, const TensorView& tensor);

 private:
  std::string path_;
  std::map<std::string, int> uses_;
};

}  // namespace linnet::tools

#endif  // TOOLS_CLI_TENSOR_FOLDER_H_
