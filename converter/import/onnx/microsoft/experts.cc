// Mixtures of experts. Each expert is an If, which runs it on the tokens that chose it, if any did.
#include <limits>

#include "converter/import/onnx/microsoft/nbits.h"
#include "converter/ir/formulas.h"
#include "converter/ir/operands.h"
#include "nnacl/ops/math/reduce.h"
#include "nnacl/ops/tensor/scatter.h"

namespace linnet::converter {
namespace {

// Far more than any model has. It bounds the nodes that one operator becomes.
constexpr int64_t kMaxExperts = 4096;

// [tokens, k] twice: the experts that each token goes to, and the weights of their results.
struct Routing {
  Value experts, weights;
};

// Of equal logits the later expert wins, as in ONNX Runtime on a CPU.
Value BestExperts(const Value& logits, int64_t k) {
  const Value reversed = Slice(logits, {-1}, {INT64_MIN}, {1}, {-1});
  return SizeOf(logits, 1) - 1 -
         EmitMany(PrimType_TopKFusion, {reversed, Constant(Integers{k})}, {{nnacl::kAxis, 1}}, 2)[1];
}

Value AtExperts(const Value& scores, const Value& experts) {
  return Emit(PrimType_GatherD, {scores, experts}, {{nnacl::kAxis, 1}});
}

// Phi-3.5-MoE's router. Each pick is weighed only against the remaining experts whose logits are close to its own.
Routing RouteBySparseMixer(Value logits, int64_t k) {
  if (k != 2) Fail("the sparse mixer picks 2 experts, but k is ", k);
  constexpr double kRelativeGap = 0.02, kExcluded = -std::numeric_limits<double>::infinity();
  Values experts, weights;
  for (int64_t pick = 0; pick < k; ++pick) {
    const Value expert = BestExperts(logits, 1), best = AtExperts(logits, expert);
    const Value is_far = Greater(best - logits, Max(Abs(logits), best) * kRelativeGap);
    experts.push_back(expert);
    weights.push_back(AtExperts(Softmax(Select(is_far, kExcluded, logits)), expert));
    logits = Select(Equal(IndicesAlong(logits, 1), expert), kExcluded, logits);
  }
  return {Concat(experts, 1), Concat(weights, 1)};
}

// `scores` may be left out, and is then the softmax of the logits.
Routing Route(OnnxNode& node, const Value& logits, const Value& scores) {
  const int64_t k = node.Int("k", 1), count = logits.dim(1).value();
  if (k < 1 || k > count) Fail("k is ", k, ", but there are ", count, " experts");
  const bool normalizes = node.Flag("normalize_routing_weights");
  if (node.Flag("use_sparse_mixer")) {
    if (scores) Unsupported("the sparse mixer takes no router_weights");
    return RouteBySparseMixer(logits, k);
  }
  const Value experts = BestExperts(logits, k), weights = AtExperts(scores ? scores : Softmax(logits), experts);
  if (!normalizes) return {experts, weights};
  const Value total = Reduce(ReduceMode::kSum, weights, {1}, /*keep_dims=*/true);
  return {experts, weights / Select(Equal(total, 0), 1, total)};
}

// What lies between an expert's first layer and its last.
class ExpertActivation {
 public:
  ExpertActivation(OnnxNode& node, bool has_fc3)
      : kind_(node.Choice<Kind>("activation_type", "relu gelu silu identity relu2 swiglu geglu")),
        fusion_(node.Int("swiglu_fusion", 0)),
        alpha_(node.Float("activation_alpha", 1)),
        beta_(node.Float("activation_beta", 0)),
        limit_(node.Float("swiglu_limit", kUnlimited)),
        limits_result_(node.Flag("swiglu_limit_after_activation")),
        is_fused_(!has_fc3 && (kind_ == kSwiglu || kind_ == kGeglu)) {
    if (fusion_ < 0 || fusion_ > kHalves) Fail("swiglu_fusion is ", fusion_, ", but must be 0, 1 or 2");
  }

  // Whether fc1 computes both the gate and what it multiplies.
  bool is_fused() const { return is_fused_; }

  // `linear` is the result of fc3, if there is one.
  Value Apply(Value gate, Value linear) const {
    if (is_fused_) {
      // Files from before swiglu_fusion came have the two interleaved.
      const int64_t width = gate.dim(1).value() / 2, step = fusion_ == kHalves ? 1 : 2;
      linear = Slice(gate, {fusion_ == kHalves ? width : 1}, {INT64_MAX}, {1}, {step});
      gate = Slice(gate, {0}, {width * step}, {1}, {step});
    }
    if (kind_ == kSwiglu) linear = Clamped(linear, -limit_, limit_) + beta_;
    return linear ? Activated(gate) * linear : Activated(gate);
  }

