// The gradients that all norms have in common.
#ifndef CONVERTER_TRAINING_NORMS_H_
#define CONVERTER_TRAINING_NORMS_H_

#include "converter/ir/value.h"

namespace linnet::converter {

struct Norm {
  // Those that the statistics are taken over, and those that the scale and the offset do not vary along.
  Integers axes, shared;
  float epsilon;
  bool centres = true;
  // These keep their axes, and are computed if they are left out.
  Value mean, variance;
  // Whether they were stored, and so do not depend on x.
  bool is_fixed = false;
};

// Of x, of the scale, which may be left out, and of the offset. The last two lack the shared axes.
Values NormGradients(const Norm& norm, const Value& dy, const Value& x, const Value& scale);

}  // namespace linnet::converter

#endif  // CONVERTER_TRAINING_NORMS_H_
