// Windows over bytes. Few products go into a sum, so floats hold it exactly, and they multiply and add in one step.
#include "nnacl/kernels/float/window.h"

#include "nnacl/kernels/int8/rescale.h"

namespace nnacl::NNACL_TIER {
namespace {

class ByteChannels {
 public:
  using Window = ByteSlide;
  using Element = uint8_t;
  static constexpr bool kTakesResidual = false;

  NNACL_INLINE ByteChannels(const ByteSlide& slide, int64_t c)
      : rescaler_(slide.finish, slide.y, c),
        input_zero_(SplatBits(slide.finish.input_zero_point)),
        first_weight_(slide.first_weight) {
    if (slide.kind != SlideKind::kWeigh) return;
    const uint64_t column = slide.weights.first_column + c;
    weights_ = slide.weights.data + column / kPanel * slide.weights.panel_stride + column % kPanel * 4;
    if (const auto* zeros = reinterpret_cast<const uint8_t*>(slide.finish.weight_zero_points))
      weight_zero_ = SignedByte(LoadBytes(zeros + c, rescaler_.part), 0);
  }

  Vec Input(const uint8_t* from) const { return LoadCentred(from, rescaler_.part, input_zero_); }
  Vec Weight(int64_t index) const {
    const uint64_t k = first_weight_ + index;
    return ToFloats(SignedByte(LoadBits(weights_ + k / 4 * kPanelRowBytes), k % 4) - weight_zero_);
  }
  static Vec Start() { return Vec{}; }
  NNACL_INLINE void Put(int64_t at, Vec sum) const { rescaler_.Put(at, rescaler_.Scaled(sum)); }

 protected:
  Rescaler rescaler_;

 private:
  Bits input_zero_, weight_zero_{};
  const int8_t* weights_ = nullptr;
  int64_t first_weight_;
};

// Between two ReLUs both zero points are 0. With whole vectors too, that saves a quarter of the instructions.
class PlainByteChannels : public ByteChannels {
 public:
  static bool Serve(const ByteSlide& slide) {
    return slide.finish.input_zero_point == 0 && slide.finish.zero_point == 0 &&
           slide.y.type == Results::Type::kBytes && slide.y.columns % kLanes == 0 && slide.group == 1 &&
           slide.dilation == 1;
  }

  NNACL_INLINE PlainByteChannels(const ByteSlide& slide, int64_t c)
      : ByteChannels(slide, c), y_(static_cast<uint8_t*>(slide.y.data) + c) {}

  static Vec Input(const uint8_t* from) { return ToFloats(LoadBytes(from)); }
  NNACL_INLINE void Put(int64_t at, Vec sum) const {
    StoreBytes(y_ + at, RoundedLowBits(rescaler_.Clamped(rescaler_.Scaled(sum))));
  }

 private:
  uint8_t* y_;
};

}  // namespace

void SlideBytes(const ByteSlide& slide) {
  if (slide.kind == SlideKind::kMax) return SlideAny<ByteChannels, SlideKind::kMax>(slide);
  if (PlainByteChannels::Serve(slide) &&
      (TrySlideInRegisters<PlainByteChannels, 3, 1>(slide) || TrySlideInRegisters<PlainByteChannels, 3, 2>(slide))) {
    return;
  }
  if (!TryCommonWindows<ByteChannels>(slide)) SlideGroups<ByteChannels>(slide);
  ActivateAfterwards(slide.finish.activation, slide.y);
}

}  // namespace nnacl::NNACL_TIER
