// The gradients of arithmetic. Each is summed over the axes along which its operand was broadcast.
#include "nnacl/core/strided.h"
#include "nnacl/ops/training/training.h"

namespace nnacl {
namespace {

template <size_t kGradient, size_t kFirst>
Status InferPair(const Call& call) {
  Shape shape = ShapeOf(call.input(kFirst));
  if (!BroadcastWith(shape, ShapeOf(call.input(kFirst + 1))) || shape != ShapeOf(call.input(kGradient)))
    return call.Fail("{} and {} do not broadcast to {}", call.input(kFirst), call.input(kFirst + 1),
                     call.input(kGradient));
  return InferLikeInputs<kFirst, kFirst + 1>(call);
}

constexpr auto kGradientFirst = InferPair<0, 1>, kGradientLast = InferPair<2, 0>;

#define NNACL_BINARY_GRADIENT(name, rule, sentence, ...)                                               \
  NNACL_LOWERED_OPERATOR(name, rule, .summary = (sentence), .types = kFloats, .inputs = {__VA_ARGS__}, \
                         .outputs = {{"da"}, {"db", kOptional}})

NNACL_BINARY_GRADIENT(AddGrad, kGradientFirst, "The gradients of a + b.", {"dy"}, {"a"}, {"b"});
NNACL_BINARY_GRADIENT(SubGrad, kGradientFirst, "The gradients of a - b.", {"dy"}, {"a"}, {"b"});
NNACL_BINARY_GRADIENT(MulGrad, kGradientFirst, "The gradients of a * b.", {"dy"}, {"a"}, {"b"});
NNACL_BINARY_GRADIENT(DivGrad, kGradientFirst, "The gradients of a / b.", {"dy"}, {"a"}, {"b"});
NNACL_BINARY_GRADIENT(MaximumGrad, kGradientLast, "The gradients of Maximum. Equal operands get half each.", {"a"},
                      {"b"}, {"dy"});
NNACL_BINARY_GRADIENT(MinimumGrad, kGradientLast, "The same for Minimum.", {"a"}, {"b"}, {"dy"});

Status InferBiasGradient(const Call& call) {
  return call.input(0).rank() == 0 ? call.Fail("a scalar has no channels") : call.SetShape({call.input(0).dim(-1)});
}

NNACL_LOWERED_OPERATOR(BiasAddGrad, InferBiasGradient, .summary = "Sums all axes but the last.", .types = kFloats,
                       .inputs = {{"dy"}}, .outputs = {{"dbias"}});

}  // namespace
}  // namespace nnacl
