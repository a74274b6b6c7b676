// LSTM, RNN and SVDF, whose state is in variable inputs. A plain layer becomes the recurrent primitive, and any other a
// loop.
#include "nnacl/ops/nn/recurrent.h"

#include "converter/import/tflite/node.h"
#include "converter/import/tflite/scope.h"

namespace linnet::converter::tflite {
namespace {

Value Dense(const Value& x, const Value& weight, const Value& bias = {}) {
  return Emit(PrimType_FullConnection, {x, weight, bias});
}

Value Sigmoid(const Value& x) { return Activate(x, {nnacl::ActivationKind::kSigmoid}); }

// A bound that is not positive stands for none.
Value Bounded(const Value& x, float bound) {
  return bound > 0 ? Activate(x, {nnacl::ActivationKind::kClamp, -bound, bound}) : x;
}

// As it is once it has been stored in that tensor.
Value Rounded(const Value& real, const Declared& tensor) { return tensor.Real(tensor.AsResult(real)); }

// `step` maps a frame of `frames` [T, ...] and the state to the next state, whose first part is also its output. The
// result is the outputs in the frames' order, and then the last state.
Values Scan(const Value& frames, const Values& state, bool reverse,
            const std::function<Values(const Value&, const Values&)>& step) {
  if (frames.static_dim(0) == 1) {
    Values results = step(Squeeze(frames, {0}), state);
    results.insert(results.begin(), Unsqueeze(results[0], {0}));
    return results;
  }
  const Value ordered = reverse ? Reversed(frames) : frames;
  Values results = Loop(OnlyElement(SizeOf(frames, 0)), {}, state, [&](const Values& arguments) {
    Values next = step(Gather(ordered, arguments[0]), {arguments.begin() + 2, arguments.end()});
    next.push_back(next[0]);
    next.insert(next.begin(), arguments[1]);
    return next;
  });
  const Value outputs = ReshapeExactly(results.back(), {SizeOf(frames, 0), ShapeOf(state[0])});
  results.pop_back();
  results.insert(results.begin(), reverse ? Reversed(outputs) : outputs);
  return results;
}

// One direction of a layer, over frames [T, B, width].
struct Direction {
  Value StateAt(size_t input, const Value& width) const { return ReshapeExactly(node.input(input), {-1, width}); }

  const TfNode& node;
  // Where its weights and its state begin among the inputs.
  size_t weights, state;
  int activation;
  Value x;
  bool reverse = false;
  // A second input, and where the weights for it begin.
  Value aux;
  size_t aux_weights = 0;
};

Attributes FunctionsOf(const Direction& direction, size_t gates) {
  Attributes attributes{{nnacl::kReverse, direction.reverse}};
  if (direction.activation == kTanh) return attributes;
  Integers functions(gates == 1 ? 1 : 3, static_cast<int64_t>(nnacl::GateFunction::kRelu));
  if (gates > 1) functions[0] = static_cast<int64_t>(nnacl::GateFunction::kSigmoid);
  return attributes.With(
      {{nnacl::kGateFunctions, functions}, {nnacl::kGateParameters, std::vector<float>(2 * functions.size())}});
}

Value RunRnn(const Direction& d) {
  const Value recurrent = d.node.Weight(d.weights + 1), h0 = d.StateAt(d.state, SizeOf(recurrent, 0));
  Value sums = Dense(d.x, d.node.Weight(d.weights), d.node.Bias(d.weights + 2, 0, d.weights));
  if (d.aux) sums = sums + Dense(d.aux, d.node.Weight(d.aux_weights));
  const Values results = d.activation == kTanh || d.activation == kRelu
                             ? EmitMany(PrimType_RNN, {sums, recurrent, h0}, FunctionsOf(d, 1), 2)
                             : Scan(sums, {h0}, d.reverse, [&](const Value& frame, const Values& h) {
                                 return Values{Activated(frame + Dense(h[0], recurrent), d.activation)};
                               });
  d.node.Update(d.state, results[1]);
  return results[0];
}

class Lstm {
 public:
  template <typename Table>
  Lstm(const Direction& direction, const Table& options, bool may_normalize)
      : d_(direction),
        cell_clip_(options.cell_clip()),
        projection_clip_(options.projection_clip()),
        normalizes_(may_normalize && direction.node.Has(kNorms + kForget)) {}

