#include "nnacl/ops/control_flow.h"

#include "nnacl/operator.h"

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

}  // namespace
}  // namespace nnacl
