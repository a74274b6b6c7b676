#include "cli/npz.h"

#include <zip.h>

namespace linnet::tools {

Npz::Npz(const std::string& path) : name_(Quoted(path)) {
  zip* archive = zip_open(path.c_str(), ZIP_RDONLY, nullptr);
  if (!archive) Fail(name_, " cannot be read as an .npz file; copy it again, or write it with numpy.savez");
  archive_.reset(archive, zip_discard);
  for (int64_t i = 0; i < zip_get_num_entries(archive, 0); ++i) {
    const char* stored = zip_get_name(archive, i, 0);
    const std::string_view name = stored ? stored : "";
    names_.emplace_back(name.substr(0, name.size() - (name.ends_with(".npy") ? 4 : 0)));
  }
}

InputFile Npz::Read(size_t index) const {
  const std::string name = StrCat("the array ", Quoted(names_[index]), " of ", name_);
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen_index(archive_.get(), index, 0), zip_fclose);
  const auto bytes = std::make_shared<std::vector<std::byte>>();
  // Memory grows with what is really there, and not with the size that the archive claims.
  constexpr size_t kPiece = 1 << 20;
  for (int64_t count = kPiece; count > 0;) {
    const size_t size = bytes->size();
    bytes->resize(size + kPiece);
    count = file ? zip_fread(file.get(), bytes->data() + size, kPiece) : -1;
    if (count < 0) Fail(name, " is damaged; copy or save it again");
    bytes->resize(size + count);
  }
  return {name, {*bytes, bytes}};
}

}  // namespace linnet::tools
