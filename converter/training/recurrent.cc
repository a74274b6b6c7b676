// The gradients of RNN, GRU and LSTM. Since y holds every state that was multiplied, all steps' products are computed
// again at once. A loop then goes back through the steps, and differentiates the formula of one.
#include "nnacl/ops/nn/recurrent.h"

#include <algorithm>
#include <cmath>

#include "converter/ir/builder.h"
#include "converter/ir/failure.h"
#include "converter/ir/formulas.h"
#include "converter/ir/gradient_shapes.h"
#include "converter/ir/lowering.h"
#include "converter/ir/operands.h"
#include "converter/ir/shorthand.h"
#include "converter/training/backward.h"
#include "converter/training/products.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/training/training.h"

namespace linnet::converter {
namespace {

using nnacl::GateFunction;

Value Applied(GateFunction function, float alpha, float beta, const Value& x) {
  using Kind = nnacl::ActivationKind;
  // clang-format off
  switch (function) {
    case GateFunction::kSigmoid:         return Activate(x, {Kind::kSigmoid});
    case GateFunction::kTanh:            return Activate(x, {Kind::kTanh});
    case GateFunction::kRelu:            return Activate(x, {Kind::kClamp, 0, INFINITY});
    case GateFunction::kAffine:          return x * alpha + beta;
    case GateFunction::kLeakyRelu:       return Activate(x, {Kind::kLeakyRelu, alpha});
    case GateFunction::kThresholdedRelu: return Select(Greater(x, alpha), x, 0);
    case GateFunction::kScaledTanh:      return Activate(x * beta, {Kind::kTanh}) * alpha;
    case GateFunction::kHardSigmoid:     return Activate(x, {Kind::kHardSigmoid, alpha, beta});
    case GateFunction::kElu:             return Activate(x, {Kind::kElu, alpha, 1});
    case GateFunction::kSoftsign:        return x / (Abs(x) + 1);
    case GateFunction::kSoftplus:        return Activate(x, {Kind::kSoftplus});
  }
  // clang-format on
  Fail("it has an unknown function");
}

// One step. The states are h, and for LSTM c.
class Cell {
 public:
  // Multiplies a state by the rows of r that belong to some gates. A step asks for all rows, in order.
  using Multiply = std::function<Value(const Value& state, int64_t first_gate, int64_t gates)>;

  Cell(PrimType type, const Attributes& attributes, int64_t size) : type_(type), attributes_(attributes), size_(size) {}

  // `extra` is the peepholes or the recurrent bias, if any.
  Values Step(const Value& gates, const Values& states, const Value& extra, const Multiply& multiply) const {
    if (type_ == PrimType_LSTM)
      return Lstm(Gates(gates + multiply(states[0], 0, 4), 4), states[1], extra ? Gates(extra, 3) : Values());
    if (type_ == PrimType_GRU) return {Gru(Gates(gates, 3), states[0], extra, multiply)};
    return {Gate(0, gates + multiply(states[0], 0, 1))};
  }

 private:
  Values Gates(const Value& x, size_t count) const { return Split(x, Integers(count, size_), -1); }

  Value Function(size_t index, const Value& x) const {
    const auto functions = attributes_.Get(nnacl::kGateFunctions);
    const auto parameters = attributes_.Get(nnacl::kGateParameters);
    if (functions.empty())
      return Applied(index == 0 && type_ != PrimType_RNN ? GateFunction::kSigmoid : GateFunction::kTanh, 0, 0, x);
    if (index >= functions.size() || parameters.size() != 2 * functions.size())
      Fail("it lacks functions or their parameters");
    return Applied(static_cast<GateFunction>(functions[index]), parameters[2 * index], parameters[2 * index + 1], x);
  }

  Value Clipped(const Value& x, const nnacl::Float& bound) const {
    const float clip = attributes_.Get(bound);
    return std::isinf(clip) ? x : Activate(x, {nnacl::ActivationKind::kClamp, -clip, clip});
  }

  Value Gate(size_t index, const Value& x) const { return Function(index, Clipped(x, nnacl::kGateClip)); }

  Values Lstm(const Values& sums, const Value& c, const Values& peepholes) const {
    const auto gate = [&](size_t which, const Value& seen) {
      return Gate(0, peepholes.empty() ? sums[which] : sums[which] + peepholes[which] * seen);
    };
    const Value input = gate(0, c), forget = attributes_.Get(nnacl::kCoupledGates) ? 1 - input : gate(2, c);
    const Value next = Clipped(forget * c + input * Gate(1, sums[3]), nnacl::kCellClip);
    return {gate(1, next) * Function(2, next), next};
  }