 private:
  enum Kind { kRelu, kGelu, kSilu, kIdentity, kSquaredRelu, kSwiglu, kGeglu };
  static constexpr int64_t kHalves = 2;
  static constexpr float kUnlimited = std::numeric_limits<float>::infinity();

  static Value Clamped(const Value& x, float low, float high) {
    return low == -kUnlimited && high == kUnlimited ? x : Activate(x, {nnacl::ActivationKind::kClamp, low, high});
  }

  Value Activated(const Value& x) const {
    using nnacl::ActivationKind;
    if (kind_ == kIdentity) return x;
    if (kind_ == kRelu) return Clamped(x, 0, kUnlimited);
    if (kind_ == kSquaredRelu) return Square(Clamped(x, 0, kUnlimited));
    if (kind_ == kSilu) return Activate(x, {ActivationKind::kSwish, 1});
    if (kind_ != kSwiglu) return Activate(x, {ActivationKind::kGeluTanh});
    if (limits_result_) return Clamped(Activate(x, {ActivationKind::kSwish, alpha_}), -kUnlimited, limit_);
    return Activate(Clamped(x, -kUnlimited, limit_), {ActivationKind::kSwish, alpha_});
  }

  Kind kind_;
  int64_t fusion_;
  float alpha_, beta_, limit_;
  bool limits_result_, is_fused_;
};

// One of fc1, fc2 and fc3, for all experts: each operand has them along its first axis. Only QMoE has scales.
struct ExpertLayer {
  // The weights of one expert.
  int64_t count() const {
    const std::optional<Integers> shape = weights.static_shape();
    if (!shape || shape->size() != 3) Unsupported("the experts' weights need three axes of fixed sizes");
    return (*shape)[1] * (*shape)[2] * (scales ? 8 : 1) / (scales ? bits : 1);
  }

  // The layer of one expert, whose weight is [rows, depth]. Early files declare the same bytes as [depth, rows].
  std::function<Value(const Value&)> Of(int64_t expert, int64_t rows, int64_t depth) const {
    if (count() != rows * depth)
      Fail("weights of shape ", ToString(weights.shape()), " do not hold ", rows, " by ", depth, " for each expert");
    const Value weight = Gather(weights, expert);
    const Value bias = biases ? Widened(Reshape(Gather(biases, expert), {rows})) : Value();
    if (!scales) {
      return [bias, matrix = Widened(Reshape(weight, {rows, depth}))](const Value& x) {
        return Emit(PrimType_FullConnection, {x, matrix, bias});
      };
    }
    const bool has_blocks = scales.rank() == 3 && block_size > 0;
    const int64_t blocks = has_blocks ? nnacl::CeilDiv(depth, block_size) : 1;
    NBitsMatrix matrix{.codes = UnpackCodes(weight, bits, rows, depth),
                       .scales = Reshape(Gather(scales, expert), {rows, blocks}),
                       .bits = bits,
                       .block_size = has_blocks ? block_size : depth,
                       .may_round = may_round && has_blocks};
    if (zero_points) {
      // With one for each row, they are packed along the rows.
      const Value own = Gather(zero_points, expert);
      matrix.zero_points = own.rank() == 2 ? UnpackCodes(own, bits, rows, blocks)
                                           : Reshape(UnpackCodes(own, bits, 1, rows), {rows, blocks});
    }
    return [bias, matrix](const Value& x) { return bias ? matrix.Multiply(x) + bias : matrix.Multiply(x); };
  }

