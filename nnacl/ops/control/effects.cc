// Operators that pass a tensor on as it is, and are there for what they do besides.
#include "nnacl/ops/control/effects.h"

#include "nnacl/core/strided.h"

namespace nnacl {
namespace {

Status Assert(const Call& call) {
  const std::span conditions(call.input(0).data<uint8_t>(), call.input(0).count());
  if (std::ranges::count(conditions, 0) == 0) return CopyInput(call);
  return call.Fail("{}", call.Has(kMessage) ? call.Get(kMessage) : "its condition is false");
}

NNACL_OPERATOR(Assert, InferLikeInput, Assert, .summary = "Fails the run if any element is false.",
               .types = DataType_Bool, .inputs = {{"condition"}}, .outputs = {{"y", kLikeInput}},
               .attributes = {kMessage}, .impure = true, .has_effect = true);

Status Print(const Call& call) {
  NNACL_TRY(CopyInput(call));
  if (!call.context->print_) return NNACL_OK;
  const std::string_view message = call.Get(kMessage);
  return static_cast<Status>(call.context->print_(call.context, {message.data(), message.size()}, &call.input(0)));
}

NNACL_OPERATOR(Print, InferLikeInput, Print, .summary = "Shows x to the session's printer, and passes it on.",
               .types = kAnyType, .inputs = {{"x"}}, .outputs = {{"y", kLikeInput}}, .attributes = {kMessage},
               .impure = true, .has_effect = true);

NNACL_OPERATOR(Depend, InferLikeInput, CopyInput, .summary = "Passes x on once the others have been computed.",
               .types = kAnyType, .inputs = {{"x"}, {"others", kVariadic, kAnyType}}, .outputs = {{"y", kLikeInput}});

NNACL_OPERATOR(Dropout, InferLikeInput, CopyInput, .summary = "Passes x on, as dropout does outside training.",
               .types = kFloats, .inputs = {{"x"}}, .outputs = {{"y", kLikeInput}}, .attributes = {kKeepProbability});

}  // namespace
}  // namespace nnacl
