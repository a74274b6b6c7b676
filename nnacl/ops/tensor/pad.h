// The attribute of PadFusion.
#ifndef NNACL_OPS_TENSOR_PAD_H_
#define NNACL_OPS_TENSOR_PAD_H_

#include <algorithm>

#include "nnacl/core/attribute.h"

namespace nnacl {

enum class PadFill { kConstant, kReflect, kEdge, kWrap, kSymmetric };

// What the new elements hold, by NumPy's names. Negative pads crop first, so a fill sees only what is kept.
inline constexpr Choice<PadFill> kPadFill{"fill", "constant reflect edge wrap symmetric"};

// The element of an axis of `size` that stands at `index`, which lies outside it.
int64_t MirroredIndex(PadFill fill, int64_t index, int64_t size);

// The part of an axis of the result that comes from the input.
struct Kept {
  int64_t begin, end;
};

inline Kept KeptOf(int64_t input, int64_t output, int64_t pad_begin) {
  return {std::clamp<int64_t>(pad_begin, 0, output), std::clamp<int64_t>(pad_begin + input, 0, output)};
}

}  // namespace nnacl

#endif  // NNACL_OPS_TENSOR_PAD_H_
