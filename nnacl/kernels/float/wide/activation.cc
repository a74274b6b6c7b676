// The activations that are built on the exponential.

#include "nnacl/kernels/float/map.h"
#include "nnacl/simd/math.h"

namespace nnacl::NNACL_TIER {

void ActivateSmoothly(const Activation& activation, const Matrix& input, const Block& y) {
  using enum ActivationKind;
  const Vec alpha = Splat(activation.alpha), beta = Splat(activation.beta);
  // clang-format off
  switch (activation.kind) {
    case kSigmoid:  NNACL_OF_ONE(Sigmoid(x));
    case kSwish:    NNACL_OF_ONE(TimesSigmoid(x, x * (alpha * kLog2E)));
    case kTanh:     NNACL_OF_ONE(Tanh(x));
    case kGelu:     NNACL_OF_ONE(Gelu(x));
    case kGeluTanh: NNACL_OF_ONE(GeluTanh(x));
    case kElu:      NNACL_OF_ONE(beta * (x < 0 ? alpha * Expm1(Min(Vec{}, x)) : x));
    case kSoftplus: NNACL_OF_ONE(Softplus(x));
    case kMish:     NNACL_OF_ONE(Mish(x));
    default:        return;
  }
  // clang-format on
}

}  // namespace nnacl::NNACL_TIER
