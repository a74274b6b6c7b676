#include "converter/import/tflite/archive.h"

#include <zip.h>

namespace linnet::converter::tflite {
namespace {

// An appended archive counts its offsets from the start of the file, or from its own. Its last record says where its
// directory begins and how long that is, which tells which.
Bytes FromOrigin(Bytes file) {
  constexpr size_t kLastRecord = 22, kSizeField = 3, kOffsetField = 4;
  constexpr int32_t kSignature = 0x06054b50;
  if (file.size() < kLastRecord || WordAt(file.last(kLastRecord), 0) != kSignature) return file;
  const auto field = [&](size_t index) -> uint64_t {
    return static_cast<uint32_t>(WordAt(file.last(kLastRecord), index));
  };
  return file.last(std::min<uint64_t>(field(kOffsetField) + field(kSizeField) + kLastRecord, file.size()));
}

}  // namespace

Archive::Archive(Bytes whole) {
  const Bytes file = FromOrigin(whole);
  zip_source_t* source = file.empty() ? nullptr : zip_source_buffer_create(file.data(), file.size(), 0, nullptr);
  zip* archive = source ? zip_open_from_source(source, ZIP_RDONLY, nullptr) : nullptr;
  if (!archive) {
    zip_source_free(source);
    return;
  }
  archive_.reset(archive, zip_discard);
  for (int64_t i = 0; i < zip_get_num_entries(archive, 0); ++i) {
    const char* name = zip_get_name(archive, i, 0);
    names_.emplace_back(name ? name : "");
  }
}

Value Archive::Read(size_t index, const FlatFile& file) const {
  zip_stat_t status{};
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member(zip_fopen_index(archive_.get(), index, 0),
                                                                  zip_fclose);
  if (member && zip_stat_index(archive_.get(), index, 0, &status) == 0) {
    file.Spend(std::max(status.size, status.comp_size));
    const auto size = static_cast<int64_t>(status.size);
    Array bytes = Array::Allocate(DataType_UInt8, Integers{size});
    // Reading on to the end checks the CRC.
    char beyond = 0;
    if (zip_fread(member.get(), bytes.tensor.data_, size) == size && zip_fread(member.get(), &beyond, 1) == 0)
      return Value(std::move(bytes));
  }
  Fail("its associated file ", Quoted(names_[index]), " is damaged");
}

}  // namespace linnet::converter::tflite
