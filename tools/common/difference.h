// How far a result is from a reference.
#ifndef TOOLS_COMMON_DIFFERENCE_H_
#define TOOLS_COMMON_DIFFERENCE_H_

#include "linnet/linnet.hpp"

namespace linnet::tools {

struct Difference {
  // The L2 norm of the difference over that of the reference. It is infinite if the shapes differ.
  double error;
  double cosine;
};

Difference MeasureDifference(const TensorView& reference, const TensorView& other);

// Why a session that was asked to compute in float16 does not. `could` is whether it did before its first run.
const char* WhyNotFloat16(bool could);

}  // namespace linnet::tools

#endif  // TOOLS_COMMON_DIFFERENCE_H_
