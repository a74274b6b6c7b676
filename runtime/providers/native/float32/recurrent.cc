// Plans LSTM, GRU and RNN.
#include "nnacl/drivers/recurrent.h"

#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/nn/recurrent.h"
#include "runtime/providers/native/driven.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

using nnacl::CellKind;

class Recurrent final : public Driven<drivers::Recurrent> {
 public:
  Recurrent(const Step& step, const Target& target)
      : Driven("recurrent", target, ProductsOf(step) / 2), call_(step.call()) {
    flops = 2 * ProductsOf(step);
    const nnacl::Cell cell = CellOf(call_);
    for (const size_t input :
         {size_t{0}, size_t{1}, cell.recurrent_bias, cell.h0, cell.c0, cell.lengths, cell.peepholes})
      AddOperands({call_.optional_input(input)});
    AddOperands({&call_.output(), call_.optional_output(1), call_.optional_output(2)});
    const Tensor& x = call_.input(0);
    const int64_t gates = x.dim(2), size = call_.input(1).dim(1);
    const Partition sequences(x.dim(1), threads);
    // Weights that do not fit in a cache are walked to and fro, so that each step starts with what the last has left.
    const bool weights_fit = size * gates * kElementSize <= target.caches.l2 / 2;
    Reserve(sequences.largest() * gates);
    driver = {
        .kind = call_.type() == PrimType_LSTM          ? CellKind::kLstm
                : call_.type() == PrimType_RNN         ? CellKind::kRnn
                : call_.Get(nnacl::kLinearBeforeReset) ? CellKind::kGru
                                                       : CellKind::kGruAfterReset,
        .steps = x.dim(0),
        .gates = gates,
        .size = size,
        .sequences = sequences,
        .reverse = call_.Get(nnacl::kReverse),
        .couples_gates = call_.Get(nnacl::kCoupledGates),
        .cell_clip = call_.Get(nnacl::kCellClip),
        .strip = weights_fit ? gates : RoundUp(CeilDiv(target.caches.l2 / 8, size * kElementSize), 4 * kPanelWidth),
        .h_place = Reserve(sequences.largest() * size),
        .c_place = Reserve(sequences.largest() * size),
        .bias_place = Reserve(gates)};
    const bool is_usual = (driver.kind == CellKind::kLstm || driver.kind == CellKind::kGru) &&
                          !call_.optional_input(cell.peepholes) && !driver.couples_gates &&
                          !call_.Has(nnacl::kGateFunctions) && !call_.Has(nnacl::kGateClip);
    if (!is_usual) driver.functions = Keep(std::array{GateOf(call_, 0), GateOf(call_, 1), GateOf(call_, 2)});
  }

  // That check has the message for the driver's one failure.
  nnacl::Status Run(const Workspace& workspace) override {
    return Driven::Run(workspace) == NNACL_OK ? NNACL_OK : CheckLengths(call_);
  }

 private:
  static double ProductsOf(const Step& step) {
    return static_cast<double>(step.inputs[0]->count()) * static_cast<double>(step.inputs[1]->dim(1));
  }

  const nnacl::Call call_;
};

LINNET_KERNEL(LSTM, DataType_Float32, Format_Panels, BindAlways<Recurrent>);
LINNET_KERNEL(GRU, DataType_Float32, Format_Panels, BindAlways<Recurrent>);
LINNET_KERNEL(RNN, DataType_Float32, Format_Panels, BindAlways<Recurrent>);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
