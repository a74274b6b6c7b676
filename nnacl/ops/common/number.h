// Reads and writes elements of any numeric type, so that a conversion needs no code for each pair of types.
#ifndef NNACL_OPS_COMMON_NUMBER_H_
#define NNACL_OPS_COMMON_NUMBER_H_

#include <variant>

#include "nnacl/core/tensor.h"
#include "nnacl/ops/common/minifloat.h"

namespace nnacl {

// Holds any element exactly.
using Number = std::variant<double, int64_t, uint64_t>;

inline constexpr TypeSet kIntegers =
    SetOf(DataType_Int2, DataType_Int4, DataType_Int8, DataType_Int16, DataType_Int32, DataType_Int64, DataType_UInt2,
          DataType_UInt4, DataType_UInt8, DataType_UInt16, DataType_UInt32, DataType_UInt64);
inline constexpr TypeSet kNumeric = kFloats | kMinifloats | kIntegers | DataType_Bool;

// The bits that hold a value, which are fewer than its bytes have for the types narrower than a byte.
int BitWidth(DataType dtype);

// The smallest and the largest value of one of kIntegers.
int64_t LowestInteger(DataType dtype);
uint64_t HighestInteger(DataType dtype);

// Element `index` of a contiguous tensor of one of kNumeric.
Number LoadNumber(const Tensor& tensor, int64_t index);
double LoadReal(const Tensor& tensor, int64_t index);

// Converts as ONNX's Cast does. Where that leaves the result open, a float beyond the range of a 32-bit or 64-bit
// integer saturates, NaN becomes 0, and narrower integers take the low bits of an int32.
void StoreNumber(Tensor& tensor, int64_t index, Number number, Narrowing narrowing = {});

// The same for every element of `x`, into a tensor of its shape.
void ConvertNumbers(const Tensor& x, Tensor& y, Narrowing narrowing);

}  // namespace nnacl

#endif  // NNACL_OPS_COMMON_NUMBER_H_
