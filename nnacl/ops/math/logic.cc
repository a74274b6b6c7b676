// Comparisons, Boolean and bitwise logic, and the choice between two tensors.
#include <limits>

#include "nnacl/ops/common/elementwise.h"

namespace nnacl {
namespace {

constexpr TypeSet kBool = DataType_Bool;
constexpr TypeSet kEquatable = kNumbers | DataType_Bool | DataType_String;
constexpr TypeSet kShiftable = kIndices | DataType_UInt64;

template <typename T>
bool Equals(T a, T b) {
  return a == b;
}

[[maybe_unused]] bool Equals(NnaclString a, NnaclString b) {
  return std::string_view(a.data, a.size) == std::string_view(b.data, b.size);
}

template <typename T>
bool ShiftsAllOut(T bits) {
  return Wrap(bits) >= std::numeric_limits<Wrapping<T>>::digits;
}

Status InferComparison(const Call& call) {
  call.SetType(DataType_Bool);
  return InferBroadcast(call);
}

NNACL_BINARY(Equal, InferComparison, kEquatable, Equals(a, b), "a == b.", 1);
NNACL_BINARY(NotEqual, InferComparison, kEquatable, !Equals(a, b), "a != b.", 1);
NNACL_BINARY(Less, InferComparison, kOrdered, a < b, "a < b.", 1);
NNACL_BINARY(LessEqual, InferComparison, kOrdered, a <= b, "a <= b.", 1);
NNACL_BINARY(Greater, InferComparison, kOrdered, a > b, "a > b.", 1);
NNACL_BINARY(GreaterEqual, InferComparison, kOrdered, a >= b, "a >= b.", 1);

NNACL_BINARY(LogicalAnd, InferBroadcast, kBool, (a && b), "a and b.", 1);
NNACL_BINARY(LogicalOr, InferBroadcast, kBool, (a || b), "a or b.", 1);

NNACL_BINARY(BitwiseAnd, InferBroadcast, kIndices, (a & b), "The bits that are set in both a and b.", 1);
NNACL_BINARY(BitwiseOr, InferBroadcast, kIndices, (a | b), "The bits that are set in a or b.", 1);
NNACL_BINARY(BitwiseXor, InferBroadcast, kIndices, (a ^ b), "The bits in which a and b differ.", 1);
NNACL_BINARY(ShiftLeft, InferBroadcast, kShiftable, ShiftsAllOut(b) ? 0 : Wrap(a) << b,
             "Shifts a left by b bits, filling with zeros.", 1);
NNACL_BINARY(ShiftRight, InferBroadcast, kShiftable, ShiftsAllOut(b) ? 0 : Wrap(a) >> b,
             "Shifts a right by b bits, filling with zeros.", 1);

Status Select(const Call& call) {
  return WithElementSize(call.output().dtype(), [&]<typename T>(T) {
    return ForEachRun(call, [](const ElementRun& run) {
      T* y = static_cast<T*>(run.output);
      for (int64_t i = 0; i < run.length; ++i) y[i] = run.input<T>(run.input<uint8_t>(0, i) ? 1 : 2, i);
    });
  });
}

NNACL_OPERATOR(Select, InferBroadcast, Select, .summary = "a where the condition holds, and b elsewhere.",
               .types = kAnyType, .inputs = {{"condition", 0, kBool}, {"a"}, {"b"}}, .outputs = {{"y"}},
               .fusion = Fusion::kElementwise);

}  // namespace
}  // namespace nnacl
