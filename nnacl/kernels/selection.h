// What the microkernels that rank, sample and transform float32 are given.
#ifndef NNACL_KERNELS_SELECTION_H_
#define NNACL_KERNELS_SELECTION_H_

#include <cstdint>

namespace nnacl {

// NaN is both the largest element and the smallest.
struct Extreme {
  bool smallest;
  // Whether the last of equal elements wins.
  bool last;
  // Either may be null. An index is below 2^31.
  int64_t* indices;
  float* values;
};

// An element, with a key that is lower the better it is.
struct Ranked {
  uint32_t key, index;
};

// The best `count` of `size` elements, in order. Ties keep their order.
struct Ranking {
  const float* x;
  int64_t size, count;
  bool smallest;
  // Then only numbers above `floor` take part, or all numbers if that is null. Otherwise NaN is the largest element.
  bool leaves_out_nan;
  const float* floor;
  // Twice RankingCapacity. The results are left at its start.
  Ranked* items;
};

// Candidates are sorted whenever there are a few times as many as are wanted.
constexpr int64_t RankingCapacity(int64_t size, int64_t count) {
  return size < 3 * count + 256 ? size : 3 * count + 256;
}

// The boxes that suppress others: five rows, of their low and high ends along two axes, and of their areas.
struct Boxes {
  const float* rows;
  int64_t row_stride, count;
};

// A term of a weighted sum of rows.
struct WeightedRow {
  int64_t offset;
  float weight;
};

// One pass of Stockham's FFT. The signals lie side by side, in runs. From x [radix][count][run] it makes
// y [count][radix][run]. With a radix of 1, it multiplies each run by a root of its own.
struct FftPass {
  const float *x_real, *x_imaginary;
  float *y_real, *y_imaginary;
  int64_t radix, count, run;
  // Real and imaginary parts of exp(-2 pi i k / (radix * count * root_step)), for each k.
  const float* roots;
  int64_t root_step;
};

}  // namespace nnacl

#endif  // NNACL_KERNELS_SELECTION_H_
