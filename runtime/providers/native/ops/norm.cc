// Plans layer and RMS normalisation.
#include "runtime/providers/native/ops/norm.h"

#include "nnacl/drivers/normalize.h"
#include "runtime/providers/native/driven.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

std::unique_ptr<Kernel> BindLayerNorm(std::span<const Step> steps, const Target& target) {
  const nnacl::Call call = steps[0].call();
  const Tensor& x = call.input(0);
  auto kernel = MakeDriven<drivers::Normalize>("normalize", target, WorkOfNorm(steps[0]));
  OfferInput(*kernel, steps[0]);
  kernel->AddOperands({&x, call.optional_input(1), call.optional_input(2), &call.output()});
  const auto axis = static_cast<int>(call.Get(nnacl::kAxis));
  const int64_t length = x.count(axis < 0 ? axis + x.rank() : axis, x.rank());
  kernel->driver = {.rows = x.count() / length,
                    .length = length,
                    .epsilon = call.Get(nnacl::kEpsilon),
                    .centers = call.type() == PrimType_LayerNormFusion};
  return kernel;
}

LINNET_KERNEL(LayerNormFusion, kElementType, Format_Plain, BindLayerNorm);
LINNET_KERNEL(RmsNorm, kElementType, Format_Plain, BindLayerNorm);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