  Value Run() const {
    const Value size = SizeOf(node_.Weight(d_.weights + kOutput), 0), recurrent = Stacked(d_.weights + kRecurrent);
    const Value h0 = d_.StateAt(d_.state, Has(kProjection) ? SizeOf(node_.Weight(d_.weights + kProjection), 0) : size);
    const Value c0 = d_.StateAt(d_.state + 1, size), biases = Biases();
    Value sums = Dense(d_.x, Stacked(d_.weights), normalizes_ ? Value() : biases);
    if (d_.aux) sums = sums + Dense(d_.aux, Stacked(d_.aux_weights));
    const bool is_plain = !normalizes_ && !Has(kProjection) && recurrent.rank() == 2 && !is_integer_ &&
                          (d_.activation == kTanh || d_.activation == kRelu);
    const Values results = is_plain ? RunPrimitive(sums, recurrent, h0, c0)
                                    : Scan(sums, {h0, c0}, d_.reverse, [&](const Value& frame, const Values& state) {
                                        return Step(frame, recurrent, biases, state[0], state[1]);
                                      });
    node_.Update(d_.state, results[1]);
    node_.Update(d_.state + 1, results[2]);
    return results[0];
  }

 private:
  // The file's order of gates, and the inputs at which each kind of weight begins. The cell has no peephole.
  enum Gate : size_t { kInput, kForget, kCell, kOutput };
  static constexpr std::array kOnnxOrder{kInput, kOutput, kForget, kCell};
  static constexpr size_t kRecurrent = 4, kPeepholes = 8, kBiases = 11, kProjection = 15, kNorms = 20;

  bool Has(size_t operand) const { return node_.Has(d_.weights + operand); }

  // In the primitive's order. A missing input gate is 1 - forget, which is the sigmoid of the negated sum.
  Value Joined(const std::function<Value(size_t)>& part, bool has_cell = true) const {
    const Value forget = part(kForget);
    Values parts{Has(kInput) ? part(kInput) : forget * -1, part(kOutput), forget};
    if (has_cell) parts.push_back(part(kCell));
    return Concat(parts, 0);
  }

  Value Stacked(size_t first) const {
    return Joined([&](size_t gate) { return node_.Weight(first + gate); });
  }

  Value BiasAt(size_t input, size_t weight) const {
    const Declared bias = node_.declared_input(input);
    return bias.has_scale() ? bias.Dequantized(node_.InputAs(input, Form::kStored)) : node_.Bias(input, 0, weight);
  }

  Value Biases() const {
    return Joined([&](size_t gate) {
      return normalizes_ ? BiasAt(d_.weights + kBiases + gate, d_.weights + gate)
                         : node_.Bias(d_.weights + kBiases + gate, 0, d_.weights + gate);
    });
  }

  Value Peepholes() const {
    if (!Has(kPeepholes + kForget)) return {};
    return Joined([&](size_t gate) { return node_.Weight(d_.weights + kPeepholes + std::min<size_t>(gate, kCell)); },
                  false);
  }

  Values RunPrimitive(const Value& sums, const Value& recurrent, const Value& h0, const Value& c0) const {
    Attributes attributes = FunctionsOf(d_, 4);
    if (cell_clip_ > 0) attributes.Set({nnacl::kCellClip, cell_clip_});
    return EmitMany(PrimType_LSTM, {sums, recurrent, h0, c0, {}, Peepholes()}, attributes, 3);
  }

