// The elementary functions, element by element.

#include "nnacl/simd/elementary.h"

#include "nnacl/kernels/float/map.h"

#ifdef NNACL_SIMD_FLUSHES_SUBNORMALS

// The declared errors hold for subnormal numbers too, so the scalar unit computes these functions.
namespace nnacl::baseline {
void MapElementary(Function function, const MatrixOf<float>& input, const BlockOf<float>& y);
}

void nnacl::NNACL_TIER::MapElementary(Function function, const Matrix& input, const Block& y) {
  baseline::MapElementary(function, input, y);
}

#else

namespace nnacl::NNACL_TIER {
namespace {

// In a cropped build: by its own operator, or by the kernel of another.
constexpr bool IsNeeded(PrimType function) {
  if (function == PrimType_Neg) return kAnyEnabled<PrimType_Neg, PrimType_RotaryEmbedding>;
  const bool serves_softmax = function == PrimType_ExpFusion || function == PrimType_Log;
  return Enabled(function) || (serves_softmax && kAnyEnabled<PrimType_Softmax, PrimType_LogSoftmax>);
}

}  // namespace

void MapElementary(Function function, const Matrix& input, const Block& y) {
#define NNACL_MAP_IF(name, formula)                           \
  if constexpr (IsNeeded(PrimType_##name)) {                  \
    if (function == Function::k##name) NNACL_OF_ONE(formula); \
  }
  NNACL_EACH_UNARY_FUNCTION(NNACL_MAP_IF)
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_SIMD_FLUSHES_SUBNORMALS