  Value weights, biases, scales, zero_points;
  int64_t bits = 0, block_size = 0;
  bool may_round = false;
};

// Adds an expert's weighted results to the rows of `sum` whose tokens chose it.
Value AddExpert(const Value& sum, const Value& tokens, const Routing& routing, int64_t expert,
                const std::function<Value(const Value&)>& run) {
  const Value chosen = Equal(routing.experts, expert);
  const auto with_expert = [&]() -> Values {
    const Value places = Transpose(Emit(PrimType_NonZero, {chosen}), {1, 0}), rows = Gather(places, 0, 1);
    const Value results =
        run(Gather(tokens, rows)) * Unsqueeze(Emit(PrimType_GatherNd, {routing.weights, places}), {1});
    return {Emit(PrimType_ScatterNd, {sum, Unsqueeze(rows, {1}), results},
                 {{nnacl::kScatterMode, nnacl::ScatterMode::kAdd}})};
  };
  return If(Emit(PrimType_Any, {chosen}), with_expert, [&] { return Values{sum}; })[0];
}

Value MixExperts(OnnxNode& node, const std::array<ExpertLayer, 3>& layers, const Value& router_weights = {}) {
  const ExpertLayer &fc1 = layers[0], &fc2 = layers[1], &fc3 = layers[2];
  const Value& x = node.input(0);
  const int64_t fc2_weights = fc2.count(), count = fc2.weights.dim(0).value();
  const int64_t hidden = x.static_dim(-1).value_or(fc2.weights.dim(1).value());
  if (count < 1 || fc2_weights == 0 || hidden == 0) Fail("its experts have no weights");
  if (count > kMaxExperts) Unsupported("it has ", count, " experts, and Linnet takes up to ", kMaxExperts);
  if (fc1.weights.static_dim(0) != count) Fail("fc1 and fc2 differ in their number of experts");
  const int64_t inner = fc2_weights / hidden;

  const Value token_count = Reduce(ReduceMode::kProd, ShapeOf(x, 0, -1));
  const auto per_token = [&](const Value& operand, int64_t width) {
    return operand ? ReshapeExactly(Widened(operand), {token_count, width}) : operand;
  };
  const Value tokens = per_token(x, hidden);
  const Routing routing = Route(node, per_token(node.input(1), count), per_token(router_weights, count));
  const ExpertActivation activation(node, static_cast<bool>(fc3.weights));
  Value sum = Expand(Zero(tokens.dtype()), ShapeOf(tokens));
  for (int64_t expert = 0; expert < count; ++expert) {
    const auto gate = fc1.Of(expert, activation.is_fused() ? 2 * inner : inner, hidden);
    const auto up = fc3.weights ? fc3.Of(expert, inner, hidden) : nullptr;
    const auto down = fc2.Of(expert, hidden, inner);
    sum = AddExpert(sum, tokens, routing, expert, [&](const Value& rows) {
      const Value linear = up ? up(rows) : Value();
      return down(activation.Apply(gate(rows), linear));
    });
  }
  return Cast(ReshapeExactly(sum, ShapeOf(x)), x.dtype());
}

Value ImportMoe(OnnxNode& node) {
  return MixExperts(node, {{{.weights = node.input(2), .biases = node.optional_input(3)},
                            {.weights = node.input(4), .biases = node.optional_input(5)},
                            {.weights = node.optional_input(6), .biases = node.optional_input(7)}}});
}

Value ImportQMoe(OnnxNode& node) {
  if (const std::string type = node.String("quant_type", "int"); type != "int")
    Unsupported("experts of quant_type ", Quoted(type), " are not supported");
  if (node.Int("weights_prepacked", -1) > 0) Unsupported("weights that are packed for one device are not supported");
  const int64_t bits = node.Int("expert_weight_bits", 4), block_size = node.Int("block_size", 0);
  if (block_size < 0 || block_size > nnacl::kMaxElements) Fail("block_size is ", block_size);
  constexpr size_t kFirstZeroPoints = 11, kRouterWeights = 14;
  std::array<ExpertLayer, 3> layers;
  for (size_t i = 0; i < layers.size(); ++i) {
    const size_t first = 2 + 3 * i;
    const int64_t own_bits = node.Int(StrCat("fc", i + 1, "_expert_weight_bits"), bits);
    if (i == 2 && !node.optional_input(first)) break;
    if (own_bits < 1) Fail("weights cannot have ", own_bits, " bits");
    layers[i] = {.weights = node.input(first),
                 .biases = node.optional_input(first + 2),
                 .scales = node.input(first + 1),
                 .zero_points = node.optional_input(kFirstZeroPoints + i),
                 .bits = own_bits,
                 .block_size = block_size,
                 .may_round = node.Int("accuracy_level", 0) == 4};
  }
  return MixExperts(node, layers, node.optional_input(kRouterWeights));
}

const Importers kExpertsImporters{"com.microsoft",
                                  {{"MoE", ImportMoe, "Only the experts that a token chose are computed."},
                                   {"QMoE", ImportQMoe,
                                    "Integers of 2, 4 or 8 bits. It follows normalize_routing_weights, where ONNX "
                                    "Runtime on a CPU always normalises."}}};

}  // namespace
}  // namespace linnet::converter
