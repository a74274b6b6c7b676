// Between float32 and the element.

#include "nnacl/kernels/tier.h"

namespace nnacl::NNACL_TIER {

void FromFloat32(const float* x, int64_t count, Element* y) {
  ForEachVector(count, [&](int64_t i, auto part) { Store(y + i, Load(x + i, part), part); });
}

void ToFloat32(const Element* x, int64_t count, float* y) {
  ForEachVector(count, [&](int64_t i, auto part) { Store(y + i, Load(x + i, part), part); });
}

}  // namespace nnacl::NNACL_TIER
