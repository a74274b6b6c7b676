// Layer and RMS normalisation.

#include "runtime/providers/native/ops/norm.h"

#include "nnacl/ops/common/attributes.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

class LayerNorm final : public Norm {
 public:
  LayerNorm(const Step& step, const Target& target) : Norm("normalize", step, target) {
    const auto axis = static_cast<int>(call_.Get(nnacl::kAxis));
    length_ = x_.count(axis < 0 ? axis + x_.rank() : axis, x_.rank());
    rows_ = x_.count() / length_;
  }

  nnacl::Status Run(const Workspace& workspace) override {
    return ForRanges(workspace, rows_, [&](int64_t begin, int64_t end, Element*) {
      kernels_.Normalize({ElementsOf(&x_) + begin * length_, length_},
                         {call_.output().data<Element>() + begin * length_, length_, end - begin, length_},
                         ElementsOf(scale_), ElementsOf(bias_), epsilon_, call_.type() == PrimType_LayerNormFusion);
    });
  }

 private:
  int64_t length_, rows_;
};

LINNET_KERNEL(LayerNormFusion, kElementType, Format_Plain, BindAlways<LayerNorm>);
LINNET_KERNEL(RmsNorm, kElementType, Format_Plain, BindAlways<LayerNorm>);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
