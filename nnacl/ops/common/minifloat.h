// The floating-point types narrower than float32, to and from their bits.
#ifndef NNACL_OPS_COMMON_MINIFLOAT_H_
#define NNACL_OPS_COMMON_MINIFLOAT_H_

#include "nnacl/core/dtype.h"

namespace nnacl {

inline constexpr TypeSet kFloat8s =
    SetOf(DataType_Float8E4M3FN, DataType_Float8E4M3FNUZ, DataType_Float8E5M2, DataType_Float8E5M2FNUZ);
inline constexpr TypeSet kMinifloats =
    kFloat8s | SetOf(DataType_Float16, DataType_BFloat16, DataType_Float4E2M1, DataType_Float8E8M0);

// How a value becomes a float8_e8m0fnu, which holds only powers of two. Ties go up.
enum class ExponentRounding { kUp, kDown, kNearest };

struct Narrowing {
  // Only the 8-bit floats have the choice: those of 16 bits overflow to infinity, and that of 4 bits saturates.
  bool saturate = true;
  ExponentRounding exponent_rounding = ExponentRounding::kUp;
};

// Exact.
double DecodeMinifloat(DataType dtype, uint32_t bits);

// Rounds to nearest, with ties to even.
uint32_t EncodeMinifloat(DataType dtype, double value, Narrowing narrowing = {});

}  // namespace nnacl

#endif  // NNACL_OPS_COMMON_MINIFLOAT_H_
