// How far a result is from the reference, beyond what rounding explains.
#ifndef CONVERTER_CHECK_COMPARE_H_
#define CONVERTER_CHECK_COMPARE_H_

#include "converter/ir/invocation.h"

namespace linnet::converter {

// What the reference kernels gave for one tensor, or for the tensors of a list.
struct Expectation {
  // The largest relative L2 error of a tensor. It is infinite where types or shapes differ, or an element that is no
  // float, or where a finite element has become infinite or NaN.
  double ErrorOf(const Arrays& results) const;

  Arrays plain;
  // The same, from slightly perturbed operands. An element may be off by a few times as much as it moves among these,
  // which excuses cancellation, and a flipped rounding or comparison. They have the shapes of the plain ones.
  std::vector<Arrays> perturbed;
};

bool SameShapes(const Arrays& a, const Arrays& b);

}  // namespace linnet::converter

#endif  // CONVERTER_CHECK_COMPARE_H_
