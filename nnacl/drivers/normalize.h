// Layer and RMS normalisation.
#ifndef NNACL_DRIVERS_NORMALIZE_H_
#define NNACL_DRIVERS_NORMALIZE_H_

#include "nnacl/drivers/frame.h"

namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT {

struct Normalize {
  enum Operand { kX, kScale, kBias, kY };

  void Run(const Frame& frame) const {
    frame.ForRanges(rows, [&](Index begin, Index end, Element* /*scratch*/) {
      frame.kernels.Normalize({frame.data(kX) + begin * length, length},
                              {frame.data(kY) + begin * length, length, end - begin, length}, frame.data(kScale),
                              frame.data(kBias), epsilon, centers);
    });
  }

  Index rows, length;
  float epsilon;
  bool centers;
};

}  // namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT

#endif  // NNACL_DRIVERS_NORMALIZE_H_
