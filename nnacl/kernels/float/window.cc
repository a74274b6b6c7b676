// Windows over floats.
#include "nnacl/kernels/float/window.h"

namespace nnacl::NNACL_TIER {
namespace {

constexpr int kMaxRowsInRegisters = 7;

class FloatChannels {
 public:
  using Window = WindowArgs;
  using Element = float;
  static constexpr bool kTakesResidual = true;

  NNACL_INLINE FloatChannels(const WindowArgs& window, int64_t c)
      : part_(window.y.columns - c),
        weights_(window.weights.data ? ColumnOf(window.weights, c) + window.first_weight * kPanel : nullptr),
        bias_(window.epilogue.bias ? Load(window.epilogue.bias + c, part_) : Vec{}),
        bounds_(window.epilogue.activation),
        y_(window.y.data + c) {}

  Vec Input(const float* from) const { return Load(from, part_); }
  Vec Weight(int64_t index) const { return Load(weights_ + index * kPanel); }
  Vec Start() const { return bias_; }
  void Put(int64_t at, Vec sum) const { Store(y_ + at, bounds_.Apply(sum), part_); }

 private:
  Part part_;
  const float* weights_;
  Vec bias_;
  Bounds bounds_;
  float* y_;
};

void Convolve(const WindowArgs& window) {
  const bool is_done = !window.epilogue.residual.data &&
                       (TryCommonWindows<FloatChannels>(window) ||
                        (window.group == 1 && window.dilation == 1 && TryDepthwiseInRegisters<FloatChannels, 7, 1>(window)));
  if (!is_done) GroupedWindow<FloatChannels>(window);
}

// With a stride of 1, every dilation-th output reads only every dilation-th input, through a window without gaps.
void ConvolveByPhases(const WindowArgs& window) {
  const int64_t phases = window.dilation;
  const float* rows[kMaxRowsInRegisters];
  WindowArgs phase = window;
  phase.rows = rows;
  phase.dilation = 1;
  phase.pixel_stride *= phases;
  for (int64_t x = 0; x < Min(phases, window.y.rows); ++x) {
    const int64_t first = window.first_pixel + x, offset = (first % phases + phases) % phases;
    for (int64_t r = 0; r < window.row_count; ++r) rows[r] = window.rows[r] + offset * window.pixel_stride;
    phase.first_pixel = (first - offset) / phases;
    phase.input_width = (window.input_width - offset + phases - 1) / phases;
    phase.y = {window.y.data + x * window.y.row_stride, window.y.row_stride * phases,
               (window.y.rows - x + phases - 1) / phases, window.y.columns};
    Convolve(phase);
  }
}

}  // namespace

void DepthwiseOrPool(const WindowArgs& window) {
  if (Enabled(PrimType_MaxPoolFusion) && window.kind == WindowKind::kMax)
    return AnyWindow<FloatChannels, WindowKind::kMax>(window);
  if (Enabled(PrimType_AvgPoolFusion) && window.kind == WindowKind::kSum)
    return AnyWindow<FloatChannels, WindowKind::kSum>(window);
  const bool has_phases =
      window.dilation > 1 && window.stride == 1 && window.row_count <= kMaxRowsInRegisters && !window.epilogue.residual.data;
  has_phases ? ConvolveByPhases(window) : Convolve(window);
  ActivateAfterwards(window.epilogue.activation, window.y);
}

}  // namespace nnacl::NNACL_TIER
