// Which Quantize and Dequantize steps the microkernels can do, alone or within another call.
#ifndef RUNTIME_PROVIDERS_NATIVE_INT8_SCALING_H_
#define RUNTIME_PROVIDERS_NATIVE_INT8_SCALING_H_

#include <optional>

#include "nnacl/drivers/codes.h"
#include "runtime/dispatch/kernel.h"

namespace linnet::native {

// Empty for any other step. Bytes may have a scale for each index of the last axis, but only one zero point.
// With `on_any_axis`, the scales may also lie along another axis than the last.
std::optional<nnacl::drivers::Codes> CodesOf(const Step& step, bool on_any_axis = false);

}  // namespace linnet::native

#endif  // RUNTIME_PROVIDERS_NATIVE_INT8_SCALING_H_
