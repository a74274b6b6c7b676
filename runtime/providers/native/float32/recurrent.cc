// LSTM, GRU and RNN. A task takes some of the sequences through all their steps.
#include "nnacl/ops/nn/recurrent.h"

#include "nnacl/ops/common/attributes.h"
#include "runtime/providers/native/native.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

using nnacl::CellKind;

class Recurrent final : public NativeKernel {
 public:
  Recurrent(const Step& step, const Target& target)
      : NativeKernel("recurrent", target, ProductsOf(step) / 2), call_(step.call()) {
    flops = 2 * ProductsOf(step);
    sequences_ = Partition(batch_, threads);
    Reserve(sequences_.largest() * gates_);
    state_ = Reserve(sequences_.largest() * size_);
    cells_ = Reserve(sequences_.largest() * size_);
    bias_ = Reserve(gates_);
    for (size_t i = 0; i < functions_.size(); ++i) functions_[i] = GateOf(call_, i);
    // Weights that do not fit in a cache are walked to and fro, so that each step starts with what the last has left.
    const int64_t weights = size_ * gates_ * kElementSize;
    strip_ = weights <= target.caches.l2 / 2
                 ? gates_
                 : RoundUp(CeilDiv(target.caches.l2 / 8, size_ * kElementSize), 4 * kPanelWidth);
  }

  nnacl::Status Run(const Workspace& workspace) override {
    NNACL_TRY(CheckLengths(call_));
    return ForEach(workspace, sequences_.parts(), [&](int64_t part, float* scratch) {
      Recur(workspace.pool, sequences_.begin(part), sequences_.end(part) - sequences_.begin(part), scratch);
    });
  }

 private:
  static double ProductsOf(const Step& step) {
    return static_cast<double>(step.inputs[0]->count()) * static_cast<double>(step.inputs[1]->dim(1));
  }

  int64_t LengthOf(int64_t sequence) const { return lengths_ ? lengths_->data<int32_t>()[sequence] : steps_; }

  void Start(size_t input, int64_t first, int64_t count, float* state) const {
    const float* given = ElementsOf(call_.optional_input(input));
    for (int64_t sequence = first; sequence < first + count; ++sequence, state += size_)
      given&& LengthOf(sequence) > 0 ? std::copy_n(given + sequence * size_, size_, state)
                                     : std::fill_n(state, size_, 0.0F);
  }

  // The gates from `left` up to `right` of so many states.
  void Project(const float* states, int64_t rows, int64_t left, int64_t right, const float* bias, bool backwards,
               float* gates) const {
    const int64_t strips = CeilDiv(right - left, strip_);
    for (int64_t i = 0; i < strips; ++i) {
      const int64_t column = left + (backwards ? strips - 1 - i : i) * strip_;
      Gemm(kernels_, {.c = {gates + column, gates_, rows, std::min(strip_, right - column)},
                      .depth = size_,
                      .a = states,
                      .a_stride = size_,
                      .b = WeightsOf(call_.input(1), column),
                      .epilogue = {.bias = bias ? bias + column : nullptr}});
    }
  }

  void StepCells(CellKind kind, int64_t step, int64_t first, int64_t count, float* scratch) const {
    for (int64_t i = 0; i < count; ++i) {
      const int64_t length = LengthOf(first + i),
                    row = (reverse_ && step < length ? length - 1 - step : step) * batch_ + first + i;
      float* y = call_.output().data<float>() + row * size_;
      if (step >= length) {
        std::fill_n(y, size_, 0.0F);
        continue;
      }
      kernels_.StepCell({.kind = kind,
                         .size = size_,
                         .functions = is_usual_ ? nullptr : functions_.data(),
                         .peepholes = ElementsOf(peepholes_),
                         .couples_gates = couples_gates_,
                         .cell_clip = cell_clip_,
                         .from_input = ElementsOf(call_.inputs[0]) + row * gates_,
                         .from_state = scratch + i * gates_,
                         .h = scratch + state_ + i * size_,
                         .c = scratch + cells_ + i * size_,
                         .y = y});
    }
  }

  void Recur(const ThreadPool& pool, int64_t first, int64_t count, float* scratch) const {
    float *states = scratch + state_, *cells = scratch + cells_, *bias = nullptr;
    Start(cell_.h0, first, count, states);
    Start(cell_.c0, first, count, cells);
    if (const Tensor* hidden_bias = call_.optional_input(cell_.recurrent_bias)) {
      bias = scratch + bias_;
      std::copy_n(ElementsOf(hidden_bias), size_, std::fill_n(bias, 2 * size_, 0.0F));
    }
    const bool resets_first = kind_ == CellKind::kGruAfterReset;
    // Sequences mostly come with the longest first, and those that have ended at the back are left out.
    for (int64_t step = 0, active = count; step < steps_ && !pool.Stopped(count * gates_ * size_); ++step) {
      while (active > 0 && LengthOf(first + active - 1) <= step) --active;
      if (active > 0) Project(states, active, 0, resets_first ? 2 * size_ : gates_, bias, step % 2 != 0, scratch);
      if (active > 0 && resets_first) {
        StepCells(CellKind::kGruReset, step, first, active, scratch);
        Project(cells, active, 2 * size_, gates_, bias, false, scratch);
      }
      StepCells(kind_, step, first, count, scratch);
    }
    if (Tensor* h = call_.optional_output(1)) std::copy_n(states, count * size_, h->data<float>() + first * size_);
    if (Tensor* c = call_.optional_output(2)) std::copy_n(cells, count * size_, c->data<float>() + first * size_);
  }

  const nnacl::Call call_;
  const nnacl::Cell cell_ = CellOf(call_);
  const Tensor *lengths_ = call_.optional_input(cell_.lengths), *peepholes_ = call_.optional_input(cell_.peepholes);
  const CellKind kind_ = call_.type() == PrimType_LSTM          ? CellKind::kLstm
                         : call_.type() == PrimType_RNN         ? CellKind::kRnn
                         : call_.Get(nnacl::kLinearBeforeReset) ? CellKind::kGru
                                                                : CellKind::kGruAfterReset;
  const bool reverse_ = call_.Get(nnacl::kReverse), couples_gates_ = call_.Get(nnacl::kCoupledGates);
  const float cell_clip_ = call_.Get(nnacl::kCellClip);
  const bool is_usual_ = (kind_ == CellKind::kLstm || kind_ == CellKind::kGru) && !peepholes_ && !couples_gates_ &&
                         !call_.Has(nnacl::kGateFunctions) && !call_.Has(nnacl::kGateClip);
  const int64_t steps_ = call_.input(0).dim(0), batch_ = call_.input(0).dim(1), gates_ = call_.input(0).dim(2),
                size_ = call_.input(1).dim(1);
  std::array<nnacl::Gate, 3> functions_;
  Partition sequences_;
  // The columns of one product.
  int64_t strip_;
  // Places in scratch memory, after the projected state.
  int64_t state_, cells_, bias_;
};

LINNET_KERNEL(LSTM, DataType_Float32, Format_Panels, BindAlways<Recurrent>);
LINNET_KERNEL(GRU, DataType_Float32, Format_Panels, BindAlways<Recurrent>);
LINNET_KERNEL(RNN, DataType_Float32, Format_Panels, BindAlways<Recurrent>);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
