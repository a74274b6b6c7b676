// The microkernels of one tier. They never allocate, start threads or fail, and touch nothing beyond their
// operands. Strides count elements. No result depends on how a caller cuts its work into calls.
#ifndef NNACL_KERNELS_KERNELS_H_
#define NNACL_KERNELS_KERNELS_H_

#include <cstdint>

#include "nnacl/kernels/integers.h"

namespace nnacl {

struct Matrix {
  const float* data = nullptr;
  int64_t row_stride = 0;
  int64_t column_stride = 1;
};

// A matrix to write, whose columns are neighbours.
struct Block {
  float* data;
  int64_t row_stride, rows, columns;
};

// Columns of weights in panels of 16, which are read in whole vectors. With a panel stride of 16 and a row stride of
// its own, this is a row-major matrix.
struct Panels {
  const float* data;
  int64_t panel_stride;
  int64_t first_column = 0;
  int64_t row_stride = 16;
};

// Turns a sum into activation(bias + residual + sum). The bias and the residual start at the first column that is
// written. The residual's columns are neighbours, and it may be the very block that is written.
struct Epilogue {
  const float* bias = nullptr;
  Matrix residual;
  Activation activation;
};

inline constexpr int64_t kDepthRun = 4;

// c = epilogue(a b). With tables, `a` is gathered as it is read, so a convolution needs no im2col buffer.
struct GemmArgs {
  Block c;
  int64_t depth;
  // Element (m, k) is a[(row_offsets ? row_offsets[m] : m * a_stride) + (depth_offsets ? depth_offsets[k] : k)].
  const float* a;
  int64_t a_stride;
  Panels b;
  Epilogue epilogue;
  const int32_t* row_offsets = nullptr;
  const int32_t* depth_offsets = nullptr;
  // Memory to fetch meanwhile, as much as one panel of `b`. Without it, each part of `b` is fetched ahead of its turn.
  const float* upcoming = nullptr;
  // Whether the depth offsets come in runs of kDepthRun neighbours.
  bool has_runs = false;
};

enum class WindowKind : uint8_t { kDepthwise, kSum, kMax };

// One row of pixels of a pool, or of a convolution whose groups are narrower than a vector.
template <typename Element, typename Output, typename Weights, typename Epilogue>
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
  Epilogue epilogue;
  // The channels of a group, in the input and in the output alike: 1, or a power of two below the lanes of a vector.
  int64_t group = 1;
  // Where the weights for the first of `rows` start, along their depth.
  int64_t first_weight = 0;
};

using WindowArgs = WindowArgsOf<float, Block, Panels, Epilogue>;
// It takes no residual and gives no plain sums. It adds in float32, which is exact up to this many products.
using Int8WindowArgs = WindowArgsOf<uint8_t, Results, Int8Panels, Rescale>;
inline constexpr int64_t kMaxExactProducts = (1 << 24) / (UINT8_MAX * UINT8_MAX);

// Winograd's F(4 x 4, 3 x 3) turns a convolution into 36 independent products, one for each point of a 6 x 6 tile.
inline constexpr int kWinogradOutputs = 4, kWinogradInputs = 6, kWinogradPoints = 36;

// A run of tiles of an image [height, width, channels], counted in row-major order.
struct WinogradTiles {
  int64_t first, count, tiles_per_row;
  int64_t height, width, pixel_stride, channels;
  // Where the first tile's corner lies outside the image.
  int64_t top = 0, left = 0;
  // The transformed tiles have room for whole vectors. These strides lie between points, tiles and runs of 16 channels.
  float* points;
  int64_t point_stride, tile_stride, panel_stride = 16;
};

// A run of tiles of a sequence [length, channels], for F(4, 3). A tile's outputs lie `spacing` apart, so that many
// tiles interleave.
struct Winograd1dTiles {
  int64_t first, count, spacing;
  // The place in the sequence that goes with output i is i * stride + origin.
  int64_t stride, origin;
  int64_t length, pixel_stride, channels;
  // The transformed tiles are [6][count][channels], with these strides.
  float* points;
  int64_t point_stride, tile_stride;
};

// Magnitudes as the bits of floats, which are in the order of the numbers, with NaN above infinity. It starts empty.
struct MagnitudeRange {
  uint32_t min = UINT32_MAX, max = 0;
};

