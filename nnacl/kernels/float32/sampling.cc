// Weighted sums of pixels, and the overlaps of boxes.
#include "nnacl/kernels/tier.h"

namespace nnacl::NNACL_TIER {
namespace {

template <int kVectors>
NNACL_INLINE void BlendVectors(const float* x, const WeightedRow* term, const WeightedRow* end, float* y, bool adds,
                               auto part) {
  Vec sums[kVectors];
  // A sum that starts from -0 keeps the sign of a zero that it merely copies.
  NNACL_UNROLL for (int v = 0; v < kVectors; ++v) sums[v] = adds          ? Load(y + v * kLanes, part)
                                                            : term == end ? Vec{}
                                                                          : -Vec{};
  for (; term != end; ++term) {
    NNACL_UNROLL for (int v = 0; v < kVectors; ++v) sums[v] =
        Fma(Load(x + term->offset + v * kLanes, part), Splat(term->weight), sums[v]);
  }
  NNACL_UNROLL for (int v = 0; v < kVectors; ++v) Store(y + v * kLanes, sums[v], part);
}

}  // namespace

void BlendRows(const float* x, const WeightedRow* terms, const int64_t* ends, const Block& block, bool adds) {
  const Block y = block;
  for (int64_t row = 0; row < y.rows; ++row) {
    const WeightedRow *first = terms + ends[row - 1], *end = terms + ends[row];
    float* to = y.data + row * y.row_stride;
    int64_t done = 0;
    for (; done + 4 * kLanes <= y.columns; done += 4 * kLanes)
      BlendVectors<4>(x + done, first, end, to + done, adds, Whole{});
    ForEachVector(y.columns - done,
                  [&](int64_t i, auto part) { BlendVectors<1>(x + done + i, first, end, to + done + i, adds, part); });
  }
}

void FindOverlap(const Boxes& boxes, const float* box, float limit, bool& overlaps) {
  const int64_t stride = boxes.row_stride;
  // Looking at the lanes costs as much as a few vectors do.
  constexpr int64_t kBoxesPerLook = 8 * kLanes;
  overlaps = false;
  for (int64_t first = 0; first < boxes.count && !overlaps; first += kBoxesPerLook) {
    Bits found{};
    ForEachVector(Min(kBoxesPerLook, boxes.count - first), [&](int64_t i, auto part) {
      const float* others = boxes.rows + first + i;
      // As the reference does it, down to which operand a NaN leaves.
      const auto side = [&](int axis) {
        const Vec low = Splat(box[axis * stride]), high = Splat(box[(2 + axis) * stride]);
        const Vec other_low = Load(others + axis * stride, part), other_high = Load(others + (2 + axis) * stride, part);
        const Vec length = (other_high < high ? other_high : high) - (low < other_low ? other_low : low);
        return length < 0 ? Vec{} : length;
      };
      const Vec shared = side(0) * side(1);
      found |= Bits((shared > 0) & (shared / (box[4 * stride] + Load(others + 4 * stride, part) - shared) > limit));
    });
    overlaps = MaskOfLanes(found, kEachLane) != 0;
  }
}

}  // namespace nnacl::NNACL_TIER
