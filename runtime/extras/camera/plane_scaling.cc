// libyuv's box filter multiplies by the integer 65536 / area and rounds down, which darkens every picture a little, and
// a much reduced one to black. So only its bilinear filter is used.
#include "runtime/extras/camera/plane_scaling.h"

#include "runtime/libraries.h"

#if LINNET_LIBYUV
#include <libyuv.h>

#include <algorithm>

namespace linnet {
namespace {

// Cuts an axis into boxes of whole pixels, with each edge at the nearest one.
class BoxEdges {
 public:
  BoxEdges(int pixels, int boxes) : step_((int64_t{pixels} << kFractionBits) / boxes) {}

  int operator[](int box) const { return static_cast<int>((box * step_ + kHalf) >> kFractionBits); }

 private:
  static constexpr int kFractionBits = 32;
  static constexpr int64_t kHalf = int64_t{1} << (kFractionBits - 1);
  int64_t step_;
};

// At -O2, g++ vectorises only loops of a known length.
template <typename Sum>
void AddRow(const uint8_t* __restrict pixels, int count, Sum* __restrict sums) {
  constexpr int kBlock = 16;
  for (; count >= kBlock; count -= kBlock, pixels += kBlock, sums += kBlock) {
    for (int x = 0; x < kBlock; ++x) sums[x] += pixels[x];
  }
  for (int x = 0; x < count; ++x) sums[x] += pixels[x];
}

// `Sum` holds a column of a box.
template <typename Sum>
void AverageBoxes(Plane plane, int width, int height, uint8_t* averages, Sum* sums) {
  const BoxEdges columns(plane.width, width), rows(plane.height, height);
  for (int y = 0; y < height; ++y) {
    const int top = rows[y], bottom = rows[y + 1];
    std::fill_n(sums, plane.width, 0);
    for (int64_t row = top; row < bottom; ++row) AddRow(plane.data + row * plane.stride, plane.width, sums);
    // Boxes are of two widths.
    const int narrow = plane.width / width;
    const float shares[] = {1.0F / ((bottom - top) * narrow), 1.0F / ((bottom - top) * (narrow + 1))};
    for (int x = 0, left = 0; x < width; ++x) {
      const int right = columns[x + 1];
      const float share = shares[right - left > narrow];
      // A box of 16,384 pixels a side needs 36 bits.
      int64_t total = 0;
      while (left < right) total += sums[left++];
      // NOLINTNEXTLINE(bugprone-incorrect-roundings): nothing is negative, and lrint would be a call.
      *averages++ = static_cast<uint8_t>(static_cast<float>(total) * share + 0.5F);
    }
  }
}

}  // namespace

// The columns' sums, and then a plane that has one side right and the other at most twice too long.
uint64_t ScalingScratchSize(int plane_width, int width, int height) {
  return uint64_t{sizeof(uint32_t)} * plane_width + uint64_t{2} * width * height;
}

void ScalePlane(const Plane& plane, int width, int height, uint8_t* scaled, std::byte* scratch) {
  // The bilinear filter reads two pixels, so over longer steps it would skip some.
  const int box_columns = plane.width > 2 * width ? width : plane.width;
  const int box_rows = plane.height > 2 * height ? height : plane.height;
  Plane rest = plane;
  if (box_columns < plane.width || box_rows < plane.height) {
    const bool is_all = box_columns == width && box_rows == height;
    uint8_t* averages = is_all ? scaled : reinterpret_cast<uint8_t*>(scratch + sizeof(uint32_t) * plane.width);
    // Short sums fill a vector with twice as many.
    if (plane.height / box_rows < UINT16_MAX / UINT8_MAX) {
      AverageBoxes(plane, box_columns, box_rows, averages, reinterpret_cast<uint16_t*>(scratch));
    } else {
      AverageBoxes(plane, box_columns, box_rows, averages, reinterpret_cast<uint32_t*>(scratch));
    }
    if (is_all) return;
    rest = {averages, box_columns, box_columns, box_rows};
  }
  libyuv::ScalePlane(rest.data, rest.stride, rest.width, rest.height, scaled, width, width, height,
                     libyuv::kFilterBilinear);
}

}  // namespace linnet

#endif