  Values Step(const Value& frame, const Value& recurrent, const Value& biases, const Value& before,
              const Value& c) const {
    const Declared h_tensor = node_.declared_input(d_.state);
    // Rounding it again lets an integer kernel read it.
    const Value h = Rounded(before, h_tensor);
    const Value sums = frame + (recurrent.rank() == 2 ? Dense(h, recurrent) : Concat({h, h, h, h}, 1) * recurrent);
    const Value size = SizeOf(c, 1), peepholes = Peepholes();
    const auto gate = [&](Gate which, const Value& cell) {
      const int64_t place = std::ranges::find(kOnnxOrder, which) - kOnnxOrder.begin();
      const auto own = [&](const Value& all) { return Slice(all, size * place, size * (place + 1), {-1}); };
      Value sum = cell && peepholes ? own(sums) + own(peepholes) * cell : own(sums);
      if (!normalizes_) return sum;
      constexpr double kEpsilon = 1e-8;
      return Emit(PrimType_LayerNormFusion, {sum, node_.input(kNorms + which), own(biases)},
                  {{nnacl::kAxis, -1}, {nnacl::kEpsilon, kEpsilon}});
    };
    const Value forget = Sigmoid(gate(kForget, c)), input = Has(kInput) ? Sigmoid(gate(kInput, c)) : 1 - forget;
    const Value next = Rounded(Bounded(forget * c + input * Activated(gate(kCell, {}), d_.activation), cell_clip_),
                               node_.declared_input(d_.state + 1));
    const Value hidden = Sigmoid(gate(kOutput, next)) * Activated(next, d_.activation);
    return {Rounded(Has(kProjection) ? Projected(hidden) : hidden, h_tensor), next};
  }

  // An integer layer's last intermediate tensor has the scale of what is projected.
  Value Projected(const Value& hidden) const {
    constexpr size_t kHidden = 4;
    const Indices intermediates = node_.file().Read(node_.op().intermediates());
    const size_t weight = d_.weights + kProjection;
    Value x = hidden, bias;
    if (is_integer_ && intermediates.size() == kHidden + 1) {
      const Declared between = node_.scope().Declaration(intermediates[kHidden]);
      if (between.is_quantized()) x = Rounded(hidden, between);
      if (Has(kProjection + 1))
        bias = Cast(node_.input(weight + 1), DataType_Float32) *
               (between.scales() * node_.declared_input(weight).scales());
    } else if (Has(kProjection + 1)) {
      bias = BiasAt(weight + 1, weight);
    }
    return Bounded(Dense(x, node_.Weight(weight), bias), projection_clip_);
  }

