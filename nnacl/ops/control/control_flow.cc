#include "nnacl/ops/control/control_flow.h"

#include "nnacl/core/operator.h"

namespace nnacl {
namespace {

// The bodies decide the types and shapes of the results.
Status InferFromBodies(const Call& /*call*/) { return NNACL_INFER_INVALID; }

Status NeedsSession(const Call& call) { return call.Fail("only a session can run a body"); }

NNACL_OPERATOR(If, InferFromBodies, NeedsSession, .summary = "Runs one of two bodies.", .types = DataType_Bool,
               .inputs = {{"condition"}, {"arguments", kOptional | kVariadic, kAnyType}},
               .outputs = {{"results", kVariadic}}, .attributes = {kThenBody, kElseBody}, .data_dependent_shape = true,
               .impure = true);

NNACL_OPERATOR(Loop, InferFromBodies, NeedsSession,
               .summary = "Runs a body for a number of trips, or while a condition holds.", .types = DataType_Int64,
               .inputs = {{"trips", kOptional},
                          {"condition", kOptional, DataType_Bool},
                          {"arguments", kOptional | kVariadic, kAnyType}},
               .outputs = {{"results", kVariadic}}, .attributes = {kLoopBody, kCarriedCount},
               .data_dependent_shape = true, .impure = true);

// Functions exist only in the converter, which puts their bodies in the place of each Call.
Status InferFunction(const Call& call) {
  call.SetType(DataType_Handle);
  return call.SetShape({0});
}

NNACL_LOWERED_OPERATOR(PartialFusion, InferFunction, .summary = "Makes a function of a body and its first arguments.",
                       .types = kAnyType, .inputs = {{"arguments", kOptional | kVariadic, kAnyType}},
                       .outputs = {{"function"}}, .attributes = {kPartialBody});
NNACL_LOWERED_OPERATOR(Switch, InferFunction, .summary = "Picks one of two functions by a condition.",
                       .types = DataType_Handle, .inputs = {{"condition", 0, DataType_Bool}, {"then"}, {"else"}},
                       .outputs = {{"function"}});
NNACL_LOWERED_OPERATOR(SwitchLayer, InferFunction, .summary = "Picks one of several functions by its index.",
                       .types = DataType_Handle, .inputs = {{"index", 0, kIndices}, {"functions", kVariadic}},
                       .outputs = {{"function"}});
NNACL_LOWERED_OPERATOR(Call, InferFromBodies, .summary = "Runs a function.", .types = DataType_Handle,
                       .inputs = {{"function"}, {"arguments", kOptional | kVariadic, kAnyType}},
                       .outputs = {{"results", kVariadic}});

Status InferMerge(const Call& call) {
  if (call.inputs.size() != 2 * call.outputs.size())
    return call.Fail("it has {} inputs for {} outputs", call.inputs.size(), call.outputs.size());
  return NNACL_INFER_INVALID;
}

NNACL_LOWERED_OPERATOR(
    Merge, InferMerge,
    .summary = "Gives the first half of its inputs, or the second if the first has an empty optional.",
    .types = kAnyType, .inputs = {{"halves", kVariadic, kAnyType}}, .outputs = {{"results", kVariadic}});

}  // namespace
}  // namespace nnacl
