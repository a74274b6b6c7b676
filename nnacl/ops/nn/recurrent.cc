#include "nnacl/ops/nn/recurrent.h"

#include <cmath>

#include "nnacl/core/operator.h"
#include "nnacl/ops/nn/linear.h"

namespace nnacl {
namespace {

Status CheckShape(const Call& call, size_t input, const Shape& shape) {
  const Tensor* tensor = call.optional_input(input);
  if (!tensor || shape == ShapeOf(*tensor)) return NNACL_OK;
  return call.Fail("{} has shape {}, not {}", FindOperator(call.type())->input(input).name, *tensor, shape);
}

Status InferRecurrent(const Call& call) {
  const Cell cell = CellOf(call);
  const Tensor &gates = call.input(0), &r = call.input(1);
  if (gates.rank() != 3 || r.rank() != 2) return call.Fail("gates {} and weights {} need 3 and 2 axes", gates, r);
  const int64_t steps = gates.dim(0), batch = gates.dim(1), size = r.dim(1);
  NNACL_TRY(CheckShape(call, 0, {steps, batch, cell.gates * size}));
  NNACL_TRY(CheckShape(call, 1, {cell.gates * size, size}));
  NNACL_TRY(CheckShape(call, cell.h0, {batch, size}));
  NNACL_TRY(CheckShape(call, cell.c0, {batch, size}));
  NNACL_TRY(CheckShape(call, cell.lengths, {batch}));
  NNACL_TRY(CheckShape(call, cell.peepholes, {3 * size}));
  NNACL_TRY(CheckShape(call, cell.recurrent_bias, {size}));
  const Dims functions = call.Get(kGateFunctions);
  const auto known = [](int64_t code) { return code >= 0 && code <= static_cast<int64_t>(GateFunction::kSoftplus); };
  if ((!functions.empty() && functions.size() != cell.functions) || !std::ranges::all_of(functions, known) ||
      call.Get(kGateParameters).size() != 2 * functions.size()) {
    return call.Fail("it needs {} known functions with two parameters each, not {}", cell.functions, functions);
  }
  NNACL_TRY(call.SetShape({steps, batch, size}));
  NNACL_TRY(call.SetShape({batch, size}, 1));
  NNACL_TRY(call.SetShape({batch, size}, 2));
  return call.ReserveScratch({cell.gates + 2, size, sizeof(double)});
}

struct ExactGate : Gate {
  double operator()(double x) const { return Unclipped(std::min<double>(std::max<double>(x, -clip), clip)); }

  double Unclipped(double x) const {
    using Kind = ActivationKind;
    switch (function) {
      case GateFunction::kSigmoid:
        return Activate({Kind::kSigmoid}, x);
      case GateFunction::kTanh:
        return std::tanh(x);
      case GateFunction::kRelu:
        return std::max(x, 0.0);
      case GateFunction::kAffine:
        return alpha * x + beta;
      case GateFunction::kLeakyRelu:
        return Activate({Kind::kLeakyRelu, alpha}, x);
      case GateFunction::kThresholdedRelu:
        return x > alpha ? x : 0;
      case GateFunction::kScaledTanh:
        return alpha * std::tanh(beta * x);
      case GateFunction::kHardSigmoid:
        return Activate({Kind::kHardSigmoid, alpha, beta}, x);
      case GateFunction::kElu:
        return Activate({Kind::kElu, alpha, 1}, x);
      case GateFunction::kSoftsign:
        return x / (1 + std::abs(x));
      case GateFunction::kSoftplus:
        return Activate({Kind::kSoftplus}, x);
    }
    return x;
  }
};

// Runs one sequence of the batch at a time.
template <typename T>
class Recurrence {
 public:
  explicit Recurrence(const Call& call) : call_(call) {}

