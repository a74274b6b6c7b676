// Whether a user's numbers survive in a model's type. A float may round, but not overflow; an integer must be exact.
#ifndef NNACL_OPS_COMMON_REPRESENTABLE_H_
#define NNACL_OPS_COMMON_REPRESENTABLE_H_

#include <cmath>
#include <optional>
#include <utility>

#include "nnacl/ops/common/number.h"

namespace nnacl {

// `dtype` is one of kNumeric.
inline bool IsRepresentable(Number number, DataType dtype) {
  const double real = std::visit([](auto value) { return static_cast<double>(value); }, number);
  if (dtype == DataType_Bool) return real == 0 || real == 1;
  if (kIntegers.contains(dtype)) {
    const int64_t lowest = LowestInteger(dtype);
    const uint64_t highest = HighestInteger(dtype);
    if (const auto* whole = std::get_if<int64_t>(&number))
      return *whole >= lowest && !std::cmp_greater(*whole, highest);
    if (const auto* whole = std::get_if<uint64_t>(&number)) return *whole <= highest;
    // The bound is a power of two, which a double holds where it cannot hold `highest`.
    return real == std::floor(real) && real >= static_cast<double>(lowest) && real < static_cast<double>(highest) + 1;
  }
  alignas(double) std::byte element[sizeof(double)]{};
  Tensor scalar = MakeTensor(dtype, {}, element);
  StoreNumber(scalar, 0, number, {.saturate = false});
  const double stored = LoadReal(scalar, 0);
  if (!std::isfinite(real)) return std::isnan(real) ? std::isnan(stored) : stored == real;
  // float4 has no infinity to overflow to. Its largest number is 6, and the next would be 8.
  return std::isfinite(stored) && (dtype != DataType_Float4E2M1 || std::abs(real) < 7);
}

// The index of the first element of a contiguous tensor that `dtype` cannot hold.
inline std::optional<int64_t> FindUnrepresentable(const Tensor& tensor, DataType dtype) {
  // NumPy's default type arrives in bulk, so only its huge numbers take the long way.
  const bool is_narrowing = tensor.dtype() == DataType_Float64 && dtype == DataType_Float32;
  for (int64_t i = 0, count = tensor.count(); i < count; ++i) {
    if (is_narrowing && std::abs(tensor.data<double>()[i]) < 0x1p127) continue;
    if (!IsRepresentable(LoadNumber(tensor, i), dtype)) return i;
  }
  return std::nullopt;
}

}  // namespace nnacl

#endif  // NNACL_OPS_COMMON_REPRESENTABLE_H_
