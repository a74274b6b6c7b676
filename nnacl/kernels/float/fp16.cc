// Products in float16, which has twice the lanes. Tensors stay float32, and operands are narrowed on their way into
// L1. A float16 sum takes only a few products before it is added to a float32 one.
#include "nnacl/kernels/tier.h"

#ifdef NNACL_SIMD_HAS_HALVES

namespace nnacl::NNACL_TIER {
namespace {

constexpr int kHalfLanes = 2 * kLanes;
// 5 x 4 sums, the operands of 5 rows and 4 vectors of weights take 29 registers.
constexpr int kRows = 5, kVectors = 4, kWidth = kVectors * kHalfLanes;
// The rounding errors of a sum grow with its length. This keeps them to about three times those of its operands.
constexpr int64_t kPassDepth = 64;

Halves LoadNarrowed(const float* from, int64_t count) {
  return Narrow(Load(from, Part(count)), count > kLanes ? Load(from + kLanes, Part(count - kLanes)) : Vec{});
}

using Weights = Halves[kPassDepth][kVectors];
using Inputs = Halves[kRows][kPassDepth / kHalfLanes];

// Both pad their depth with zeros, up to whole vectors.
void NarrowWeights(const GemmArgs& gemm, int64_t top, int64_t depth, int64_t left, int64_t columns, Weights& weights) {
  __builtin_memset(weights, 0, sizeof weights);
  for (int64_t n = 0, count = 0; n < columns; n += count) {
    const float* from = ColumnOf(gemm.b, left + n) + top * gemm.b.row_stride;
    const bool is_whole = n % kHalfLanes == 0 && (gemm.b.first_column + left) % kHalfLanes == 0;
    count = is_whole ? Min(kHalfLanes, columns - n) : 1;
    for (int64_t k = 0; k < depth; ++k, from += gemm.b.row_stride) {
      if (is_whole) weights[k][n / kHalfLanes] = LoadNarrowed(from, count);
      if (!is_whole) weights[k][n / kHalfLanes][n % kHalfLanes] = static_cast<Half>(*from);
    }
  }
}

void NarrowInputs(const GemmArgs& gemm, int64_t row, int64_t top, int64_t depth, Inputs& inputs) {
  for (int r = 0; r < kRows; ++r) {
    const int64_t m = Min(row + r, gemm.c.rows - 1);
    const float* a = gemm.a + (gemm.row_offsets ? gemm.row_offsets[m] : m * gemm.a_stride);
    const int32_t* offsets = gemm.depth_offsets ? gemm.depth_offsets + top : nullptr;
    for (int64_t k = 0; k < depth; k += kHalfLanes) {
      Halves& narrow = inputs[r][k / kHalfLanes];
      if (!offsets) {
        narrow = LoadNarrowed(a + top + k, depth - k);
      } else if (gemm.has_runs) {
        narrow = Narrow(Load(a + offsets[k]), k + kLanes < depth ? Load(a + offsets[k + kLanes]) : Vec{});
      } else {
        narrow = Halves{};
        for (int lane = 0; lane < Min(kHalfLanes, depth - k); ++lane)
          narrow[lane] = static_cast<Half>(a[offsets[k + lane]]);
      }
    }
  }
}

template <int kLane = 0>
NNACL_INLINE void AddLanes(Halves (&sums)[kRows][kVectors], const Halves (&x)[kRows],
                           const Halves (*weights)[kVectors]) {
  NNACL_UNROLL for (int v = 0; v < kVectors; ++v) {
    NNACL_UNROLL for (int r = 0; r < kRows; ++r) sums[r][v] = FmaByLane<kLane>(weights[kLane][v], x[r], sums[r][v]);
  }
  // Otherwise the compiler loads all the weights first, and spills the sums.
  asm volatile("" ::: "memory");
  if constexpr (kLane + 1 < kHalfLanes) AddLanes<kLane + 1>(sums, x, weights);
}

[[gnu::noinline]] void Tile(const Inputs& inputs, const Weights& weights, int64_t depth,
                            float (&results)[kRows][kWidth]) {
  Halves sums[kRows][kVectors]{};
  for (int64_t k = 0; k < depth; k += kHalfLanes) {
    Halves x[kRows];
    NNACL_UNROLL for (int r = 0; r < kRows; ++r) x[r] = inputs[r][k / kHalfLanes];
    AddLanes(sums, x, weights + k);
  }
  NNACL_UNROLL for (int i = 0; i < kRows * kVectors; ++i) {
    float* to = results[i / kVectors] + i % kVectors * kHalfLanes;
    Store(to, LowFloats(sums[i / kVectors][i % kVectors]));
    Store(to + kLanes, HighFloats(sums[i / kVectors][i % kVectors]));
  }
}

// y = sums + the bias and the residual if `starts`, and otherwise y += sums.
void AddRow(const float* sums, const Epilogue& epilogue, bool starts, int64_t row, int64_t left, int64_t columns,
            float* y) {
  const float* base = !starts                ? y
                      : epilogue.residual.data ? epilogue.residual.data + row * epilogue.residual.row_stride + left
                                             : nullptr;
  ForEachVector(columns, [&](int64_t i, auto part) {
    Vec value = Load(sums + i);
    if (starts && epilogue.bias) value += Load(epilogue.bias + left + i, part);
    Store(y + i, base ? value + Load(base + i, part) : value, part);
  });
}

void ActivateInPlace(const Activation& activation, const Block& y) {
  if (activation.kind != ActivationKind::kNone) Activate(activation, {y.data, y.row_stride}, y);
}

}  // namespace

void MultiplyInHalves(const GemmArgs& gemm) {
  const Block& c = gemm.c;
  Weights weights;
  Inputs inputs;
  float results[kRows][kWidth];
  for (int64_t left = 0; left < c.columns; left += kWidth) {
    const int64_t columns = Min(kWidth, c.columns - left);
    for (int64_t top = 0; top < gemm.depth; top += kPassDepth) {
      const int64_t depth = Min(kPassDepth, gemm.depth - top);
      NarrowWeights(gemm, top, depth, left, columns, weights);
      for (int64_t row = 0; row < c.rows; row += kRows) {
        NarrowInputs(gemm, row, top, depth, inputs);
        Tile(inputs, weights, depth, results);
        for (int64_t r = row; r < Min(row + kRows, c.rows); ++r)
          AddRow(results[r - row], gemm.epilogue, top == 0, r, left, columns, c.data + r * c.row_stride + left);
      }
    }
    ActivateInPlace(gemm.epilogue.activation, {c.data + left, c.row_stride, c.rows, columns});
  }
}

void SlideInHalves(const WindowArgs& window) {
  const Block& y = window.y;
  const int64_t taps = window.row_count * window.kernel_width;
  if (window.kind != WindowKind::kDepthwise || window.group != 1 || taps > kPassDepth) return DepthwiseOrPool(window);
  Halves weights[kPassDepth];
  for (int64_t c = 0; c < y.columns; c += kHalfLanes) {
    const int64_t count = Min(kHalfLanes, y.columns - c);
    for (int64_t tap = 0; tap < taps; ++tap)
      weights[tap] = LoadNarrowed(ColumnOf(window.weights, c) + (window.first_weight + tap) * kPanel, count);
    for (int64_t x = 0; x < y.rows; ++x) {
      Halves sum{};
      for (int64_t k = 0; k < window.kernel_width; ++k) {
        const int64_t pixel = window.first_pixel + x * window.stride + k * window.dilation;
        if (pixel < 0 || pixel >= window.input_width) continue;
        for (int64_t r = 0; r < window.row_count; ++r)
          sum = Fma(LoadNarrowed(window.rows[r] + pixel * window.pixel_stride + c, count),
                    weights[r * window.kernel_width + k], sum);
      }
      float sums[kHalfLanes];
      Store(sums, LowFloats(sum));
      Store(sums + kLanes, HighFloats(sum));
      AddRow(sums, window.epilogue, true, x, c, count, y.data + x * y.row_stride + c);
    }
  }
  ActivateInPlace(window.epilogue.activation, y);
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_SIMD_HAS_HALVES
