#include "cli/tensor_folder.h"

#include <filesystem>

#include "cli/npy.h"

namespace linnet::tools {
namespace {

// A name that stays within its folder, and within the 255 bytes that file systems allow.
std::string FileName(std::string_view tensor) {
  size_t length = std::min<size_t>(tensor.size(), 200);
  const auto continues_character = [](char byte) { return (byte & 0xc0) == 0x80; };
  while (length > 0 && length < tensor.size() && continues_character(tensor[length])) --length;
  std::string name(tensor.substr(0, length));
  // These are the control characters U+0080 to U+009F.
  for (size_t i = 1; i < name.size(); ++i) {
    if (name[i - 1] == '\xc2' && (name[i] & 0xe0) == 0x80) name[i - 1] = name[i] = '_';
  }
  const auto is_special = [](unsigned char c) { return c < ' ' || c == 0x7f || c == '/' || c == '\\' || c == '~'; };
  std::replace_if(name.begin(), name.end(), is_special, '_');
  return name.empty() || name[0] == '.' ? "_" + name : name;
}

}  // namespace

TensorFolder::TensorFolder(std::string path) : path_(std::move(path)) {
  std::error_code error;
  std::filesystem::create_directories(path_, error);
  if (error) Fail("cannot make the folder ", Quoted(path_), ": ", error.message());
}

std::string TensorFolder::Write(std::string_view name, const TensorView& tensor) {
  std::string file = FileName(name);
  // No name holds a tilde of its own, so the numbered ones are free.
  if (const int use = ++uses_[file]; use > 1) file += StrCat("~", use);
  std::string path = std::filesystem::path(path_) / file;
  if (tensor.dtype == LINNET_LIST) {
    TensorFolder items(path);
    size_t index = 0;
    for (const linnet_tensor& item : tensor.values<linnet_tensor>()) items.Write(std::to_string(index++), item);
  } else {
    WriteNpy(path += ".npy", tensor);
  }
  return path;
}

}  // namespace linnet::tools
