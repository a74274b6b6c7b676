// The operands of a layer on floats, and its bias, residual and activation.
#ifndef NNACL_DRIVERS_EPILOGUE_H_
#define NNACL_DRIVERS_EPILOGUE_H_

#include "nnacl/drivers/grid.h"

namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT {

enum LayerOperand { kLayerX, kLayerWeight, kLayerBias, kLayerResidual, kLayerSlope, kLayerY, kLayerOperands };

inline Panels WeightsOf(const Frame& frame, Index depth, Index first_column = 0) {
  return {frame.data(kLayerWeight), depth * kPanel, first_column};
}

struct LayerEpilogue {
  void Begin(const Frame& frame) const {
    for (const StridedCopy& copy : spread) copy.Run(frame, frame.data(kLayerResidual), frame.data(kLayerY));
  }

  // For the outputs from a pixel, counted through the whole batch, and from a channel on.
  Epilogue At(const Frame& frame, Index pixel, Index channel) const {
    const Matrix residual{frame.data(spread.empty() ? kLayerResidual : kLayerY), residual_channels};
    return Epilogue{frame.data(kLayerBias), residual, activation, frame.data(kLayerSlope), residual_channels}.From(
        pixel, channel);
  }

  Index residual_channels;
  Activation activation;
  // A residual that broadcasts is first spread over the output, by this one copy.
  std::span<const StridedCopy> spread;
};

}  // namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT

#endif  // NNACL_DRIVERS_EPILOGUE_H_
