#include "nnacl/ops/assert.h"

#include "nnacl/operator.h"

namespace nnacl {
namespace {

Status Assert(const Call& call) {
  const std::span conditions(call.input(0).data<uint8_t>(), call.input(0).count());
  std::ranges::copy(conditions, call.output().data<uint8_t>());
  return std::ranges::count(conditions, 0) == 0 ? NNACL_OK : call.Fail("{}", call.Get(kMessage));
}

NNACL_OPERATOR(Assert, InferLikeInput, Assert, .summary = "Fails the run if any element is false.",
               .types = DataType_Bool, .inputs = {{"condition"}}, .outputs = {{"y"}}, .attributes = {kMessage},
               .impure = true);

}  // namespace
}  // namespace nnacl
