// What the microkernels on bytes and on weight-only quantised weights are given. nnacl/core/panels.h describes the
// weights.
#ifndef NNACL_KERNELS_INTEGERS_H_
#define NNACL_KERNELS_INTEGERS_H_

#include <cstdint>

#include "nnacl/core/activation.h"

namespace nnacl {

// A matrix to write, whose columns are neighbours.
struct Results {
  enum class Type : uint8_t { kInt8, kFloat32, kSums };

  void* data;
  Type type;
  int64_t row_stride, rows, columns;
};

// What turns sums into results, as nnacl/ops/quantized/integer_layers.h describes. The pointers start at the first
// result, and a residual is laid out as the results are. For bytes, the activation is a clamp that also saturates.
struct Rescale {
  const float *scales = nullptr, *bias = nullptr;
  float input_scale = 1;
  int32_t input_zero_point = 0;
  const int8_t* weight_zero_points = nullptr;
  float step = 0, lowest_step = 0, highest_step = 0;
  const uint8_t* byte_residual = nullptr;
  const float* residual = nullptr;
  float residual_scale = 1;
  int32_t residual_zero_point = 0;
  Activation activation;
  int32_t zero_point = 0;
};

struct Int8Panels {
  const int8_t* data;
  int64_t panel_stride;
  int64_t first_column = 0;
};

// y = rescale((a - its zero point) (b - theirs))
struct Int8GemmArgs {
  Results y;
  // Row m starts at a[row_offsets ? row_offsets[m] : m * a_stride]. From there, it is made of runs of neighbouring
  // bytes, whose length is a multiple of 4.
  const uint8_t* a;
  int64_t a_stride;
  const int32_t *row_offsets, *run_offsets;
  int64_t runs, run_length;
  // The runs may end with up to three zeros beyond this.
  int64_t depth;
  Int8Panels b;
  // Both from column 0 of `b`.
  const int32_t* column_sums;
  const uint8_t* heavy_flags;
  bool narrow_weights;
  Rescale rescale;
  // Room for a number a row, if the weights have zero points.
  int32_t* row_sums;
  // Room for the tier's int8_scratch_per_depth, with the depth rounded up to 4.
  void* scratch;
};

// A band of a 3 x 3 depthwise convolution with a stride of 1 or 2, on weights without zero points, that gives int8.
struct Int8DepthwiseArgs {
  // The band's first row: a row a pixel, and a column a channel. The others follow it.
  Results y;
  int64_t rows;
  // The image, from the first channel that is written.
  const uint8_t* x;
  int64_t height, width, row_stride, pixel_stride;
  // The input row and pixel under the first tap of the first output.
  int64_t stride, first_row, first_pixel;
  // From a channel that starts a panel.
  Int8Panels weights;
  Rescale rescale;
};

// Weight-only quantised weights, as nnacl/ops/quantized/weight_only.h describes them. Strides count bytes between
// panels.
struct QuantizedPanels {
  enum class Type : uint8_t { kFloat16, kBFloat16, kInt8, kInt4 };

  Type type;
  const uint8_t *codes, *scales, *zero_points;
  int64_t code_stride, scale_stride, zero_point_stride;
  bool has_float16_scales, narrow_weights;
  int32_t zero_point;
  int64_t depth, block_size;
};

// Products go by runs of this many elements. A block is whole runs, unless it is the only one.
inline constexpr int64_t kBlockRun = 32;

// Rows of floats, rounded to codes from -127 to 127 with a scale for each block.
struct QuantizedRows {
  struct Summary {
    float scale;
    int32_t sum;
  };

  // A row is padded with zeros to whole runs.
  int8_t* codes;
  Summary* summaries;
  int64_t code_stride, blocks;
};

// Rows of codes that stand for (code - zero_point) * scale.
struct QuantizationParameters {
  // One for each column, or with a stride of 0 one for all.
  const float* scales;
  int64_t stride;
  int32_t zero_point;
  bool is_signed;
  // Otherwise they are bytes.
  bool is_int16 = false;
};

}  // namespace nnacl

#endif  // NNACL_KERNELS_INTEGERS_H_
