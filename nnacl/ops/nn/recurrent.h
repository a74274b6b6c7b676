// The attributes of RNN, GRU and LSTM. A node runs in one direction, over gates that already hold the projected input
// and the biases. The gates are in ONNX's order: input, output, forget, cell for LSTM, and update, reset, hidden for
// GRU. Past a sequence's length its outputs are zero, and so are the last states of a sequence of length 0.
#ifndef NNACL_OPS_NN_RECURRENT_H_
#define NNACL_OPS_NN_RECURRENT_H_

#include <limits>

#include "nnacl/core/call.h"
#include "nnacl/kernels/cells.h"
#include "nnacl/ops/common/attributes.h"

namespace nnacl {

// ONNX's f, g and h, as far as the cell has them. Empty means the usual ones: sigmoid for gates, and tanh for the rest.
inline constexpr Ints kGateFunctions{"functions"};
// Alpha and beta of each of those functions.
inline constexpr Floats kGateParameters{"parameters"};
// Bounds what goes into a gate's function.
inline constexpr Float kGateClip{"clip", std::numeric_limits<float>::infinity()};
// LSTM: bounds the cell state after each step.
inline constexpr Float kCellClip{"cell_clip", std::numeric_limits<float>::infinity()};
// LSTM: the forget gate is 1 minus the input gate.
inline constexpr Flag kCoupledGates{"coupled_gates", false};
// GRU: the reset gate multiplies (r h + recurrent_bias). Without this it multiplies h, and that bias is added after r.
inline constexpr Flag kLinearBeforeReset{"linear_before_reset", false};

// What tells the three cells apart, and where their inputs are. One that a cell lacks is past the end.
struct Cell {
  int64_t gates;
  size_t functions, h0, lengths, c0 = 9, peepholes = 9, recurrent_bias = 9;
};

Cell CellOf(const Call& call);
// ONNX's f, g or h.
Gate GateOf(const Call& call, size_t index);
// In a kernel.
Status CheckLengths(const Call& call);

}  // namespace nnacl

#endif  // NNACL_OPS_NN_RECURRENT_H_
