#include "fuzz/fuzzer.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iostream>

namespace linnet::fuzz {
namespace {

struct ScratchFolder {
  ScratchFolder() { std::filesystem::create_directory(path); }
  ~ScratchFolder() { std::filesystem::remove_all(path); }

  std::filesystem::path path = std::filesystem::temp_directory_path() / StrCat("linnet-fuzz-", getpid());
};

}  // namespace

Dice::Dice(Bytes input) : Dice(std::hash<std::string_view>()(TextOf(input))) {}

void Require(bool holds, std::string_view promise) {
  if (holds) return;
  std::cerr << "finding: it is not so that " << promise << '\n';
  std::abort();
}

std::string ScratchPath(const char* name) {
  static const ScratchFolder folder;
  return folder.path / name;
}

std::string WriteScratch(const char* name, Bytes bytes) {
  std::string path = ScratchPath(name);
  // Some file systems flush a file that is truncated and written again.
  std::filesystem::remove(path);
  Require(!(std::ofstream(path, std::ios::binary) << TextOf(bytes) << std::flush).fail(), "the disk has room");
  return path;
}

std::string ReadFile(const std::string& path) {
  Result<SharedBytes> file = MapFile(path);
  Require(file.ok(), StrCat(path, " can be read"));
  return std::string(TextOf(file->bytes));
}

}  // namespace linnet::fuzz