  void Run(int64_t sequence, int64_t length) {
    const Tensor& gates = call_.input(0);
    const int64_t steps = gates.dim(0), batch = gates.dim(1);
    const bool reverse = call_.Get(kReverse), blank = length == 0 && call_.optional_input(cell_.lengths);
    for (int64_t i = 0; i < size_; ++i) {
      h_[i] = blank ? 0 : Optional(cell_.h0, sequence * size_ + i);
      c_[i] = blank ? 0 : Optional(cell_.c0, sequence * size_ + i);
    }
    for (int64_t step = 0; step < steps && !call_.Stopped(call_.input(1).count()); ++step) {
      const int64_t row = (reverse && step < length ? length - 1 - step : step) * batch + sequence;
      T* y = call_.output().data<T>() + row * size_;
      if (step < length) {
        std::copy_n(gates.data<T>() + row * gates.dim(2), gates.dim(2), sums_);
        Step();
        std::copy_n(h_, size_, y);
      } else {
        std::fill_n(y, size_, 0);
      }
    }
    if (Tensor* h = call_.optional_output(1)) std::copy_n(h_, size_, h->data<T>() + sequence * size_);
    if (Tensor* c = call_.optional_output(2)) std::copy_n(c_, size_, c->data<T>() + sequence * size_);
  }

 private:
  T Optional(size_t input, int64_t index) const {
    const Tensor* tensor = call_.optional_input(input);
    return tensor ? tensor->data<T>()[index] : 0;
  }

  void AddRecurrent(const T* state, int64_t first_gate, int64_t gates) {
    AddProducts(state, call_.input(1), {first_gate * size_, gates * size_}, {0, size_}, sums_);
  }

  void Step() {
    if (call_.type() == PrimType_LSTM) return StepLstm();
    if (call_.type() == PrimType_GRU) return StepGru();
    AddRecurrent(h_, 0, 1);
    for (int64_t i = 0; i < size_; ++i) h_[i] = static_cast<T>(f_(sums_[i]));
  }

  void StepLstm() {
    AddRecurrent(h_, 0, 4);
    const bool coupled = call_.Get(kCoupledGates), peeps = call_.optional_input(cell_.peepholes);
    const double bound = call_.Get(kCellClip);
    for (int64_t i = 0; i < size_; ++i) {
      const auto gate = [&](int64_t which) {
        const int64_t at = which * size_ + i;
        return f_(sums_[at] + (peeps ? double{Optional(cell_.peepholes, at)} * c_[i] : 0));
      };
      const double input = gate(0), forget = coupled ? 1 - input : gate(2);
      c_[i] = static_cast<T>(std::min(std::max(forget * c_[i] + input * g_(sums_[3 * size_ + i]), -bound), bound));
      h_[i] = static_cast<T>(gate(1) * output_function_.Unclipped(c_[i]));
    }
  }

  void StepGru() {
    AddRecurrent(h_, 0, 2);
    const bool linear_first = call_.Get(kLinearBeforeReset);
    const double* reset = sums_ + size_;
    double* hidden = sums_ + 2 * size_;
    // A GRU has no cell, so c_ is free: it holds the input's share of the hidden gate, or the state after the reset.
    for (int64_t i = 0; i < size_; ++i) {
      c_[i] = static_cast<T>(linear_first ? hidden[i] : f_(reset[i]) * h_[i]);
      hidden[i] = (linear_first ? 0 : hidden[i]) + Optional(cell_.recurrent_bias, i);
    }
    AddRecurrent(linear_first ? h_ : c_, 2, 1);
    for (int64_t i = 0; i < size_; ++i) {
      const double update = f_(sums_[i]), candidate = g_(linear_first ? c_[i] + f_(reset[i]) * hidden[i] : hidden[i]);
      h_[i] = static_cast<T>((1 - update) * candidate + update * h_[i]);
    }
  }

