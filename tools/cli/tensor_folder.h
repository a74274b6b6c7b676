// A folder of .npy files, named after their tensors.
#ifndef TOOLS_CLI_TENSOR_FOLDER_H_
#define TOOLS_CLI_TENSOR_FOLDER_H_

#include <map>
#include <string>

#include "base/overwrite_guard.h"
#include "linnet/linnet.hpp"

namespace linnet::tools {

class TensorFolder {
 public:
  TensorFolder(std::string path, OverwriteGuard& guard) : path_(std::move(path)), guard_(guard) {}

  // Chooses the tensor's file, and fails if the guard protects it. Nothing is written yet.
  void Reserve(const std::string& name, bool is_list);
  // Makes the folder if it is missing.
  void Make() const;
  // Returns the path. A list becomes a folder of 0.npy, 1.npy and so on. A tensor is written only once.
  std::string Write(const std::string& name, const TensorView& tensor);

 private:
  struct Place {
    // Without ".npy".
    std::string stem;
    bool is_written = false;
  };

  Place& PlaceOf(const std::string& name);

  std::string path_;
  OverwriteGuard& guard_;
  std::map<std::string, Place> places_;
  std::map<std::string, int> uses_;
};

}  // namespace linnet::tools

#endif  // TOOLS_CLI_TENSOR_FOLDER_H_