  const Direction& d_;
  const TfNode& node_ = d_.node;
  const float cell_clip_, projection_clip_;
  const bool normalizes_, is_integer_ = node_.declared_input(0).is_quantized();
};

// Between the file's order of axes and [T, B, width].
Value TimeMajor(const Value& x, bool is_time_major) { return !x || is_time_major ? x : Transpose(x, {1, 0, 2}); }

Value FramesOf(const TfNode& node, size_t input, bool is_time_major) {
  return node.Has(input) ? TimeMajor(WithRank(node.input(input), 3), is_time_major) : Value();
}

Value OneFrame(const TfNode& node) { return Unsqueeze(WithRank(node.input(0), 2), {0}); }

// `run` gets each direction. A second input without weights of its own is the backward direction's input.
template <typename Table>
Values RunBothDirections(const TfNode& node, Direction forward, Direction backward, size_t aux, size_t aux_weight,
                         const std::function<Value(const Direction&)>& run) {
  const auto& options = node.options<Table>();
  forward.x = backward.x = FramesOf(node, 0, options.is_time_major());
  forward.activation = backward.activation = options.activation();
  if (const Value second = FramesOf(node, aux, options.is_time_major()))
    (node.Has(aux_weight) ? backward.aux : backward.x) = second;
  forward.aux = backward.aux;
  const Value first = TimeMajor(run(forward), options.is_time_major()),
              last = TimeMajor(run(backward), options.is_time_major());
  return options.merges() ? Values{Concat({first, last}, 2)} : Values{first, last};
}

constexpr size_t kFirstWeight = 1, kRnnState = 4, kLstmState = 18;

Value ImportRnn(const TfNode& node) {
  return Squeeze(RunRnn({node, kFirstWeight, kRnnState, node.options<format::Rnn>().activation(), OneFrame(node)}),
                 {0});
}

Value ImportSequenceRnn(const TfNode& node) {
  const auto& options = node.options<format::SequenceRnn>();
  return TimeMajor(
      RunRnn({node, kFirstWeight, kRnnState, options.activation(), FramesOf(node, 0, options.is_time_major())}),
      options.is_time_major());
}

Values ImportBidirectionalRnn(const TfNode& node) {
  return RunBothDirections<format::BidirectionalRnn>(
      node, {.node = node, .weights = 1, .state = 4, .aux_weights = 10},
      {.node = node, .weights = 5, .state = 8, .reverse = true, .aux_weights = 11}, 9, 10, RunRnn);
}

// One matrix multiplies the input joined with the last output. The last two results are those operands of the gates.
Values RunBasicLstm(const TfNode& node) {
  enum Input : size_t { kX, kH, kWeight, kBias, kC };
  const Value joined = Concat({node.input(kX), node.input(kH)}, -1);
  const Value sums = Dense(joined, node.Weight(kWeight), node.Bias(kBias, kX, kWeight));
  const Values gates = EmitMany(PrimType_Split, {sums}, {{nnacl::kAxis, -1}}, 4);
  const Value c = Sigmoid(gates[0]) * Activated(gates[1], kTanh) + Sigmoid(gates[2]) * node.input(kC);
  const Value h = Sigmoid(gates[3]) * Activated(c, kTanh);
  node.Update(kH, h);
  node.Update(kC, c);
  return {h, c, joined, sums};
}

Values ImportLstm(const TfNode& node) {
  const auto& options = node.options<format::Lstm>();
  if (options.kernel() > 1) Unsupported("Linnet does not know its kernel, number ", int{options.kernel()});
  if (options.kernel() == 1) return RunBasicLstm(node);
  const bool is_sequence = node.input(0).rank() == 3;
  const Direction direction{node, kFirstWeight, kLstmState, options.activation(),
                            is_sequence ? node.input(0) : OneFrame(node)};
  const Value y = Lstm(direction, options, true).Run();
  return {is_sequence ? y : Squeeze(y, {0})};
}

Value ImportSequenceLstm(const TfNode& node) {
  const auto& options = node.options<format::SequenceLstm>();
  const Direction direction{node, kFirstWeight, kLstmState, options.activation(),
                            FramesOf(node, 0, options.is_time_major())};
  return TimeMajor(Lstm(direction, options, true).Run(), options.is_time_major());
}

Values ImportBidirectionalLstm(const TfNode& node) {
  return RunBothDirections<format::BidirectionalLstm>(
      node, {.node = node, .weights = 1, .state = 35, .aux_weights = 40},
      {.node = node, .weights = 18, .state = 37, .reverse = true, .aux_weights = 44}, /*aux=*/39, /*aux_weight=*/41,
      [&](const Direction& direction) {
        return Lstm(direction, node.options<format::BidirectionalLstm>(), false).Run();
      });
}

// Each filter keeps its latest outputs, and weighs them over time. A unit sums `rank` filters.
Value ImportSvdf(const TfNode& node) {
  enum Input : size_t { kX, kFeatures, kTime, kBias, kMemory };
  const auto& options = node.options<format::Svdf>();
  if (options.rank() <= 0) Fail("its rank is ", options.rank());
  const Value x = WithRank(node.input(kX), 2), time = WithRank(node.Weight(kTime), 2);
  const Value older = Slice(ReshapeExactly(node.input(kMemory), {SizeOf(x, 0), ShapeOf(time)}), {1}, {INT64_MAX}, {2});
  const Value newest = Rounded(Dense(x, node.Weight(kFeatures)), node.declared_input(kMemory));
  const Value memory = Concat({older, Unsqueeze(newest, {2})}, 2);
  node.Update(kMemory, memory);
  Value y = Reduce(ReduceMode::kSum, Reshape(memory * time, {0, -1, SizeOf(time, 1) * options.rank()}), {2});
  if (node.Has(kBias)) y = y + node.Bias(kBias, kMemory, kTime);
  // LiteRT's integer kernel leaves the activation to the output's range.
  return node.declared_input(kX).is_quantized() ? y : Activated(y, options.activation());
}

const Importers kRecurrentImporters{
    {52, "BIDIRECTIONAL_SEQUENCE_LSTM", ImportBidirectionalLstm},
    {46, "BIDIRECTIONAL_SEQUENCE_RNN", ImportBidirectionalRnn},
    {16, "LSTM", ImportLstm},
    {24, "RNN", ImportRnn},
    {27, "SVDF", ImportSvdf},
    {44, "UNIDIRECTIONAL_SEQUENCE_LSTM", ImportSequenceLstm},
    {35, "UNIDIRECTIONAL_SEQUENCE_RNN", ImportSequenceRnn},
};

}  // namespace
}  // namespace linnet::converter::tflite
