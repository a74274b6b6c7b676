// Windows over floats.
#include "nnacl/kernels/float/window.h"

namespace nnacl::NNACL_TIER {
namespace {

constexpr int kMostRowsInRegisters = 7;

class FloatChannels {
 public:
  using Window = Slide;
  using Element = float;
  static constexpr bool kTakesResidual = true;

  NNACL_INLINE FloatChannels(const Slide& slide, int64_t c)
      : part_(slide.y.columns - c),
        weights_(slide.weights.data ? ColumnOf(slide.weights, c) + slide.first_weight * kPanel : nullptr),
        bias_(slide.finish.bias ? Load(slide.finish.bias + c, part_) : Vec{}),
        bounds_(slide.finish.activation),
        y_(slide.y.data + c) {}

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

void Convolve(const Slide& slide) {
  const bool is_done = !slide.finish.residual.data &&
                       (TryCommonWindows<FloatChannels>(slide) ||
                        (slide.group == 1 && slide.dilation == 1 && TrySlideInRegisters<FloatChannels, 7, 1>(slide)));
  if (!is_done) SlideGroups<FloatChannels>(slide);
}

// With a stride of 1, every dilation-th output reads only every dilation-th input, through a window without gaps.
void ConvolveByPhases(const Slide& slide) {
  const int64_t phases = slide.dilation;
  const float* rows[kMostRowsInRegisters];
  Slide phase = slide;
  phase.rows = rows;
  phase.dilation = 1;
  phase.pixel_stride *= phases;
  for (int64_t x = 0; x < Min(phases, slide.y.rows); ++x) {
    const int64_t first = slide.first_pixel + x, offset = (first % phases + phases) % phases;
    for (int64_t r = 0; r < slide.row_count; ++r) rows[r] = slide.rows[r] + offset * slide.pixel_stride;
    phase.first_pixel = (first - offset) / phases;
    phase.input_width = (slide.input_width - offset + phases - 1) / phases;
    phase.y = {slide.y.data + x * slide.y.row_stride, slide.y.row_stride * phases,
               (slide.y.rows - x + phases - 1) / phases, slide.y.columns};
    Convolve(phase);
  }
}

}  // namespace

void SlideWindow(const Slide& slide) {
  if (Enabled(PrimType_MaxPoolFusion) && slide.kind == SlideKind::kMax)
    return SlideAny<FloatChannels, SlideKind::kMax>(slide);
  if (Enabled(PrimType_AvgPoolFusion) && slide.kind == SlideKind::kSum)
    return SlideAny<FloatChannels, SlideKind::kSum>(slide);
  const bool has_phases =
      slide.dilation > 1 && slide.stride == 1 && slide.row_count <= kMostRowsInRegisters && !slide.finish.residual.data;
  has_phases ? ConvolveByPhases(slide) : Convolve(slide);
  ActivateAfterwards(slide.finish.activation, slide.y);
}

}  // namespace nnacl::NNACL_TIER
