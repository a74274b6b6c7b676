// The calls of microkernels that most drivers on floats make.
#ifndef NNACL_DRIVERS_FLOATS_H_
#define NNACL_DRIVERS_FLOATS_H_

#include "nnacl/drivers/frame.h"

namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT {

inline void Gemm(const Microkernels& with, const GemmArgs& gemm) {
#ifdef NNACL_STANDALONE
  with.kernels.Gemm(gemm);
#else
  with.gemm(with.kernels, gemm);
#endif
}

inline void Fill(const Microkernels& with, Element value, const Block& y) { with.kernels.Copy({&value, 0, 0}, y); }

inline void ActivateInPlace(const Microkernels& with, const Activation& activation, const Block& y) {
  if (activation.kind != ActivationKind::kNone) with.kernels.Activate(activation, {y.data, y.row_stride}, y);
}

}  // namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT

#endif  // NNACL_DRIVERS_FLOATS_H_
