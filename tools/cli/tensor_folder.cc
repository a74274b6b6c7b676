#include "cli/tensor_folder.h"

#include <filesystem>
#include <utility>

#include "base/text.h"
#include "cli/npy.h"

namespace linnet::tools {
namespace {

// A name that stays within its folder, and within the 255 bytes that file systems allow.
std::string FileName(std::string_view tensor) {
  size_t length = std::min<size_t>(tensor.size(), 200);
  const auto continues_character = [](char byte) { return (byte & 0xc0) == 0x80; };
  while (length > 0 && length < tensor.size() && continues_character(tensor[length])) --length;
  std::string name(tensor.substr(0, length));
  for (size_t i = 0; i < name.size(); ++i)
    std::fill_n(&name[i], ControlCharacterSize(std::string_view(name).substr(i)), '_');
  std::ranges::replace_if(
      name, [](char c) { return c == '/' || c == '\\' || c == '~'; }, '_');
  return name.empty() || name[0] == '.' ? "_" + name : name;
}

// As Write names the items of a list, and the folders of lists within it.
bool IsItemName(const std::filesystem::path& path) {
  return ParseNumber<size_t>(path.stem().string()) && (path.extension() == ".npy" || !path.has_extension());
}

// A list's length is not known before the run, so any item that is there already may be replaced.
void CheckItems(const std::filesystem::path& folder, const std::string& role, const OverwriteGuard& guard) {
  std::error_code absent;
  for (std::filesystem::recursive_directory_iterator entry(folder, absent), end; entry != end;
       entry.increment(absent)) {
    if (IsItemName(entry->path())) {
      CheckGuard(guard.CheckOutput(role, entry->path().string()));
    } else {
      entry.disable_recursion_pending();
    }
  }
}

std::string TensorRole(const std::string& name) { return "the tensor " + Quoted(name); }

}  // namespace

TensorFolder::Place& TensorFolder::PlaceOf(const std::string& name) {
  const auto [entry, is_new] = places_.try_emplace(name);
  if (is_new) {
    std::string file = FileName(name);
    // No name holds a tilde of its own, so the numbered ones are free.
    if (const int use = ++uses_[file]; use > 1) file += StrCat("~", use);
    entry->second.stem = (std::filesystem::path(path_) / file).string();
  }
  return entry->second;
}

void TensorFolder::Reserve(const std::string& name, bool is_list) {
  const std::string& stem = PlaceOf(name).stem;
  if (is_list) {
    CheckItems(stem, TensorRole(name), guard_);
  } else {
    CheckGuard(guard_.CheckOutput(TensorRole(name), stem + ".npy"));
  }
}

void TensorFolder::Make() const {
  std::error_code error;
  std::filesystem::create_directories(path_, error);
  if (error) Fail("cannot make the folder ", Quoted(path_), ": ", error.message());
}

std::string TensorFolder::Write(const std::string& name, const TensorView& tensor) {
  Place& place = PlaceOf(name);
  std::string path = tensor.dtype == LINNET_LIST ? place.stem : place.stem + ".npy";
  if (std::exchange(place.is_written, true)) return path;
  if (tensor.dtype == LINNET_LIST) {
    TensorFolder items(path, guard_);
    items.Make();
    size_t index = 0;
    for (const linnet_tensor& item : tensor.values<linnet_tensor>()) items.Write(std::to_string(index++), item);
  } else {
    CheckGuard(guard_.AddOutput(TensorRole(name), path));
    WriteNpy(path, tensor);
  }
  return path;
}

}  // namespace linnet::tools
