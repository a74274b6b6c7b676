// RNN, GRU and LSTM. Each direction is one FullConnection over the whole input, and then one recurrent primitive.
#include "converter/import/onnx/ops/recurrent.h"

#include <cctype>

#include "nnacl/ops/nn/recurrent.h"

namespace linnet::converter {
namespace {

struct NamedFunction {
  std::string_view name;
  // How many of the node's alphas and betas it uses up, and what it takes when they have run out.
  int parameters = 0;
  std::array<float, 2> defaults{};
};

// In the order of nnacl::GateFunction.
constexpr std::array<NamedFunction, 11> kFunctions{{
    {"sigmoid"},
    {"tanh"},
    {"relu"},
    {"affine", 2, {1, 0}},
    {"leakyrelu", 1, {0.01F}},
    {"thresholdedrelu", 1, {1}},
    {"scaledtanh", 2, {1, 1}},
    {"hardsigmoid", 2, {0.2F, 0.5F}},
    {"elu", 1, {1}},
    {"softsign"},
    {"softplus"},
}};

// The attributes of each direction's functions. The usual ones are left unsaid, as the tuned kernels expect.
std::vector<Attributes> ReadFunctions(OnnxNode& node, const Integers& usual, size_t directions) {
  std::vector<std::string> names = node.Strings("activations");
  const std::array given{node.Floats("activation_alpha"), node.Floats("activation_beta")};
  std::vector<Attributes> attributes(directions);
  if (names.empty()) return attributes;
  if (names.size() < directions * usual.size()) Fail("it needs ", directions * usual.size(), " activations");
  std::array<size_t, 2> used{};
  for (size_t direction = 0; direction < directions; ++direction) {
    Integers codes;
    std::vector<float> parameters;
    for (std::string& name : std::span(names).subspan(direction * usual.size(), usual.size())) {
      for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
      const auto* function = std::ranges::find(kFunctions, name, &NamedFunction::name);
      if (function == kFunctions.end()) Fail("activation ", Quoted(name), " is not known");
      codes.push_back(function - kFunctions.begin());
      for (int i = 0; i < 2; ++i) {
        const bool takes = i < function->parameters && used[i] < given[i].size();
        parameters.push_back(takes ? given[i][used[i]++] : function->defaults[i]);
      }
    }
    if (codes != usual) attributes[direction] = {{nnacl::kGateFunctions, codes}, {nnacl::kGateParameters, parameters}};
  }
  return attributes;
}

// The operands of one direction. Those that the node leaves out are empty.
struct Direction {
  Value Project(const Value& bias) const { return project(x, bias); }
  Value ProjectWithBothBiases() const { return Project(input_bias ? input_bias + recurrent_bias : Value()); }

