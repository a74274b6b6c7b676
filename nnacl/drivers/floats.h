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

#ifndef NNACL_STANDALONE
// The same product, by the paired GEMM. `scratch` has the PairedScratchSize of a pass.
inline void GemmInPairs(const Microkernels& with, const GemmArgs& gemm, Element* scratch) {
  const int64_t pass_depth = PairedPassDepth(gemm.depth);
  for (int64_t top = 0; top < gemm.depth; top += pass_depth) {
    GemmArgs pass = gemm;
    pass.depth = std::min(pass_depth, gemm.depth - top);
    if (gemm.depth_offsets) {
      pass.depth_offsets += top;
    } else {
      pass.a += top;
    }
    pass.b.data += top * gemm.b.row_stride;
    pass.epilogue = gemm.epilogue.OfPass(top == 0, top + pass.depth == gemm.depth, {gemm.c.data, gemm.c.row_stride});
    with.kernels.PackPairedRows(pass, scratch);
    with.kernels.PairedGemm(pass, scratch);
  }
}
#endif

inline void Fill(const Microkernels& with, Element value, const Block& y) { with.kernels.Copy({&value, 0, 0}, y); }

inline void ActivateInPlace(const Microkernels& with, const Activation& activation, const Block& y) {
  if (activation.kind != ActivationKind::kNone) with.kernels.Activate(activation, {y.data, y.row_stride}, y);
}

}  // namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT

#endif  // NNACL_DRIVERS_FLOATS_H_
