// Constants in the form that XNNPACK reads.
#ifndef RUNTIME_PROVIDERS_XNNPACK_WEIGHTS_H_
#define RUNTIME_PROVIDERS_XNNPACK_WEIGHTS_H_

#include <memory>
#include <vector>

#include "nnacl/core/tensor.h"

namespace linnet::xnnpack {

using SharedFloats = std::shared_ptr<const std::vector<float>>;

// A row-major copy of a float32 constant in either format, with room for XNNPACK to read past its end. All plans and
// sessions share one copy, so the result must not outlive the constant.
SharedFloats RowMajor(const nnacl::Tensor& constant);

}  // namespace linnet::xnnpack

#endif  // RUNTIME_PROVIDERS_XNNPACK_WEIGHTS_H_
