// Windows over floats.
#include "nnacl/kernels/float/window.h"

#ifdef __aarch64__
#include "nnacl/kernels/float/depthwise_lanes.h"
#endif

namespace nnacl::NNACL_TIER {
namespace {

constexpr int kMaxRowsInRegisters = 7;

// With Whole as its Lanes, it leaves out a partial last vector.
template <typename Lanes>
class FloatChannels {
 public:
  using Window = WindowArgs;
  using Element = NNACL_ELEMENT;
  static constexpr bool kTakesResidual = true;
  static int64_t End(const Window& window) {
    return std::is_same_v<Lanes, Whole> ? window.y.columns & -kLanes : window.y.columns;
  }

  NNACL_INLINE FloatChannels(const WindowArgs& window, int64_t c)
      : part_(window.y.columns - c),
        weights_(window.weights.data ? ColumnOf(window.weights, c) + window.first_weight * kPanel : nullptr),
        bias_(window.epilogue.bias ? Load(window.epilogue.bias + c, part_) : Vec{}),
        bounds_(window.epilogue.activation),
        clamps_(!kHasLaneTiles || IsClamp(window.epilogue.activation)),
        gates_(window.kind == WindowKind::kDepthwise && IsFusedHardSwish(window.epilogue.activation)),
        y_(window.y.data + c) {
    if (gates_)
      bounds_.low = Splat(window.epilogue.activation.alpha), bounds_.high = Splat(window.epilogue.activation.beta);
  }

  Vec Input(const Element* from) const { return Load(from, part_); }
  Vec Weight(int64_t index) const { return Load(weights_ + index * kPanel); }
  Vec Start() const { return kAddsBiasLast ? Vec{} : bias_; }
  void Put(int64_t at, Vec sum) const {
    if (kAddsBiasLast) sum += bias_;
    if (clamps_) {
      // Keeps this a branch, which takes no slot of the vector unit.
      if (kHasLaneTiles) asm volatile("");
      sum = bounds_.Apply(sum);
    } else if (kHasLaneTiles && Enabled(Variant::kActivations) && gates_) {
      asm volatile("");
      sum = HardSwish(sum, bounds_.low, bounds_.high);
    }
    Store(y_ + at, sum, part_);
  }

 private:
  Lanes part_;
  const Element* weights_;
  Vec bias_;
  // For hard swish, its alpha and beta.
  Bounds bounds_;
  bool clamps_, gates_;
  Element* y_;
};

using AllChannels = FloatChannels<Part>;
// Without masks, a load that may be partial costs a branch.
using FastChannels = std::conditional_t<kLanes * sizeof(Lane) == 16, FloatChannels<Whole>, AllChannels>;

// What FastChannels has left out.
template <WindowKind kKind>
void FinishLastVector(const WindowArgs& window) {
  if (const int64_t done = FastChannels::End(window); done < window.y.columns)
    AnyWindow<AllChannels, kKind>(window, done);
}

bool TryWideWindow(const WindowArgs& window) {
  if (!Enabled(Variant::kDepthwise7) || window.kernel_width < 7 || window.group != 1 || window.dilation != 1 ||
      window.stride != 1)
    return false;
  DepthwiseByTaps<FastChannels>(window);
  return true;
}

void ConvolveByVectors(const WindowArgs& window) {
  const bool is_done =
      !window.epilogue.residual.data && (TryCommonWindows<FastChannels>(window) || TryWideWindow(window));
  is_done ? FinishLastVector<WindowKind::kDepthwise>(window) : GroupedWindow<AllChannels>(window);
}

void Convolve(const WindowArgs& window) {
#ifdef __aarch64__
  if (Enabled(Variant::kDepthwise3) && window.kernel_width == 3 && window.row_count == 3 && window.stride <= 2 &&
      window.group == 1 && window.dilation == 1 && !window.epilogue.residual.data) {
    const int64_t done = window.stride == 1 ? DepthwiseInPairs<1>(window) : DepthwiseInPairs<2>(window);
    // Those have no registers left for it.
    if (IsFusedHardSwish(window.epilogue.activation) && done > 0)
      ActivateAfterwards(window.epilogue.activation, {window.y.data, window.y.row_stride, window.y.rows, done});
    if (done == window.y.columns) return;
    const Element* rows[]{window.rows[0] + done, window.rows[1] + done, window.rows[2] + done};
    WindowArgs rest = window;
    rest.rows = rows;
    rest.weights.first_column += done;
    rest.y = {window.y.data + done, window.y.row_stride, window.y.rows, window.y.columns - done};
    if (rest.epilogue.bias) rest.epilogue.bias += done;
    return ConvolveByVectors(rest);
  }
#endif
  ConvolveByVectors(window);
}

// The commonest pools, whose loops would otherwise cost more than their arithmetic. A tap in the padding is replaced by
// the nearest one, which leaves the maximum as it is.
template <int kSide>
bool TrySquareMaxPool(const WindowArgs& window) {
  const int64_t count = window.y.rows, channels = window.y.columns, last = window.input_width - 1;
  if (window.kernel_width != kSide || window.row_count != kSide || window.dilation != 1 || channels % kLanes != 0 ||
      window.epilogue.activation.kind != ActivationKind::kNone || window.first_pixel <= -kSide ||
      window.first_pixel + (count - 1) * window.stride > last)
    return false;
  for (int64_t x = 0; x < count; ++x) {
    const Element* taps[kSide * kSide];
    NNACL_UNROLL for (int k = 0; k < kSide; ++k) {
      const int64_t at = Min(Max(window.first_pixel + x * window.stride + k, 0), last) * window.pixel_stride;
      NNACL_UNROLL for (int r = 0; r < kSide; ++r) taps[r * kSide + k] = window.rows[r] + at;
    }
    Element* y = window.y.data + x * window.y.row_stride;
    for (int64_t c = 0; c < channels; c += kLanes) {
      Vec maximum = Load(taps[0] + c);
      NNACL_UNROLL for (int tap = 1; tap < kSide * kSide; ++tap) maximum = Larger(maximum, Load(taps[tap] + c));
      Store(y + c, maximum);
    }
  }
  return true;
}

// With a stride of 1, every dilation-th output reads only every dilation-th input, through a window without gaps.
void ConvolveByPhases(const WindowArgs& window) {
  const int64_t phases = window.dilation;
  const Element* rows[kMaxRowsInRegisters];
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
  if (Enabled(PrimType_MaxPoolFusion) && window.kind == WindowKind::kMax) {
    if (TrySquareMaxPool<2>(window) || TrySquareMaxPool<3>(window)) return;
    AnyWindow<FastChannels, WindowKind::kMax>(window);
    return FinishLastVector<WindowKind::kMax>(window);
  }
  if (Enabled(PrimType_AvgPoolFusion) && window.kind == WindowKind::kSum)
    return AnyWindow<AllChannels, WindowKind::kSum>(window);
  const bool has_phases = window.dilation > 1 && window.stride == 1 && window.row_count <= kMaxRowsInRegisters &&
                          !window.epilogue.residual.data;
  has_phases ? ConvolveByPhases(window) : Convolve(window);
  if (!IsFusedHardSwish(window.epilogue.activation)) ActivateAfterwards(window.epilogue.activation, window.y);
}

}  // namespace nnacl::NNACL_TIER
