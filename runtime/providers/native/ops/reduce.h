// What the reductions of floats and of quantised tensors share.
#ifndef RUNTIME_PROVIDERS_NATIVE_OPS_REDUCE_H_
#define RUNTIME_PROVIDERS_NATIVE_OPS_REDUCE_H_

#include "nnacl/drivers/reduce.h"
#include "nnacl/ops/math/reduce.h"
#include "runtime/providers/native/native.h"

namespace linnet::native::inline LINNET_ELEMENT {

// Their sizes alone. They depend on nothing but the shape, and so does the order of each sum.
std::vector<drivers::ReductionPass> PlanPasses(const nnacl::Call& call);

inline bool IsSum(nnacl::ReduceMode mode) {
  return mode == nnacl::ReduceMode::kSum || mode == nnacl::ReduceMode::kMean;
}

inline bool IsTuned(nnacl::ReduceMode mode) {
  return IsSum(mode) || (nnacl::Enabled(nnacl::Variant::kReductions) && mode != nnacl::ReduceMode::kLogSumExp);
}

// For any such mode. A mean is a sum, and only the first pass squares, or takes magnitudes.
nnacl::Reduction ReductionOf(nnacl::ReduceMode mode, bool is_first_pass);

}  // namespace linnet::native::inline LINNET_ELEMENT

#endif  // RUNTIME_PROVIDERS_NATIVE_OPS_REDUCE_H_
