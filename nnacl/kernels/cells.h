// What the microkernel of recurrent cells is given.
#ifndef NNACL_KERNELS_CELLS_H_
#define NNACL_KERNELS_CELLS_H_

#include <cstdint>

namespace nnacl {

// These numbers are stored in files.
enum class GateFunction {
  kSigmoid,
  kTanh,
  kRelu,
  kAffine,           // alpha * x + beta
  kLeakyRelu,        // x < 0 ? alpha * x : x
  kThresholdedRelu,  // x > alpha ? x : 0
  kScaledTanh,       // alpha * tanh(beta * x)
  kHardSigmoid,      // clamp(alpha * x + beta, 0, 1)
  kElu,              // x < 0 ? alpha * expm1(x) : x
  kSoftsign,
  kSoftplus,
};

struct Gate {
  GateFunction function;
  // Bounds what goes into the function.
  float clip;
  float alpha = 0, beta = 0;
};

// A GRU whose reset gate comes before its recurrent weights takes two steps: kGruReset makes the state that those
// multiply, and kGruAfterReset the next one.
enum class CellKind : uint8_t { kRnn, kLstm, kGru, kGruReset, kGruAfterReset };

// One step of some neighbouring sequences. Gates are in ONNX's order.
struct CellStep {
  CellKind kind;
  // Each sequence has `size` units, and `gates` projections.
  int64_t sequences, size, gates;
  // ONNX's f, g and h; null for the usual ones of an LSTM or a kGru, without peepholes or coupling.
  const Gate* functions;
  const float* peepholes;
  bool couples_gates;
  float cell_clip;
  // The projected input, and the projected state before this step.
  const float *from_input, *from_state;
  // The state, which is updated in place, and the output.
  float *h, *c, *y;
};

}  // namespace nnacl

#endif  // NNACL_KERNELS_CELLS_H_
