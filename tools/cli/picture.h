// Decodes and resizes image files, with stb.
#ifndef TOOLS_CLI_PICTURE_H_
#define TOOLS_CLI_PICTURE_H_

#include <vector>

#include "common/files.h"

namespace linnet::tools {

// Rows of pixels, each with its channels together.
struct Raster {
  int width = 0;
  int height = 0;
  int channels = 0;
  // In bytes: 1 or 2.
  int sample_size = 1;
  std::vector<uint8_t> bytes;

  size_t pixel_size() const { return static_cast<size_t>(channels) * sample_size; }
  size_t Offset(int x, int y) const { return (static_cast<size_t>(y) * width + x) * pixel_size(); }
  uint16_t Sample(size_t index) const;
};

// Also true of the formats that Decode can only name.
bool IsImage(const InputFile& file);

// Upright, and of an animation the first frame.
Raster Decode(const InputFile& file, int channels);

// With `crop`, the middle is taken, in the target's proportions.
Raster Resize(Raster source, int64_t width, int64_t height, bool crop);

}  // namespace linnet::tools

#endif  // TOOLS_CLI_PICTURE_H_