  const Call& call_;
  const Cell cell_ = CellOf(call_);
  const int64_t size_ = call_.input(1).dim(1);
  const ExactGate f_{GateOf(call_, 0)}, g_{GateOf(call_, 1)}, output_function_{GateOf(call_, 2)};
  double* const sums_ = call_.scratch<double>();
  T* const h_ = reinterpret_cast<T*>(sums_ + cell_.gates * size_);
  T* const c_ = h_ + size_;
};

Status Recur(const Call& call) {
  NNACL_TRY(CheckLengths(call));
  const Tensor &gates = call.input(0), *lengths = call.optional_input(CellOf(call).lengths);
  return WithType<kFloats>(gates.dtype(), [&]<typename T>(T) {
    Recurrence<T> recurrence(call);
    for (int64_t sequence = 0; sequence < gates.dim(1); ++sequence)
      recurrence.Run(sequence, lengths ? IndexAt(*lengths, sequence) : gates.dim(0));
    return NNACL_OK;
  });
}

// With the usual functions, later states are no larger than the first, or than 1.
constexpr Operand kFirstState{"h0", kOptional | kMultiplicand};
constexpr Operand kLengths{"lengths", kOptional, DataType_Int32};

NNACL_OPERATOR(RNN, InferRecurrent, Recur,
               .summary = "Runs a simple recurrent layer over gates [T, B, H], with recurrent weights r [H, H].",
               .types = kFloats, .inputs = {{"gates"}, {"r", kPanels | kMultiplier}, kFirstState, kLengths},
               .outputs = {{"y"}, {"h", kOptional}},
               .attributes = {kReverse, kGateFunctions, kGateParameters, kGateClip});

NNACL_OPERATOR(
    GRU, InferRecurrent, Recur,
    .summary = "Runs gated recurrent units over gates [T, B, 3H], with recurrent weights r [3H, H].", .types = kFloats,
    .inputs = {{"gates"}, {"r", kPanels | kMultiplier}, {"recurrent_bias", kOptional}, kFirstState, kLengths},
    .outputs = {{"y"}, {"h", kOptional}},
    .attributes = {kReverse, kGateFunctions, kGateParameters, kGateClip, kLinearBeforeReset});

NNACL_OPERATOR(LSTM, InferRecurrent, Recur,
               .summary = "Runs a long short-term memory over gates [T, B, 4H], with recurrent weights r [4H, H].",
               .types = kFloats,
               .inputs = {{"gates"},
                          {"r", kPanels | kMultiplier},
                          kFirstState,
                          {"c0", kOptional},
                          kLengths,
                          {"peepholes", kOptional}},
               .outputs = {{"y"}, {"h", kOptional}, {"c", kOptional}},
               .attributes = {kReverse, kGateFunctions, kGateParameters, kGateClip, kCoupledGates, kCellClip});

}  // namespace

Cell CellOf(const Call& call) {
  if (call.type() == PrimType_LSTM) return {.gates = 4, .functions = 3, .h0 = 2, .lengths = 4, .c0 = 3, .peepholes = 5};
  if (call.type() == PrimType_GRU) return {.gates = 3, .functions = 2, .h0 = 3, .lengths = 4, .recurrent_bias = 2};
  return {.gates = 1, .functions = 1, .h0 = 2, .lengths = 3};
}

Gate GateOf(const Call& call, size_t index) {
  const Dims functions = call.Get(kGateFunctions);
  const auto parameters = call.Get(kGateParameters);
  const float clip = call.Get(kGateClip);
  if (index < functions.size()) {
    return {static_cast<GateFunction>(functions[index]), clip, parameters[2 * index], parameters[2 * index + 1]};
  }
  return {index == 0 && call.type() != PrimType_RNN ? GateFunction::kSigmoid : GateFunction::kTanh, clip};
}

Status CheckLengths(const Call& call) {
  const Tensor* lengths = call.optional_input(CellOf(call).lengths);
  for (int64_t sequence = 0; lengths && sequence < lengths->count(); ++sequence) {
    if (const int64_t length = IndexAt(*lengths, sequence); length < 0 || length > call.input(0).dim(0))
      return call.Fail("sequence {} has length {}, but there are {} steps", sequence, length, call.input(0).dim(0));
  }
  return NNACL_OK;
}

}  // namespace nnacl
