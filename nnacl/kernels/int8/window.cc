// Windows over bytes. Few products go into a sum, so floats hold it exactly, and they multiply and add in one step.
#include "nnacl/kernels/float/window.h"

#include "nnacl/kernels/int8/rescale.h"

namespace nnacl::NNACL_TIER {
namespace {

class Int8Channels {
 public:
  using Window = Int8WindowArgs;
  using Element = uint8_t;
  static constexpr bool kTakesResidual = false;
  static int64_t End(const Window& window) { return window.y.columns; }

  NNACL_INLINE Int8Channels(const Int8WindowArgs& window, int64_t c)
      : rescaler_(window.epilogue, window.y, c),
        input_zero_(SplatBits(window.epilogue.input_zero_point)),
        first_weight_(window.first_weight) {
    if (window.kind != WindowKind::kDepthwise) return;
    const uint64_t column = window.weights.first_column + c;
    weights_ = window.weights.data + column / kPanel * window.weights.panel_stride + column % kPanel * 4;
    if (const auto* zeros = reinterpret_cast<const uint8_t*>(window.epilogue.weight_zero_points))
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
class PlainInt8Channels : public Int8Channels {
 public:
  static bool Serve(const Int8WindowArgs& window) {
    return window.epilogue.input_zero_point == 0 && window.epilogue.zero_point == 0 &&
           window.y.type == Results::Type::kInt8 && window.y.columns % kLanes == 0 && window.group == 1 &&
           window.dilation == 1;
  }

  NNACL_INLINE PlainInt8Channels(const Int8WindowArgs& window, int64_t c)
      : Int8Channels(window, c), y_(static_cast<uint8_t*>(window.y.data) + c) {}

  static Vec Input(const uint8_t* from) { return ToFloats(LoadBytes(from)); }
  NNACL_INLINE void Put(int64_t at, Vec sum) const {
    StoreBytes(y_ + at, RoundedLowBits(rescaler_.Clamped(rescaler_.Scaled(sum))));
  }

 private:
  uint8_t* y_;
};

}  // namespace

void Int8DepthwiseOrPool(const Int8WindowArgs& window) {
  if (window.kind == WindowKind::kMax) return AnyWindow<Int8Channels, WindowKind::kMax>(window);
  if (PlainInt8Channels::Serve(window) && (TryDepthwiseInRegisters<PlainInt8Channels, 3, 1>(window) ||
                                           TryDepthwiseInRegisters<PlainInt8Channels, 3, 2>(window))) {
    return;
  }
  if (!TryCommonWindows<Int8Channels>(window)) GroupedWindow<Int8Channels>(window);
  ActivateAfterwards(window.epilogue.activation, window.y);
}

}  // namespace nnacl::NNACL_TIER