  Value Gru(const Values& gates, const Value& h, const Value& bias, const Multiply& multiply) const {
    const Values products = Gates(multiply(h, 0, 2), 2);
    const Value update = Gate(0, gates[0] + products[0]), reset = Gate(0, gates[1] + products[1]);
    const bool linear_first = attributes_.Get(nnacl::kLinearBeforeReset);
    Value hidden = multiply(linear_first ? h : reset * h, 2, 1);
    if (bias) hidden = hidden + bias;
    return (1 - update) * Gate(1, gates[2] + (linear_first ? reset * hidden : hidden)) + update * h;
  }

  PrimType type_;
  const Attributes& attributes_;
  int64_t size_;
};

// What differentiation needs of a recurrent node. All but the first four may be left out.
struct Recurrence {
  PrimType type;
  Value gates, r, y, dy, extra, lengths;
  // The first states, and the gradients of the last.
  Values first, dlast;
};

struct RecurrentGradients {
  Value gates, r, extra;
  Values first;
};

// It sees the steps in the order in which they ran.
class Unroller {
 public:
  Unroller(const Recurrence& given, const Attributes& attributes)
      : given_(given),
        is_reverse_(attributes.Get(nnacl::kReverse)),
        size_(given.r.dim(1).value()),
        cell_(given.type, attributes, size_) {
    for (const Value& state : given.first) first_.push_back(AsState(state));
    if (given.lengths) is_running_ = Unsqueeze(Less(Unsqueeze(InOrder(IndicesAlong(gates_, 0)), {1}), Lengths()), {2});
    RecallProducts();
    if (first_.size() > 1) RecallCells();
  }

  RecurrentGradients Gradients() const {
    Values carried;
    for (const Value& gradient : given_.dlast) {
      // The last states of an empty sequence are zeros, not its first ones.
      carried.push_back(given_.lengths ? Select(Unsqueeze(Greater(Lengths(), 0), {1}), AsState(gradient), 0)
                                       : AsState(gradient));
    }
    if (given_.extra) carried.push_back(ZerosLike(given_.extra));
    const Value dy = given_.dy ? InOrder(ReshapeExactly(given_.dy, ShapeOf(y_))) : Value();
    const Values results = Loop(steps_, {}, carried, [&](const Values& in) {
      Values out = StepBack(steps_ - 1 - in[0], {in.begin() + 2, in.end()}, dy);
      out.insert(out.begin(), in[1]);
      return out;
    });
    const auto stacked = [&](size_t index, const Value& like) {
      return Reversed(ShapeLike(results[carried.size() + index], like));
    };
    Values dr;
    for (size_t i = 0; i < products_.size(); ++i)
      dr.push_back(WeightGradient(stacked(1 + i, products_[i]), factors_[i]));
    return {InOrder(stacked(0, gates_)), Concat(dr, 0), given_.extra ? results[first_.size()] : Value(),
            Values(results.begin(), results.begin() + std::ssize(first_))};
  }

 private:
  Value InOrder(const Value& steps) const { return is_reverse_ ? Reversed(steps) : steps; }
  Value Lengths() const { return ReshapeExactly(Cast(given_.lengths, DataType_Int64), SizeOf(gates_, 1)); }

  Value AsState(const Value& state) const {
    const IntVector shape{SizeOf(gates_, 1), size_};
    return state ? ReshapeExactly(state, shape) : Expand(Zero(gates_.dtype()), shape);
  }

  Value Product(const Value& state, int64_t first_gate, int64_t gates) const {
    return Emit(PrimType_FullConnection,
                {state, Slice(given_.r, {first_gate * size_}, {(first_gate + gates) * size_})});
  }

  void RecallProducts() {
    const auto delayed = [&](const Value& start, const Value& steps) {
      return ShapeLike(Slice(Concat({Unsqueeze(start, {0}), steps}, 0), {0}, {-1}), steps);
    };
    before_ = {delayed(first_[0], is_running_ ? Select(is_running_, InOrder(y_), first_[0]) : InOrder(y_))};
    // No product depends on c.
    cell_.Step(gates_, Values(first_.size(), before_[0]), given_.extra,
               [&](const Value& state, int64_t first_gate, int64_t gates) {
                 factors_.push_back(state);
                 return products_.emplace_back(Product(state, first_gate, gates));
               });
  }

  void RecallCells() {
    const Values results = Loop(steps_, {}, {first_[1]}, [&](const Values& in) {
      const Value &step = in[0], &c = in[2];
      const Value next = cell_.Step(Gather(gates_, step), {first_[0], c}, given_.extra,
                                    [&](const auto&...) { return Gather(products_[0], step); })[1];
      return Values{in[1], ShapeLike(IfRunning(step, next, c), c), c};
    });
    before_.push_back(ShapeLike(results[1], before_[0]));
  }

  Value IfRunning(const Value& step, const Value& then, const Value& otherwise) const {
    return is_running_ ? Select(Gather(is_running_, step), then, otherwise) : then;
  }

