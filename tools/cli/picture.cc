#include "cli/picture.h"

#include <stb_image.h>
#include <stb_image_resize.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <cstring>

#include "exif.h"

namespace linnet::tools {
namespace {

using std::string_view_literals::operator""sv;

// A small file can claim any size. This is more than a phone's camera makes.
constexpr int64_t kMaxPixels = int64_t{1} << 28;

struct ImageFormat {
  std::string_view name;
  size_t offset;
  std::string_view signature;
  bool is_read = false;
};

constexpr auto kImageFormats = std::to_array<ImageFormat>({{"PNG", 0, "\x89PNG", true},
                                                           {"JPEG", 0, "\xff\xd8", true},
                                                           {"BMP", 0, "BM", true},
                                                           {"GIF", 0, "GIF8", true},
                                                           {"WebP", 8, "WEBP"},
                                                           {"TIFF", 0, "II*\0"sv},
                                                           {"TIFF", 0, "MM\0*"sv},
                                                           {"TIFF", 0, "II+\0"sv},
                                                           {"AVIF", 4, "ftypavi"},
                                                           {"HEIC", 4, "ftyphe"},
                                                           {"HEIC or AVIF", 4, "ftypmif1"},
                                                           {"HEIC or AVIF", 4, "ftypmsf1"},
                                                           {"JPEG XL", 0, "\xff\x0a"},
                                                           {"JPEG XL", 4, "JXL "},
                                                           {"JPEG 2000", 4, "jP  "},
                                                           {"PSD", 0, "8BPS"},
                                                           {"PGM", 0, "P5\n"},
                                                           {"PPM", 0, "P6\n"}});

const ImageFormat* FindImageFormat(std::string_view file) {
  for (const ImageFormat& format : kImageFormats) {
    if (file.substr(std::min(format.offset, file.size())).starts_with(format.signature)) return &format;
  }
  return nullptr;
}

// stb takes what is missing of these two formats for zeros.
bool IsTruncated(const ImageFormat& format, std::string_view file, int64_t width, int64_t height) {
  // The last block has a length of 0, and the trailer follows it. Some programs pad the file.
  if (format.name == "GIF") return !file.substr(0, file.find_last_not_of("\0\r\n"sv) + 1).ends_with("\0;"sv);
  if (format.name != "BMP") return false;
  const auto number_at = [&](size_t offset, size_t size) {
    uint32_t number = 0;
    file.substr(std::min(offset, file.size())).copy(reinterpret_cast<char*>(&number), size);
    return int64_t{number};
  };
  const bool has_short_header = number_at(14, 4) == 12;
  const int64_t row_bits = width * number_at(has_short_header ? 24 : 28, 2), start = number_at(10, 4);
  return std::ssize(file) < start + (row_bits + 31) / 32 * 4 * (height - 1) + (row_bits + 7) / 8;
}

Raster Blank(int64_t width, int64_t height, int channels, int sample_size) {
  if (width < 1 || height < 1 || width > kMaxPixels / height) {
    Fail("an image of ", width, "x", height, " is beyond the limits of 1 to ", kMaxPixels, " pixels");
  }
  return {static_cast<int>(width), static_cast<int>(height), channels, sample_size,
          std::vector<uint8_t>(width * height * channels * sample_size)};
}

void CopyUpright(const uint8_t* stored, Orientation turn, Raster& upright) {
  const bool is_sideways = turn.rotation % 180 != 0;
  const size_t width = is_sideways ? upright.height : upright.width, pixel_size = upright.pixel_size();
  // A quarter turn clockwise brings the last stored row to the left.
  const bool reverses_x = turn.mirror != (turn.rotation == 90 || turn.rotation == 180);
  const bool reverses_y = turn.rotation >= 180;
  for (int y = 0; y < upright.height; ++y) {
    for (int x = 0; x < upright.width; ++x) {
      const size_t across = reverses_x ? upright.width - 1 - x : x, down = reverses_y ? upright.height - 1 - y : y;
      const size_t pixel = is_sideways ? across * width + down : down * width + across;
      std::copy_n(stored + pixel * pixel_size, pixel_size, &upright.bytes[upright.Offset(x, y)]);
    }
  }
}

}  // namespace

uint16_t Raster::Sample(size_t index) const {
  if (sample_size == 1) return bytes[index];
  uint16_t sample = 0;
  std::memcpy(&sample, &bytes[index * sizeof(sample)], sizeof(sample));
  return sample;
}

bool IsImage(const InputFile& file) { return FindImageFormat(file.chars()) != nullptr; }

Raster Decode(const InputFile& file, int channels) {
  const ImageFormat* format = FindImageFormat(file.chars());
  if (!format) Fail(file.name(), " is no image");
  if (!format->is_read)
    Fail(file.name(), " is an image in the ", format->name,
         " format, which Linnet does not read; save it as PNG or JPEG");
  const auto* bytes = reinterpret_cast<const stbi_uc*>(file.bytes().data());
  const int size = static_cast<int>(std::min<size_t>(file.bytes().size(), INT_MAX));
  const auto fail = [&](const char* reason) {
    Fail(file.name(), " is a damaged or unsupported image (", format->name, "): ", reason ? reason : "no reason given");
  };
  int width = 0;
  int height = 0;
  if (stbi_info_from_memory(bytes, size, &width, &height, nullptr) == 0) fail(stbi_failure_reason());
  // A BMP whose rows go from the top down has a negative height.
  const int64_t rows = std::abs(int64_t{height});
  const int sample_size = stbi_is_16_bit_from_memory(bytes, size) != 0 ? 2 : 1;
  const Orientation turn = read_orientation(bytes, size);
  Raster upright =
      turn.rotation % 180 != 0 ? Blank(rows, width, channels, sample_size) : Blank(width, rows, channels, sample_size);
  if (IsTruncated(*format, file.chars(), width, rows)) fail("it is truncated");
  const std::unique_ptr<void, void (*)(void*)> stored(
      sample_size == 2 ? static_cast<void*>(stbi_load_16_from_memory(bytes, size, &width, &height, nullptr, channels))
                       : stbi_load_from_memory(bytes, size, &width, &height, nullptr, channels),
      stbi_image_free);
  if (!stored) fail(stbi_failure_reason());
  CopyUpright(static_cast<const uint8_t*>(stored.get()), turn, upright);
  return upright;
}

// Bilinear with a filter as wide as the step, as Pillow's is.
Raster Resize(Raster source, int64_t width, int64_t height, bool crop) {
  if (width == source.width && height == source.height) return source;
  Raster target = Blank(width, height, source.channels, source.sample_size);
  // Above 1, the source is the wider one.
  const double excess = crop ? 1.0 * source.width * height / source.height / width : 1;
  const int kept_width = std::max<int>(std::lround(source.width / std::max(excess, 1.0)), 1);
  const int kept_height = std::max<int>(std::lround(source.height * std::min(excess, 1.0)), 1);
  const uint8_t* corner =
      &source.bytes[source.Offset((source.width - kept_width) / 2, (source.height - kept_height) / 2)];
  if (stbir_resize(corner, kept_width, kept_height, static_cast<int>(source.Offset(0, 1)), target.bytes.data(),
                   target.width, target.height, 0, source.sample_size == 2 ? STBIR_TYPE_UINT16 : STBIR_TYPE_UINT8,
                   source.channels, STBIR_ALPHA_CHANNEL_NONE, 0, STBIR_EDGE_CLAMP, STBIR_EDGE_CLAMP,
                   STBIR_FILTER_TRIANGLE, STBIR_FILTER_TRIANGLE, STBIR_COLORSPACE_LINEAR, nullptr) == 0) {
    throw std::bad_alloc();
  }
  return target;
}

}  // namespace linnet::tools