  decltype(RecurrentWeights::project) project;
  Value x, r, input_bias, recurrent_bias, lengths, h0, c0, peepholes;
  Attributes attributes;
};

// Empty if the node leaves that input out.
Value PartOfDirection(const OnnxNode& node, int direction, size_t input, int rank, int64_t axis = 0) {
  const Value all = node.optional_input(input);
  return all ? Squeeze(Slice(WithRank(all, rank), {direction}, {direction + 1}, {axis}), {axis}) : all;
}

WeightsOfDirection FloatWeights(const OnnxNode& node) {
  return [&node](int direction) {
    const auto project = [w = PartOfDirection(node, direction, 1, 3)](const Value& x, const Value& bias) {
      return Emit(PrimType_FullConnection, {x, w, bias});
    };
    return RecurrentWeights{project, PartOfDirection(node, direction, 2, 3)};
  };
}

Values ImportRecurrent(OnnxNode& node, const WeightsOfDirection& weights_of, const Integers& usual_functions,
                       const std::function<Values(const Direction&)>& run) {
  enum Way { kForward, kReverse, kBidirectional };
  const auto way = node.Choice<Way>("direction", "forward reverse bidirectional");
  const int directions = way == kBidirectional ? 2 : 1;
  const bool batch_first = node.Flag("layout");
  node.Ignore("output_sequence");
  const Value r = WithRank(node.input(2), 3);
  if (r.static_dim(0).value_or(directions) != directions) {
    Fail("R has shape ", ToString(r.shape()), ", but the layer has ", directions, " direction(s)");
  }
  const int64_t hidden_size = node.Int("hidden_size", 0);
  const auto swap_batch = [&](const Value& x) { return batch_first ? Transpose(x, {1, 0, 2}) : x; };
  const Value x = swap_batch(WithRank(node.input(0), 3));
  const std::vector<Attributes> functions = ReadFunctions(node, usual_functions, directions);

  std::array<Values, 3> parts;
  for (int index = 0; index < directions; ++index) {
    const auto own = [&](size_t input, int rank, int64_t axis = 0) {
      return PartOfDirection(node, index, input, rank, axis);
    };
    const RecurrentWeights weights = weights_of(index);
    if (hidden_size != 0 && weights.r.static_dim(1).value_or(hidden_size) != hidden_size)
      Fail("R has shape ", ToString(r.shape()), ", but hidden_size is ", hidden_size);
    const int64_t state_axis = batch_first ? 1 : 0;
    Direction direction{.project = weights.project,
                        .x = x,
                        .r = weights.r,
                        .lengths = node.optional_input(4),
                        .h0 = own(5, 3, state_axis),
                        .c0 = own(6, 3, state_axis),
                        .peepholes = own(7, 2),
                        .attributes = functions[index]};
    if (const Value biases = own(3, 2)) {
      direction.input_bias = Slice(biases, {0}, SizeOf(weights.r, 0));
      direction.recurrent_bias = Slice(biases, SizeOf(weights.r, 0), {INT64_MAX});
    }
    if (way == kReverse || index == 1) direction.attributes.Set({nnacl::kReverse, true});
    if (node.Has("clip")) direction.attributes.Set({nnacl::kGateClip, node.Float("clip")});
    const Values results = run(direction);
    for (size_t i = 0; i < results.size(); ++i) parts[i].push_back(Unsqueeze(results[i], {i == 0 ? 1 : 0}));
  }

  const Value y = Concat(parts[0], 1);
  return {batch_first ? Transpose(y, {2, 0, 1, 3}) : y, swap_batch(Concat(parts[1], 0)),
          parts[2].empty() ? Value() : swap_batch(Concat(parts[2], 0))};
}

constexpr auto kSigmoid = static_cast<int64_t>(nnacl::GateFunction::kSigmoid);
constexpr auto kTanh = static_cast<int64_t>(nnacl::GateFunction::kTanh);

Values ImportRnn(OnnxNode& node) {
  return ImportRecurrent(node, FloatWeights(node), {kTanh}, [](const Direction& d) {
    return EmitMany(PrimType_RNN, {d.ProjectWithBothBiases(), d.r, d.h0, d.lengths}, d.attributes, 2);
  });
}

Values ImportGru(OnnxNode& node) {
  const bool linear_first = node.Flag("linear_before_reset");
  return ImportRecurrent(node, FloatWeights(node), {kSigmoid, kTanh}, [&](const Direction& d) {
    const Attributes attributes = d.attributes.With({{nnacl::kLinearBeforeReset, linear_first}});
    if (!linear_first || !d.input_bias) {
      return EmitMany(PrimType_GRU, {d.ProjectWithBothBiases(), d.r, {}, d.h0, d.lengths}, attributes, 2);
    }
    // The hidden gate's recurrent bias lies under the reset gate, so it cannot join the input's.
    const Value hidden_start = SizeOf(d.r, 1) * 2;
    const Value bias = Concat(
        {Slice(d.input_bias + d.recurrent_bias, {0}, hidden_start), Slice(d.input_bias, hidden_start, {INT64_MAX})}, 0);
    const Value hidden_bias = Slice(d.recurrent_bias, hidden_start, {INT64_MAX});
    return EmitMany(PrimType_GRU, {d.Project(bias), d.r, hidden_bias, d.h0, d.lengths}, attributes, 2);
  });
}

Values ImportLstm(OnnxNode& node) { return LstmWithWeights(node, FloatWeights(node)); }

const Importers kRecurrentImporters{"", {{"GRU", ImportGru}, {"LSTM", ImportLstm}, {"RNN", ImportRnn}}};

}  // namespace

Values LstmWithWeights(OnnxNode& node, const WeightsOfDirection& weights) {
  const bool coupled = node.Flag("input_forget");
  return ImportRecurrent(node, weights, {kSigmoid, kTanh, kTanh}, [&](const Direction& d) {
    return EmitMany(PrimType_LSTM, {d.ProjectWithBothBiases(), d.r, d.h0, d.c0, d.lengths, d.peepholes},
                    d.attributes.With({{nnacl::kCoupledGates, coupled}}), 3);
  });
}

}  // namespace linnet::converter
