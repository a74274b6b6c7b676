// Softmax and its logarithm, along the rows of a matrix.
#ifndef NNACL_DRIVERS_SOFTMAX_H_
#define NNACL_DRIVERS_SOFTMAX_H_

#include "nnacl/drivers/frame.h"

namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT {

struct Softmax {
  enum Operand { kX, kY };

  void Run(const Frame& frame) const {
    frame.ForRanges(rows, [&](Index begin, Index end, Element* /*scratch*/) {
      frame.kernels.Softmax({frame.data(kX) + begin * length, length},
                            {frame.data(kY) + begin * length, length, end - begin, length}, logarithm);
    });
  }

  Index rows, length;
  bool logarithm;
};

}  // namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT

#endif  // NNACL_DRIVERS_SOFTMAX_H_