  // From the gradients of the states after a step, and that of `extra` so far, to those before it, followed by the
  // gradients of the step's gates and products.
  Values StepBack(const Value& step, const Values& carried, const Value& dy) const {
    Values states, products;
    for (const Value& all : before_) states.push_back(Gather(all, step));
    const Value gates = Gather(gates_, step), extra = given_.extra ? Value(given_.extra.type()) : Value();
    Values seeds(carried.begin(), carried.begin() + std::ssize(states));
    if (dy) seeds[0] = seeds[0] + IfRunning(step, Gather(dy, step), 0);
    Values recalled;
    for (const Value& all : products_) recalled.push_back(Gather(all, step));

    const Tape tape;
    Values next = cell_.Step(gates, states, extra, [&](const Value& state, int64_t first_gate, int64_t count) {
      return products.emplace_back(Product(state, first_gate, count));
    });
    for (size_t i = 0; i < next.size(); ++i) next[i] = IfRunning(step, next[i], states[i]);
    Values sources = states;
    if (extra) sources.push_back(extra);
    sources.push_back(gates);
    sources.insert(sources.end(), products.begin(), products.end());
    Values gradients = tape.Gradients(next, seeds, sources);

    for (size_t i = 0; i < products.size(); ++i) ReplaceUses(products[i], recalled[i]);
    if (!extra) return gradients;
    ReplaceUses(extra, given_.extra);
    gradients[states.size()] = gradients[states.size()] + carried.back();
    return gradients;
  }

  const Recurrence& given_;
  const bool is_reverse_;
  const int64_t size_;
  const Cell cell_;
  const Value gates_ = InOrder(WithRank(given_.gates, 3)), steps_ = OnlyElement(SizeOf(gates_, 0));
  const Value y_ = ReshapeExactly(given_.y, {ShapeOf(gates_, 0, 2), size_});
  // [T, B, 1], if the sequences have lengths.
  Value is_running_;
  // The first states; the states before every step; and every step's products with r, and what was multiplied.
  Values first_, before_, products_, factors_;
};

Values LowerLstmGradient(const Draft& draft) {
  const Recurrence lstm{.type = PrimType_LSTM,
                        .gates = draft.input(0),
                        .r = draft.input(1),
                        .y = draft.input(6),
                        .dy = draft.input(7),
                        .extra = draft.input(5),
                        .lengths = draft.input(4),
                        .first = {draft.input(2), draft.input(3)},
                        .dlast = {draft.input(8), draft.input(9)}};
  const RecurrentGradients d = Unroller(lstm, draft.attributes).Gradients();
  return {d.gates, d.r, d.first[0], d.first[1], d.extra ? d.extra : Expand(Zero(d.r.dtype()), SizeOf(lstm.r, 1) * 3)};
}

const Lowerings kRecurrentLowerings{
    {PrimType_LSTMGrad,
     LowerLstmGradient,
     {PrimType_Loop, PrimType_FullConnection, PrimType_ActivationGrad, PrimType_Conv2DBackpropFilterFusion,
      PrimType_Activation, PrimType_AddFusion, PrimType_SubFusion, PrimType_MulFusion, PrimType_Neg, PrimType_Select,
      PrimType_ReduceFusion, PrimType_Concat, PrimType_Gather, PrimType_StridedSlice, PrimType_Flatten}},
};

Values OfLstm(const Backward& b) {
  Values inputs = b.node.inputs();
  inputs.resize(6);
  inputs.push_back(b.y());
  inputs.insert(inputs.end(), b.given.begin(), b.given.end());
  Values gradients = EmitMany(PrimType_LSTMGrad, inputs, b.node.attributes, 5);
  gradients.insert(gradients.end() - 1, Value());
  return gradients;
}

Values OfGruOrRnn(const Backward& b) {
  const bool is_gru = b.node.type == PrimType_GRU;
  const size_t h0 = is_gru ? 3 : 2;
  const Recurrence layer{.type = b.node.type,
                         .gates = b.x(),
                         .r = b.x(1),
                         .y = b.y(),
                         .dy = b.given[0],
                         .extra = is_gru ? b.x(2) : Value(),
                         .lengths = b.x(h0 + 1),
                         .first = {b.x(h0)},
                         .dlast = {b.given.size() > 1 ? b.given[1] : Value()}};
  const RecurrentGradients d = Unroller(layer, b.node.attributes).Gradients();
  return is_gru ? Values{d.gates, d.r, d.extra, d.first[0]} : Values{d.gates, d.r, d.first[0]};
}

const GradientRules kRecurrentRules{{PrimType_GRU, OfGruOrRnn}, {PrimType_LSTM, OfLstm}, {PrimType_RNN, OfGruOrRnn}};

}  // namespace

}  // namespace linnet::converter
