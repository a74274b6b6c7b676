// What the microkernels on floats are given. An Element is a float or a Float16, and strides count elements.
#ifndef NNACL_KERNELS_ARGUMENTS_H_
#define NNACL_KERNELS_ARGUMENTS_H_

#include <cstdint>

#include "nnacl/kernels/cells.h"
#include "nnacl/kernels/functions.h"
#include "nnacl/kernels/integers.h"
#include "nnacl/kernels/paired.h"
#include "nnacl/kernels/selection.h"
#include "nnacl/kernels/sparse.h"
#include "nnacl/kernels/typed.h"

namespace nnacl {

template <typename Element>
struct MatrixOf {
  const Element* data = nullptr;
  int64_t row_stride = 0;
  int64_t column_stride = 1;
};

// A matrix to write, whose columns are neighbours.
template <typename Element>
struct BlockOf {
  Element* data;
  int64_t row_stride, rows, columns;
};

// Columns of weights in panels of 16, which are read in whole vectors. With a panel stride of 16 and a row stride of
// its own, this is a row-major matrix.
template <typename Element>
struct PanelsOf {
  const Element* data;
  int64_t panel_stride;
  int64_t first_column = 0;
  int64_t row_stride = 16;
};

// Turns a sum into activation(bias + residual + sum). The bias and the residual start at the first column that is
// written. The residual's columns are neighbours, and it may be the very block that is written.
template <typename Element>
struct EpilogueOf {
  const Element* bias = nullptr;
  MatrixOf<Element> residual;
  Activation activation;
  // Only the GEMM takes these two: the slopes of a PReLU at the very end, and how many columns have a residual.
  const Element* slopes = nullptr;
  int64_t residual_columns = INT64_MAX;

  // For the results from that row and column on. It is inlined, or the linker would keep one tier's copy for all.
  [[gnu::always_inline]] EpilogueOf From(int64_t row, int64_t column) const {
    const bool has_residual = residual.data && column < residual_columns;
    return {bias ? bias + column : nullptr,
            {has_residual ? residual.data + row * residual.row_stride + column : nullptr, residual.row_stride},
            activation,
            slopes ? slopes + column : nullptr,
            residual_columns - column};
  }
  // For a pass that adds a part of the depth to the sums so far.
  [[gnu::always_inline]] EpilogueOf OfPass(bool is_first, bool is_last, const MatrixOf<Element>& sums) const {
    return {is_first ? bias : nullptr, is_first ? residual : sums, is_last ? activation : Activation{},
            is_last ? slopes : nullptr, is_first ? residual_columns : INT64_MAX};
  }
};

inline constexpr int64_t kDepthRun = 4;

// c = epilogue(a b). With tables, `a` is gathered as it is read, so a convolution needs no im2col buffer.
template <typename Element>
struct GemmArgsOf {
  BlockOf<Element> c;
  int64_t depth;
  // Element (m, k) is a[(row_offsets ? row_offsets[m] : m * a_stride) + (depth_offsets ? depth_offsets[k] : k)].
  const Element* a;
  int64_t a_stride;
  PanelsOf<Element> b;
  EpilogueOf<Element> epilogue;
  const int32_t* row_offsets = nullptr;
  const int32_t* depth_offsets = nullptr;
  // Memory to fetch meanwhile, as much as one panel of `b`. Without it, each part of `b` is fetched ahead of its turn.
  const Element* upcoming = nullptr;
  // With these bytes between its panels, `upcoming` has one for each panel of `b`, in up to 16 bits.
  int64_t upcoming_stride = 0;
  // Whether the depth offsets come in runs of kDepthRun neighbours.
  bool has_runs = false;
};

enum class WindowKind : uint8_t { kDepthwise, kSum, kMax };

// One row of pixels of a pool, or of a convolution whose groups are narrower than a vector.
template <typename Element, typename Output, typename Weights, typename Ending>
struct WindowArgsOf {
  WindowKind kind;
  // A row a pixel, and a column a channel.
  Output y;
  // The rows of the input that lie under the window, each from the first channel that is written.
  const Element* const* rows;
  int64_t row_count;
  int64_t input_width, pixel_stride;
  int64_t kernel_width, stride, dilation;
  // The input pixel under the first tap of the first output. Those outside the input are left out.
  int64_t first_pixel;
  // From a channel that starts a panel.
  Weights weights;
  Ending epilogue;
  // The channels of a group, in the input and in the output alike: 1, or a power of two below the lanes of a vector.
  int64_t group = 1;
  // Where the weights for the first of `rows` start, along their depth.
  int64_t first_weight = 0;
};

// It takes no residual and gives no plain sums. It adds in float32, which is exact up to this many products.
using Int8WindowArgs = WindowArgsOf<uint8_t, Results, Int8Panels, Rescale>;
inline constexpr int64_t kMaxExactProducts = (1 << 24) / (UINT8_MAX * UINT8_MAX);

// Winograd's F(4 x 4, 3 x 3) turns a convolution into 36 independent products, one for each point of a 6 x 6 tile.
inline constexpr int kWinogradOutputs = 4, kWinogradInputs = 6, kWinogradPoints = 36;
// For WinogradFusedGemm: 18 half-transformed taps of 32 channels and 16 filters.
inline constexpr int64_t kWinogradFusedScratchBytes = int64_t{18} * 32 * 16 * sizeof(float);

// A run of tiles of an image [height, width, channels], counted in row-major order.
template <typename Element>
struct WinogradTilesOf {
  int64_t first, count, tiles_per_row;
  int64_t height, width, pixel_stride, channels;
  // Where the first tile's corner lies outside the image.
  int64_t top = 0, left = 0;
  // The transformed tiles have room for whole vectors. These strides lie between points, tiles and runs of 16 channels.
  Element* points;
  int64_t point_stride, tile_stride, panel_stride = 16;
  // Whether these are one group of inputs for WinogradFusedGemm, which may want them in an order of its own.
  bool is_group = false;
};

// A run of tiles of a sequence [length, channels], for F(4, 3). A tile's outputs lie `spacing` apart, so that many
// tiles interleave.
template <typename Element>
struct Winograd1dTilesOf {
  int64_t first, count, spacing;
  // The place in the sequence that goes with output i is i * stride + origin.
  int64_t stride, origin;
  int64_t length, pixel_stride, channels;
  // The transformed tiles are [6][count][channels], with these strides.
  Element* points;
  int64_t point_stride, tile_stride;
};

// Magnitudes as the bits of floats, which are in the order of the numbers, with NaN above infinity. It starts empty.
struct MagnitudeRange {
  uint32_t min = UINT32_MAX, max = 0;
};

enum class Reduction : uint8_t { kSum, kMax, kMin, kProduct, kSumSquares, kAbsSum };

// One block of keys in an attention whose softmax is computed as the keys go by. A query is a column, so nothing is
// ever combined across lanes. The columns come in whole vectors.
template <typename Element>
struct ScoreBlockOf {
  // A row a key. It comes in as scores, and leaves as weights that are yet to be divided by `totals`.
  BlockOf<Element> scores;
  // Added to the scores, if it has data. Its column stride is 0 or 1.
  MatrixOf<float> mask;
  // An element of the mask that is at most this replaces its score. NaN lets none do so.
  float max_fill;
  // For each query: the largest score so far, the sum of the weights, and the weighted values. All three are brought up
  // to date with the new largest score.
  float *maxima, *totals;
  BlockOf<Element> sums;
};

// Keys or values of one head. A row has whole runs of 16 neighbouring elements.
struct CacheRows {
  enum class Type : uint8_t { kFloat32, kFloat16, kUInt8 };

