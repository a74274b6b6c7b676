// Arithmetic on pairs of elements. Integers wrap round, and no pair of values traps.
#include <cmath>

#include "nnacl/core/strided.h"
#include "nnacl/ops/common/elementwise.h"
#include "nnacl/ops/common/number.h"
#include "nnacl/ops/math/activation.h"

namespace nnacl {
namespace {

// The one divisor that can overflow a quotient.
template <typename T>
bool IsMinusOne(T value) {
  return std::is_signed_v<T> && value == static_cast<T>(-1);
}

template <typename T>
T Quotient(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    if (b == 0) return 0;
    if (IsMinusOne(b)) return static_cast<T>(-Wrap(a));
  }
  return a / b;
}

template <typename T>
T Remainder(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return b == 0 || IsMinusOne(b) ? 0 : a % b;
  } else {
    return std::fmod(a, b);
  }
}

template <typename T>
T FlooredRemainder(T a, T b) {
  const T remainder = Remainder(a, b);
  return remainder != 0 && (remainder > 0) != (b > 0) ? remainder + b : remainder;
}

template <typename T>
T FlooredQuotient(T a, T b) {
  if constexpr (std::is_integral_v<T>) return Quotient(a, b) - (Remainder(a, b) == FlooredRemainder(a, b) ? 0 : 1);
  return static_cast<T>(std::floor(Quotient(a, b)));
}

template <typename T>
T Power(T base, T exponent) {
  if constexpr (std::is_integral_v<T>) {
    if (exponent < 0 && base != 1 && base != -1) return 0;
    Wrapping<T> result = 1, factor = Wrap(base);
    for (Wrapping<T> bits = Wrap(exponent); bits != 0; bits >>= 1, factor *= factor) {
      if (bits & 1) result *= factor;
    }
    return static_cast<T>(result);
  } else {
    return static_cast<T>(std::pow(double{base}, double{exponent}));
  }
}

Status InferActivated(const Call& call) {
  const DataType dtype = call.output().dtype();
  if (call.Get(kActivation) != ActivationKind::kNone && !kFloats.contains(dtype)) {
    return call.Fail("an activation cannot be applied to {}", dtype);
  }
  return InferBroadcast(call);
}

Status ActivateOutput(const Call& call) {
  const Activation activation = ActivationOf(call);
  if (activation.kind == ActivationKind::kNone) return NNACL_OK;
  Tensor& y = call.output();
  return WithType<kFloats>(y.dtype(), [&]<typename T>(T) {
    for (T& value : std::span(y.data<T>(), y.count())) value = static_cast<T>(Activate(activation, value));
    return NNACL_OK;
  });
}

#define NNACL_ACTIVATED_BINARY(name, type_set, formula, sentence, cost, ...)                               \
  Status Apply##name(const Call& call) {                                                                   \
    NNACL_TRY(MapPairs<type_set>(call, [](auto a, auto b) { return formula; }));                           \
    return ActivateOutput(call);                                                                           \
  }                                                                                                        \
  NNACL_OPERATOR(name, InferActivated, Apply##name, .summary = (sentence), .types = (type_set),            \
                 .inputs = {{"a"}, {"b"}}, .outputs = {{"y"}}, .attributes = {kActivation, kAlpha, kBeta}, \
                 .fusion = Fusion::kElementwise, .cycles = (cost), __VA_ARGS__)

NNACL_ACTIVATED_BINARY(AddFusion, kNumbers, Wrap(a) + Wrap(b), "a + b, then the activation.", 1);
NNACL_ACTIVATED_BINARY(SubFusion, kNumbers, Wrap(a) - Wrap(b), "a - b, then the activation.", 1);
NNACL_ACTIVATED_BINARY(MulFusion, kNumbers, Wrap(a) * Wrap(b), "a * b, then the activation.", 1);
NNACL_ACTIVATED_BINARY(DivFusion, kOrdered, Quotient(a, b),
                       "a / b, then the activation. Integers round towards zero, and give 0 when b is 0.", 4,
                       .is_singular = true);

NNACL_BINARY(Mod, InferBroadcast, kOrdered, Remainder(a, b), "The remainder of a / b, with the sign of a.", 16);
NNACL_BINARY(FloorMod, InferBroadcast, kOrdered, FlooredRemainder(a, b), "The remainder of a / b, with the sign of b.",
             16);
NNACL_BINARY(FloorDiv, InferBroadcast, kOrdered, FlooredQuotient(a, b), "a / b, rounded down.", 16);
NNACL_BINARY(PowFusion, InferBroadcast, kNumbers, Power(a, b), "a to the power of b.", 24);
NNACL_BINARY(Maximum, InferBroadcast, kOrdered, Larger(a, b), "The larger of a and b; NaN if either is.", 1);
NNACL_BINARY(Minimum, InferBroadcast, kOrdered, Smaller(a, b), "The smaller of a and b; NaN if either is.", 1);
NNACL_BINARY(PReLUFusion, InferBroadcast, kNumbers, a < 0 ? Wrap(a) * Wrap(b) : Wrap(a),
             "a * b where a is negative, and a elsewhere.", 2);

Status InferAssignment(const Call& call) {
  const Tensor &variable = call.input(0), &value = call.input(1);
  return BroadcastsTo(ShapeOf(value), ShapeOf(variable))
             ? InferLikeInput(call)
             : call.Fail("a value of shape {} does not fit a variable of shape {}", value, variable);
}

Status Assign(const Call& call) {
  Tensor& y = call.output();
  CopyStrided(y.dtype(), ShapeOf(y), call.input(1).data_, BroadcastStrides(call.input(1), y.rank()), y.data_,
              StridesOf(y));
  return NNACL_OK;
}

// These only compute the next value. The session stores it once the whole run has succeeded.
#define NNACL_ASSIGNMENT(name, kernel, type_set, sentence)                                  \
  NNACL_OPERATOR(name, InferAssignment, kernel, .summary = (sentence), .types = (type_set), \
                 .inputs = {{"variable", kUpdated}, {"value"}}, .outputs = {{"next", kLikeInput | kUpdated}})

NNACL_ASSIGNMENT(Assign, Assign, kNumeric, "Sets a [variable](state.md#variables) to a value.");
NNACL_ASSIGNMENT(AssignAdd, ApplyAddFusion, kNumbers, "Adds a value to a variable.");
NNACL_ASSIGNMENT(AssignSub, ApplySubFusion, kNumbers, "Subtracts a value from a variable.");

Status Clip(const Call& call) {
  return WithType<kOrdered>(call.input(0).dtype(), [&]<typename T>(T) {
    return ForEachRun(call, [](const ElementRun& run) {
      for (int64_t i = 0; i < run.length; ++i) {
        T value = run.input<T>(0, i);
        if (run.inputs[1]) value = Larger(value, run.input<T>(1, i));
        if (run.inputs[2]) value = Smaller(value, run.input<T>(2, i));
        static_cast<T*>(run.output)[i] = value;
      }
    });
  });
}

NNACL_OPERATOR(Clip, InferBroadcast, Clip, .summary = "Raises x to min, then lowers it to max.", .types = kOrdered,
               .inputs = {{"x"}, {"min", kOptional}, {"max", kOptional}}, .outputs = {{"y"}},
               .fusion = Fusion::kElementwise, .cycles = 2);

}  // namespace
}  // namespace nnacl
