// A few rows times weights that are stored as 16-bit floats. They are widened in registers, as they stream by.
#include "nnacl/kernels/blocked/dequantize.h"

namespace nnacl::NNACL_TIER {
namespace {

template <Vec (*kWiden)(const void*)>
void MultiplyPanel(const float* x, const uint8_t* weights, int64_t depth, float* results) {
  // Steps take turns among enough sums to hide the latency of a multiply-add.
  constexpr int kSteps = 8 / kVectorsPerPanel, kStepBytes = 2 * kPanel;
  Vec sums[kSteps][kVectorsPerPanel]{};
  const auto add = [&](Vec(&to)[kVectorsPerPanel]) __attribute__((always_inline)) {
    const Vec input = Splat(*x++);
    NNACL_UNROLL for (int v = 0; v < kVectorsPerPanel; ++v) to[v] = Fma(input, kWiden(weights + 2 * v * kLanes), to[v]);
    weights += kStepBytes;
  };
  for (; depth >= kSteps; depth -= kSteps) {
    NNACL_UNROLL for (int step = 0; step < kSteps; ++step) {
      if (step * kStepBytes % kPanelRowBytes == 0) FetchAhead(weights);
      add(sums[step]);
    }
  }
  for (; depth > 0; --depth) add(sums[0]);
  NNACL_UNROLL for (int v = 0; v < kVectorsPerPanel; ++v) {
    NNACL_UNROLL for (int step = 1; step < kSteps; ++step) sums[0][v] += sums[step][v];
    Store(results + v * kLanes, sums[0][v]);
  }
}

}  // namespace

void Gemv16Bit(const Matrix& x, const QuantizedPanels& b, int64_t first_column, const Epilogue& epilogue,
               const Block& c) {
  auto* multiply =
      b.type == QuantizedPanels::Type::kBFloat16 ? MultiplyPanel<LoadBFloat16> : MultiplyPanel<LoadFloat16>;
  float results[kPanel];
  for (int64_t left = 0; left < c.columns; left += kPanel) {
    for (int64_t row = 0; row < c.rows; ++row) {
      multiply(x.data + row * x.row_stride, b.codes + (first_column + left) / kPanel * b.code_stride, b.depth, results);
      FinishPanel(results, epilogue, c, row, left);
    }
  }
  ActivateAfterwards(epilogue.activation, c);
}

}  // namespace nnacl::NNACL_TIER
