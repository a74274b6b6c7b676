// What the microkernels on elements of any type are given. Strides count elements.
#ifndef NNACL_KERNELS_TYPED_H_
#define NNACL_KERNELS_TYPED_H_

#include <cstdint>

#include "nnacl/core/dtype.h"

namespace nnacl {

struct TypedMatrix {
  const void* data;
  int64_t element_size, row_stride, column_stride;
};

// A matrix to write, whose columns are neighbours.
struct TypedBlock {
  void* data;
  int64_t element_size, row_stride, rows, columns;
};

inline constexpr int kMaxLoopInputs = 3;

// A loop takes whole chunks of elements. After each, an input moves on by its step in bytes, which may be 0.
struct Chunks {
  const uint8_t* inputs[kMaxLoopInputs];
  int64_t steps[kMaxLoopInputs];
  uint8_t* y;
  int64_t count;
};
using ElementLoop = void (*)(const Chunks& chunks);

// The type of the result only matters for a Cast.
struct LoopKey {
  PrimType type;
  DataType operands, result;
};

// Map has the float32 arithmetic.
inline constexpr TypeSet kOtherNumbers = kIndices | DataType_Float64;

// Each elementwise primitive with a loop: its types, and its formula of elements of a type T. U wraps round.
// clang-format off
#define NNACL_EACH_ELEMENT_LOOP(X) \
  X(AddFusion,  kOtherNumbers,             T(U(a) + U(b))) \
  X(SubFusion,  kOtherNumbers,             T(U(a) - U(b))) \
  X(MulFusion,  kOtherNumbers,             T(U(a) * U(b))) \
  X(DivFusion,  DataType_Float64,          a / b) \
  X(Maximum,    kNumbers,                  (IsNan(b) | (a < b)) ? b : a) \
  X(Minimum,    kNumbers,                  (IsNan(b) | (b < a)) ? b : a) \
  X(Neg,        kOtherNumbers,             T(-U(a))) \
  X(Abs,        kOtherNumbers,             Magnitude(a)) \
  X(Sqrt,       DataType_Float64,          __builtin_sqrt(a)) \
  X(ExpFusion,  DataType_Float64,          Exp64(a)) \
  X(IsFinite,   DataType_Float32,          a - a == 0) \
  X(Equal,      kNumbers | DataType_Bool,  a == b) \
  X(NotEqual,   kNumbers | DataType_Bool,  a != b) \
  X(Less,       kNumbers,                  a < b) \
  X(LessEqual,  kNumbers,                  a <= b) \
  X(LogicalNot, DataType_Bool,             a == 0) \
  X(LogicalAnd, DataType_Bool,             T((a != 0) & (b != 0))) \
  X(LogicalOr,  DataType_Bool,             (a | b) != 0) \
  X(BitwiseAnd, kIndices,                  a & b) \
  X(BitwiseOr,  kIndices,                  a | b) \
  X(BitwiseXor, kIndices,                  a ^ b)
// clang-format on

// A build for float32 layers alone has none.
inline constexpr bool kHasElementLoops =
    kAnyEnabled<PrimType_Cast, PrimType_Select, PrimType_Clip, PrimType_PowFusion, PrimType_Mod, PrimType_FloorMod,
                PrimType_LRN, DataType_Bool, DataType_Float64>;
inline constexpr bool kHasRowProducts =
    Enabled(PrimType_MatMulFusion) || (Enabled(PrimType_FullConnection) && Enabled(DataType_Float64));

// A Cast has a loop to each of these types from float32, and back. Between the integers and Bool it has those to and
// from int32. uint32 has one to float32 alone.
inline constexpr TypeSet kCastIntegers = kIndices | kInt8Types | SetOf(DataType_Int16, DataType_UInt16, DataType_Bool);
inline constexpr TypeSet kCastTypes = kCastIntegers | kFloats | DataType_Float16;

// How integers and float64 become keys, which are larger the better an element is.
struct KeyOrder {
  DataType dtype;
  bool smallest;
  int64_t of_nan;
};

// y = a b', for the types that have no GEMM of their own. The rows of both operands lie along the depth.
struct RowProducts {
  DataType dtype;
  const void *a, *b, *bias;
  int64_t a_stride, b_stride, depth;
  TypedBlock y;
};

}  // namespace nnacl

#endif  // NNACL_KERNELS_TYPED_H_