// Each primitive of one element, with its formula over the SIMD layer.
// clang-format off
#define NNACL_EACH_UNARY_FUNCTION(X) \
  X(Abs,        Abs(x)) \
  X(Neg,        -x) \
  X(Square,     x * x) \
  X(Sqrt,       Sqrt(x)) \
  X(Rsqrt,      1 / Sqrt(x)) \
  X(Reciprocal, 1 / x) \
  X(Sign,       Sign(x)) \
  X(Floor,      Floor(x)) \
  X(Ceil,       Ceil(x)) \
  X(Trunc,      Trunc(x)) \
  X(Round,      RoundToEven(x)) \
  X(ExpFusion,  GradualExp(x)) \
  X(Expm1,      WideExpm1(x)) \
  X(Log,        Log(x)) \
  X(Log1p,      Log1p(x)) \
  X(Sin,        Sin(x)) \
  X(Cos,        Cos(x)) \
  X(Tan,        Tan(x)) \
  X(Asin,       Asin(x)) \
  X(Acos,       Acos(x)) \
  X(Atan,       Atan(x)) \
  X(Sinh,       Sinh(x)) \
  X(Cosh,       Cosh(x)) \
  X(Asinh,      Asinh(x)) \
  X(Acosh,      Acosh(x)) \
  X(Atanh,      Atanh(x)) \
  X(Erf,        Erf(x)) \
  X(Erfc,       Erfc(x)) \
  X(BesselI0e,  BesselI0e(x)) \
  X(BesselI1e,  BesselI1e(x))
// clang-format on

enum class Function : uint8_t {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kMaximum,
  kMinimum,
  kPRelu,
  // y + a * b
  kAccumulate,
#define NNACL_NAME_FUNCTION(name, formula) k##name,
  NNACL_EACH_UNARY_FUNCTION(NNACL_NAME_FUNCTION)
#undef NNACL_NAME_FUNCTION
};

enum class Reduction : uint8_t { kSum, kMax, kMin, kProduct, kSumSquares, kAbsSum };

// One block of keys in an attention whose softmax is computed as the keys go by. A query is a column, so nothing is
// ever combined across lanes. The columns come in whole vectors.
struct ScoreBlock {
  // A row a key. It comes in as scores, and leaves as weights that are yet to be divided by `totals`.
  Block scores;
  // Added to the scores, if it has data. Its column stride is 0 or 1.
  Matrix mask;
  // An element of the mask that is at most this replaces its score. NaN lets none do so.
  float max_fill;
  // For each query: the largest score so far, the sum of the weights, and the weighted values. All three are brought up
  // to date with the new largest score.
  float *maxima, *totals;
  Block sums;
};

// One step of recurrent cells with the usual functions, a row a sequence. Gates are in ONNX's order.
struct CellStep {
  Block h;
  // The projected input, and the projected state before this step.
  const float *from_input, *from_state;
  const float* previous_h;
  // Updated in place.
  float* c;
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

struct Kernels {
  const char* name;
  int lanes;
  // The widest GEMM tile. Work is best cut at multiples of these.
  int tile_rows, tile_columns;
  // The tiles that winograd_products takes at once.
  int winograd_tiles_per_group;

  void (*gemm)(const GemmArgs& gemm);
  void (*window)(const WindowArgs& window);

  // Reads `depth` input channels of weights [N, 3, 3, channels], for the panels of `columns`. Writes them as
  // [36][panels][depth][16], with the given stride between points.
  void (*winograd_weights)(Panels weights, int64_t channels, int64_t depth, int64_t columns, float* points,
                           int64_t point_stride);
  // Transforms one panel of weights in registers, and multiplies it with tile_groups of tiles on the spot. A tile_group is
  // [channels / 16][36][tiles][16]. `products` says how many tiles there are, and has room for whole tile_groups.
  void (*winograd_products)(Panels weights, int64_t channels, const float* tile_groups, const WinogradTiles& products);
  void (*winograd_input)(const float* image, const WinogradTiles& tiles);
  // The residual's row stride is not read: it is laid out as the image is.
  void (*winograd_output)(const WinogradTiles& tiles, const Epilogue& epilogue, float* image);

  // Transforms `count` floats, in whole vectors, from each of three taps. A null tap is zero.
  void (*winograd_line_weights)(const float* const* taps, int64_t count, float* points, int64_t point_stride);
  void (*winograd_line_input)(const float* sequence, const Winograd1dTiles& tiles);
  void (*winograd_line_output)(const Winograd1dTiles& tiles, const Epilogue& epilogue, float* sequence);

  // Writes the largest magnitude in each row, and widens `range` to hold them. The columns of `x` are neighbours.
  void (*row_peaks)(const Matrix& x, int64_t rows, int64_t columns, uint32_t* maxima, MagnitudeRange& range);
  // Widens `range` to hold the magnitudes of all the elements but zeros.
  void (*magnitudes)(const float* x, int64_t count, MagnitudeRange& range);

  // Column strides are 0 or 1, and `y` may be an operand.
  void (*map)(Function function, const Matrix& a, const Matrix& b, const Block& y);
  void (*activate)(const Activation& activation, const Matrix& x, const Block& y);
  // Takes any strides, and keeps every bit, so it serves all types of four bytes.
  void (*copy)(const Matrix& x, const Block& y);
  // One blend for each row of `y`. A weight of zero copies.
  void (*interpolate)(const float* x, const Blend* blends, const Block& y);

