// What this build keeps. Every registration, typed kernel and microkernel is behind one of these tests, because
// constructors and tables of pointers defeat the linker's removal of dead code.
#ifndef NNACL_CORE_CROP_H_
#define NNACL_CORE_CROP_H_

#include "nnacl/enums.h"
#include "nnacl/kept.h"

namespace nnacl {

// Parts of kernels. The first is the activations other than a clamp. Without any of the others, a model only runs
// more slowly. kHalves is float16 arithmetic, and kReductions those other than sums and means. Users write these names
// in their lists.
enum class Variant {
  kActivations,
  kWinograd,
  kWinogradLine,
  kDepthwise3,
  kDepthwise5,
  kDepthwise7,
  kGrouped,
  kHalves,
  kReductions
};

inline constexpr bool kHasTraining = NNACL_TRAINING != 0;

#ifdef NNACL_KEPT_OPERATORS
inline constexpr bool kIsCropped = true;

template <typename... Kept>
constexpr bool IsAmong(int value, Kept... kept) {
  return ((value == static_cast<int>(kept)) || ...);
}
constexpr bool Enabled(Variant variant) { return IsAmong(static_cast<int>(variant), -1 NNACL_KEPT_KERNELS); }
// A schedule copies views with Transpose, and converts to float16 with Cast.
constexpr bool Enabled(PrimType type) {
  return IsAmong(type, PrimType_Transpose NNACL_KEPT_OPERATORS) || (type == PrimType_Cast && Enabled(Variant::kHalves));
}
constexpr bool Enabled(DataType dtype) { return IsAmong(dtype, DataType_Undefined NNACL_KEPT_DTYPES); }
#else
inline constexpr bool kIsCropped = false;

template <typename Part>
constexpr bool Enabled(Part /*part*/) {
  return true;
}
#endif

template <auto... kParts>
inline constexpr bool kAnyEnabled = (Enabled(kParts) || ...);

}  // namespace nnacl

#endif  // NNACL_CORE_CROP_H_
