// The bias, residual and activation of a step with weights.
#ifndef RUNTIME_PROVIDERS_NATIVE_EPILOGUE_H_
#define RUNTIME_PROVIDERS_NATIVE_EPILOGUE_H_

#include "nnacl/core/strided.h"
#include "nnacl/ops/math/activation.h"
#include "nnacl/ops/nn/linear.h"
#include "runtime/providers/native/grid.h"

namespace linnet::native::inline LINNET_ELEMENT {

class StepEpilogue {
 public:
  explicit StepEpilogue(const nnacl::Call& call)
      : bias_(call.optional_input(nnacl::kLayerBias)),
        residual_(call.optional_input(nnacl::kLayerResidual)),
        slope_(nnacl::SlopeOf(call)),
        y_(call.output()),
        is_padded_(residual_ && call.Get(nnacl::kPadsResidual)),
        activation_(nnacl::ActivationOf(call)) {
    if (!residual_ || is_padded_ || residual_->count() == y_.count()) return;
    spread_ = std::make_unique<StridedCopy>(nnacl::ShapeOf(y_), nnacl::BroadcastStrides(*residual_, y_.rank()),
                                            nnacl::StridesOf(y_));
  }

  // A residual that broadcasts is first spread over the output, which therefore has to be in memory.
  bool needs_output() const { return spread_ != nullptr; }
  void Begin(const Kernels& kernels) const {
    if (spread_) spread_->Run(kernels, ElementsOf(residual_), y_.data<Element>());
  }

  // For the outputs from a pixel, counted through the whole batch, and from a channel on.
  Epilogue At(int64_t pixel, int64_t channel) const {
    const int64_t channels = (is_padded_ ? *residual_ : y_).dim(-1);
    return Epilogue{
        ElementsOf(bias_), {ElementsOf(spread_ ? &y_ : residual_), channels}, activation_, ElementsOf(slope_), channels}
        .From(pixel, channel);
  }

  // Lets the output take over the residual's memory, unless one of the kernel's steps reads that otherwise too.
  void OfferResidual(std::span<const Step> steps, Kernel& kernel) const {
    int64_t readers = 0;
    for (const Step& step : steps) readers += std::ranges::count(step.inputs, residual_);
    if (residual_ && !spread_ && !is_padded_ && readers == 1) kernel.overwritable.push_back(residual_);
  }

 private:
  const Tensor *bias_, *residual_, *slope_;
  Tensor& y_;
  bool is_padded_;
  nnacl::Activation activation_;
  std::unique_ptr<StridedCopy> spread_;
};

}  // namespace linnet::native::inline LINNET_ELEMENT

#endif  // RUNTIME_PROVIDERS_NATIVE_EPILOGUE_H_