  // The columns of `x` are neighbours in all of these. The first two scale their results.
  void (*reduce_each_row)(Reduction reduction, const Matrix& x, int64_t rows, int64_t columns, float scale, float* y);
  void (*reduce_each_column)(Reduction reduction, const Matrix& x, int64_t rows, int64_t columns, float scale,
                             float* y);
  void (*softmax)(const Matrix& x, const Block& y, bool logarithm);
  void (*weigh_scores)(const ScoreBlock& block);
  // Makes each score softcap * tanh(score / softcap). The columns come in whole vectors.
  void (*cap_scores)(const Block& scores, float softcap);
  // Layer norm, or without `centre` RMS norm. The scale and the bias may be null.
  void (*normalize)(const Matrix& x, const Block& y, const float* scale, const float* bias, float epsilon, bool centre);

  // Flags are bytes of 0 or 1. For each column, the first finds whether any or all of its rows are set.
  void (*reduce_flags)(bool any, const uint8_t* x, int64_t row_stride, int64_t rows, int64_t columns, uint8_t* y);
  void (*invert_flags)(const uint8_t* x, int64_t count, uint8_t* y);

  void (*lstm_step)(const CellStep& step);
  // With the reset gate applied after the recurrent weights.
  void (*gru_step)(const CellStep& step);

  // All of these give the same bits on every tier, up to an activation other than a clamp.
  void (*integer_gemm)(const Int8GemmArgs& gemm);
  void (*byte_slide)(const Int8WindowArgs& window);
  // Adds the byte residual to `x`, which has the input's scale and zero point.
  void (*add_bytes)(const uint8_t* x, const Rescale& rescale, int64_t count, uint8_t* y);
  void (*look_up)(const uint8_t* x, const uint8_t* table, int64_t count, uint8_t* y);
  void (*quantize)(const float* x, const QuantizationParameters& scales, int64_t rows, int64_t columns, uint8_t* y);
  void (*dequantize)(const uint8_t* x, const QuantizationParameters& scales, int64_t rows, int64_t columns, float* y);
  // Writes a part of one panel's depth as floats.
  void (*widen)(const QuantizedPanels& weights, int64_t panel, int64_t begin, int64_t end, float* y);
  void (*round_rows)(const Matrix& x, int64_t rows, const QuantizedPanels& weights, const QuantizedRows& y);
  // c = epilogue(x b), from a column that starts a panel.
  void (*blocked_gemm)(const QuantizedRows& x, const QuantizedPanels& b, int64_t first_column, const Epilogue& epilogue,
                       const Block& c);

  // `gemm`, and `slide` for depthwise convolutions, with products and short sums in float16. Null on most tiers.
  void (*half_gemm)(const GemmArgs& gemm);
  void (*half_slide)(const WindowArgs& window);

  // For training. The columns of all their matrices are neighbours. The first is ActivationGrad, and `dx` may be an
  // operand.
  void (*activation_gradient)(const Activation& activation, const Matrix& value, const Matrix& dy, const Block& dx);
  // Adds the products of each column of `a` and `b` to its sum.
  void (*add_column_products)(const Matrix& a, const Matrix& b, int64_t rows, int64_t columns, float* sums);
  // Where `x` equals `maxima`, moves what is left in `dy` to `dx`, which lies as `x` does.
  void (*pass_to_peaks)(const Matrix& x, const Matrix& maxima, const Block& dy, float* dx);
  // Winograd's transforms of the output and of the weights, transposed. The second takes [36][filters][columns], and
  // writes or adds to the first columns of `dw`, which has a row for each tap of each filter.
  void (*winograd_output_gradient)(const float* image, const WinogradTiles& tiles);
  void (*winograd_weight_gradient)(const Matrix& points, int64_t point_stride, const Block& dw, bool adds);
  void (*update)(const Update& update, int64_t begin, int64_t end);

  // Multiplies and adds as fast as the core can, and returns how many operations that was.
  double (*burn_flops)(int64_t iterations);
};

// A build has the tiers of its architecture.
#define NNACL_DECLARE_TIER(tier) \
  namespace tier {               \
  extern const Kernels kKernels; \
  }
NNACL_DECLARE_TIER(baseline)
NNACL_DECLARE_TIER(avx2)
NNACL_DECLARE_TIER(avx512)
NNACL_DECLARE_TIER(vnni)
NNACL_DECLARE_TIER(neon)
NNACL_DECLARE_TIER(dotprod)
NNACL_DECLARE_TIER(i8mm)
NNACL_DECLARE_TIER(simd128)

}  // namespace nnacl

#endif  // NNACL_KERNELS_KERNELS_H_
