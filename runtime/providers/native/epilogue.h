// Plans the bias, residual and activation of a step with weights.
#ifndef RUNTIME_PROVIDERS_NATIVE_EPILOGUE_H_
#define RUNTIME_PROVIDERS_NATIVE_EPILOGUE_H_

#include "nnacl/drivers/epilogue.h"
#include "runtime/providers/native/driven.h"

namespace linnet::native::inline LINNET_ELEMENT {

// Whether its residual broadcasts. That is first spread over the output, which therefore has to be in memory.
bool SpreadsResidual(const Step& step);

// Whether it has slopes, or a residual of fewer channels. Only the ordinary GEMM takes those.
bool NeedsGemm(const Step& step);

// Adds the operands of drivers::LayerOperand.
drivers::LayerEpilogue AddLayer(DrivenKernel& kernel, const Step& step);

// Lets the output take over the last step's residual, unless one of the kernel's steps reads that otherwise too.
void OfferResidual(Kernel& kernel, std::span<const Step> steps);

}  // namespace linnet::native::inline LINNET_ELEMENT

#endif  // RUNTIME_PROVIDERS_NATIVE_EPILOGUE_H_
