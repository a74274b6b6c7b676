#include "runtime/providers/native/epilogue.h"

#include "nnacl/core/strided.h"
#include "nnacl/ops/nn/linear.h"
#include "runtime/providers/native/grid.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

const Tensor* ResidualOf(const Step& step) { return step.call().optional_input(nnacl::kLayerResidual); }

bool PadsResidual(const Step& step) { return ResidualOf(step) && step.call().Get(nnacl::kPadsResidual); }

}  // namespace

bool SpreadsResidual(const Step& step) {
  return ResidualOf(step) && ResidualOf(step)->count() != step.outputs[0]->count() && !PadsResidual(step);
}

bool NeedsGemm(const Step& step) { return nnacl::SlopeOf(step.call()) || step.call().Get(nnacl::kPadsResidual); }

drivers::LayerEpilogue AddLayer(DrivenKernel& kernel, const Step& step) {
  const nnacl::Call call = step.call();
  const Tensor *residual = ResidualOf(step), &y = call.output();
  kernel.AddOperands({call.inputs[0], call.optional_input(nnacl::kLayerWeight), call.optional_input(nnacl::kLayerBias),
                      residual, nnacl::SlopeOf(call), &y});
  drivers::LayerEpilogue epilogue{(PadsResidual(step) ? *residual : y).dim(-1), nnacl::ActivationOf(call)};
  if (SpreadsResidual(step))
    epilogue.spread = kernel.Keep(std::array{
        MakeStridedCopy(nnacl::ShapeOf(y), nnacl::BroadcastStrides(*residual, y.rank()), nnacl::StridesOf(y))});
  return epilogue;
}

void OfferResidual(Kernel& kernel, std::span<const Step> steps) {
  const Tensor* residual = ResidualOf(steps.back());
  int64_t readers = 0;
  for (const Step& step : steps) readers += std::ranges::count(step.inputs, residual);
  if (residual && residual->count() == steps.back().outputs[0]->count() && readers == 1)
    kernel.overwritable.push_back(residual);
}

}  // namespace linnet::native::inline LINNET_ELEMENT
