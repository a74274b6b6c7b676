// State that grows in place.
#include "nnacl/core/operator.h"
#include "nnacl/core/strided.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/tensor/concat.h"

namespace nnacl {
namespace {

Status InferAppend(const Call& call) {
  const int64_t axis = call.Get(kAxis);
  if (call.input(0).rank() != call.input(1).rank() || axis < 0 || axis >= call.input(0).rank())
    return call.Fail("cannot append {} to {} along axis {}", call.input(1), call.input(0), axis);
  return InferConcat(call);
}

// The session has made room after the variable, and the result lies where that does. One plan serves many lengths, so
// the result gets its own here.
Status Append(const Call& call) {
  const Tensor &past = call.input(0), &more = call.input(1);
  Tensor& y = call.output();
  const auto axis = static_cast<int>(call.Get(kAxis));
  y.shape_[axis] = past.dim(axis) + more.dim(axis);
  if (more.count() == 0) return NNACL_OK;
  std::byte* end = y.data<std::byte>() + past.dim(axis) * y.stride(axis) * SizeOf(y.dtype());
  CopyStrided(y.dtype(), ShapeOf(more), more.data_, StridesOf(more), end, StridesOf(y));
  return NNACL_OK;
}

NNACL_OPERATOR(Append, InferAppend, Append,
               .summary = "Concat of a variable and more, in place. Its result is the variable's next value.",
               .types = kAnyType, .inputs = {{"variable", kStrided | kGrowsInPlace}, {"more", kStrided}},
               .outputs = {{"y"}}, .attributes = {kAxis}, .impure = true);

}  // namespace
}  // namespace nnacl
