// What the elementwise operators share: broadcasting, and the walk over their operands.
#ifndef NNACL_OPS_COMMON_ELEMENTWISE_H_
#define NNACL_OPS_COMMON_ELEMENTWISE_H_

#include "nnacl/core/operator.h"

namespace nnacl {

// uint64 is the one type that no other can stand in for when the order of values matters.
inline constexpr TypeSet kOrdered = kNumbers | DataType_UInt64;

// The rule of an operator whose output has the shape to which all its inputs broadcast.
Status InferBroadcast(const Call& call);

// Consecutive elements of the output, and where each input has its own for them.
struct ElementRun {
  static constexpr size_t kMaxInputs = 3;

  template <typename T>
  T input(size_t operand, int64_t index) const {
    return static_cast<const T*>(inputs[operand])[index * steps[operand]];
  }

  // Null for an input that is left out.
  std::array<const void*, kMaxInputs> inputs;
  std::array<int64_t, kMaxInputs> steps;
  void* output;
  int64_t length;
};

// Covers the output with runs. Only `compute` depends on the types, which keeps each operator's code small.
Status ForEachRun(const Call& call, void (*compute)(const ElementRun&));

// y = function(a, b) for a lambda without captures, on inputs of one of kTypes. A bool result is stored as a Bool.
template <TypeSet kTypes, typename Function>
Status MapPairs(const Call& call, Function /*function*/) {
  return WithType<kTypes>(call.input(0).dtype(), [&]<typename T>(T) {
    return ForEachRun(call, [](const ElementRun& run) {
      using Result = std::conditional_t<std::is_same_v<std::invoke_result_t<Function, T, T>, bool>, uint8_t, T>;
      Result* y = static_cast<Result*>(run.output);
      for (int64_t i = 0; i < run.length; ++i) y[i] = Function{}(run.input<T>(0, i), run.input<T>(1, i));
    });
  });
}

// The type in which sums and products of T wrap round, and do not overflow.
template <typename T>
using Wrapping = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>, std::type_identity<T>>::type;

template <typename T>
constexpr Wrapping<T> Wrap(T value) {
  return static_cast<Wrapping<T>>(value);
}

template <typename T>
constexpr bool IsNan(T value) {
  if constexpr (std::is_floating_point_v<T>) return __builtin_isnan(value);
  return false;
}

// Unlike std::max and std::min, these return NaN if either value is NaN.
template <typename T>
constexpr T Larger(T a, T b) {
  return a < b || IsNan(b) ? b : a;
}

template <typename T>
constexpr T Smaller(T a, T b) {
  return b < a || IsNan(b) ? b : a;
}

}  // namespace nnacl

// Declares an operator of two inputs, `a` and `b`, by its formula.
#define NNACL_BINARY(name, rule, type_set, formula, sentence, cost)                                             \
  Status Apply##name(const Call& call) {                                                                        \
    return MapPairs<type_set>(call, [](auto a, auto b) { return formula; });                                    \
  }                                                                                                             \
  NNACL_OPERATOR(name, rule, Apply##name, .summary = (sentence), .types = (type_set), .inputs = {{"a"}, {"b"}}, \
                 .outputs = {{"y"}}, .fusion = Fusion::kElementwise, .cycles = (cost))

#endif  // NNACL_OPS_COMMON_ELEMENTWISE_H_
