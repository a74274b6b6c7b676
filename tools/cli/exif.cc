#include "cli/exif.h"

#include <cstdint>

namespace linnet::tools {
namespace {

using namespace std::string_view_literals;

// 0 if it lies beyond the bytes.
size_t NumberAt(std::string_view bytes, size_t offset, size_t size, bool big_endian) {
  if (offset > bytes.size() || size > bytes.size() - offset) return 0;
  size_t number = 0;
  for (size_t i = 0; i < size; ++i) {
    number = number << 8 | static_cast<uint8_t>(bytes[offset + (big_endian ? i : size - 1 - i)]);
  }
  return number;
}

// The TIFF structure within the APP1 segment.
std::string_view FindExif(std::string_view jpeg) {
  constexpr std::string_view kSignature = "Exif\0\0"sv;
  if (!jpeg.starts_with("\xff\xd8")) return {};
  // Each segment is a marker, then a length that counts itself. The pixels begin at the marker FF DA.
  for (size_t at = 2; at + 4 <= jpeg.size() && jpeg[at] == '\xff' && jpeg[at + 1] != '\xda';) {
    const size_t length = NumberAt(jpeg, at + 2, 2, true);
    const std::string_view body = jpeg.substr(at + 4, length - 2);
    if (jpeg[at + 1] == '\xe1' && body.starts_with(kSignature)) return body.substr(kSignature.size());
    at += 2 + length;
  }
  return {};
}

}  // namespace

Orientation ReadOrientation(std::string_view file) {
  constexpr size_t kOrientationTag = 0x112;
  constexpr size_t kEntrySize = 12;
  const std::string_view tiff = FindExif(file);
  const auto read = [&](size_t offset, size_t size) { return NumberAt(tiff, offset, size, tiff.starts_with("MM")); };
  const size_t directory = read(4, 4);
  for (size_t i = 0; i < read(directory, 2); ++i) {
    const size_t entry = directory + 2 + i * kEntrySize;
    const size_t value = read(entry + 8, 2);
    if (read(entry, 2) != kOrientationTag || value > 8) continue;
    return {.transposed = value >= 5,
            .mirror_x = value == 2 || value == 3 || value == 7 || value == 8,
            .mirror_y = value == 3 || value == 4 || value == 6 || value == 7};
  }
  return {};
}

}  // namespace linnet::tools