  Type type;
  const uint8_t* data;
  // In bytes.
  int64_t row_stride;
  int64_t width;
  // One for each row of uint8.
  MatrixOf<float> scales;
  // For a later call, it fetches the bytes that start so far after `data`: so many for each row.
  int64_t upcoming = 0, upcoming_per_row = 0;
};

inline constexpr int64_t kMaxKeysOfOneQuery = 64;

// ScoreBlock for one query, and at most that many keys.
struct OneQuery {
  const float* query;
  float scale;
  // Its row stride is from key to key.
  MatrixOf<float> mask;
  float max_fill;
  float *maximum, *total, *sums;
};

// A row of an interpolation: the rows at these two offsets, with `weight` on the second.
struct Blend {
  int64_t low, high;
  float weight;
};

// Numbers that an optimiser keeps for each weight. The two places may be the same, and both are null if it has none.
struct OptimizerState {
  const float* before = nullptr;
  float* after = nullptr;
};

// One step of any of the optimisers. With g = gain * gradient + penalty * weight:
//   squares, mean    move towards g * g and g, and keep the share `smoothing`
//   spread           is sqrt(squares - mean * mean) + epsilon; with a mean, g is divided by it here
//   velocity         becomes keep * velocity + admit * g, and then g becomes ahead * velocity + now * g
//   weight           becomes shrink * weight - rate * g, with g divided by the spread if that is yet to be done
struct Update {
  const float* gradient;
  OptimizerState weight, velocity, squares, mean;
  float rate, gain = 1, penalty = 0, shrink = 1;
  float keep = 0, admit = 1, ahead = 1, now = 0;
  float smoothing = 0, epsilon = 0;
};

// Gives a scope the short names for one type of element.
#define NNACL_USE_ELEMENT(Type)                                               \
  using Element = Type;                                                       \
  using Matrix = ::nnacl::MatrixOf<Element>;                                  \
  using Block = ::nnacl::BlockOf<Element>;                                    \
  using Panels = ::nnacl::PanelsOf<Element>;                                  \
  using Epilogue = ::nnacl::EpilogueOf<Element>;                              \
  using GemmArgs = ::nnacl::GemmArgsOf<Element>;                              \
  using WindowArgs = ::nnacl::WindowArgsOf<Element, Block, Panels, Epilogue>; \
  using WinogradTiles = ::nnacl::WinogradTilesOf<Element>;                    \
  using Winograd1dTiles = ::nnacl::Winograd1dTilesOf<Element>;                \
  using ScoreBlock = ::nnacl::ScoreBlockOf<Element>

}  // namespace nnacl

#endif  // NNACL_KERNELS_ARGUMENTS_H_
