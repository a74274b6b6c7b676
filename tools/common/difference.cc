#include "common/difference.h"

#include <algorithm>
#include <cmath>

#include "common/array.h"

namespace linnet::tools {

Difference MeasureDifference(const TensorView& reference, const TensorView& other) {
  if (!IsNumeric(other.dtype) || !std::ranges::equal(reference.dims(), other.dims())) return {INFINITY, 0};
  double difference = 0, reference_norm = 0, other_norm = 0, product = 0;
  for (size_t i = 0, count = CountOf(reference.dims()); i < count; ++i) {
    const double a = RealAt(reference, i), b = RealAt(other, i);
    // A mask's infinities, where both have them.
    if (a == b && std::isinf(a)) continue;
    difference += (a - b) * (a - b);
    reference_norm += a * a;
    other_norm += b * b;
    product += a * b;
  }
  if (!std::isfinite(difference)) return {INFINITY, 0};
  if (difference == 0) return {0, 1};
  return {std::sqrt(difference / reference_norm), product == 0 ? 0 : product / std::sqrt(reference_norm * other_norm)};
}

const char* WhyNotFloat16(bool could) {
  return could ? "float16 overflowed on these inputs, so the session went back to float32"
               : "there is no float16 arithmetic here, so the session computed in float32";
}

}  // namespace linnet::tools
