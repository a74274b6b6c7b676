// Attention:  softmax(scale * q k' + mask) v. Exporters differ in where they scale, how they mask, and whether heads
// have an axis of their own, so the chain is traced back from the last product, one step at a time.
#include "nnacl/ops/attention.h"

#include <cmath>
#include <limits>

#include "converter/passes/axes.h"
#include "converter/passes/passes.h"
#include "nnacl/ops/attributes.h"

namespace linnet::converter {
namespace {

// More steps than any exporter puts between the first product and the softmax.
constexpr int kMaxSteps = 8;
// Adding a score to a number below this leaves the number as it is.
constexpr double kSwallowsScores = -1e20;
// The mildest fill that models use to hide a key. Its exponential is 0 next to that of any real score.
constexpr double kHidesKey = -1e4;

struct Scores {
  Value q, transposed_k;
  double scale = 1;
  Value mask;
  // The shape of the scores where the mask was applied.
  Sizes masked_shape;
  // The mask stands for a mild fill, which gives the same softmax only if nothing else is added.
  bool is_final = false;
  bool was_reshaped = false;
};

// Takes constant factors off `x`, and multiplies `scale` by them.
Value Unscaled(Value x, double& scale) {
  for (int step = 0; step < kMaxSteps; ++step) {
    const Node *product = MadeBy(x, PrimType_MulFusion), *node = product ? product : MadeBy(x, PrimType_DivFusion);
    if (!node) break;
    const size_t side = product && node->input(0).scalar() ? 0 : 1;
    const double number = node->input(side).scalar().value_or(0);
    if (!std::isnormal(number) || node->input(1 - side).rank() != x.rank()) break;
    scale *= product ? number : 1 / number;
    x = node->input(1 - side);
  }
  return x;
}

// Whether it is a reshape that leaves the last two axes alone.
bool RegroupsMatrices(const Node* node) {
  if (!IsReshape(node) || node->input(0).rank() < 2 || node->output().rank() < 2) return false;
  return std::equal(node->input(0).shape().end() - 2, node->input(0).shape().end(), node->output().shape().end() - 2);
}

bool CanTakeMask(const Scores& scores, const Value& masked) {
  return !scores.is_final && masked.rank() <= 4 && (!scores.mask || scores.masked_shape == masked.shape());
}

// Select(condition, fill, scores), or the other way round, as a mask to add.
bool AddFill(Scores& scores, const Node& select, size_t fill_side) {
  const double fill = select.input(fill_side).scalar().value_or(0);
  const bool is_mild = fill > kSwallowsScores;
  if (!(fill <= kHidesKey) || (is_mild && scores.mask)) return false;
  const DataType dtype = select.output().dtype();
  const Value hidden = Scalar(dtype, is_mild ? std::numeric_limits<float>::lowest() : fill);
  scores.mask =
      RebuildWith(select, {{fill_side, hidden}, {3 - fill_side, scores.mask ? scores.mask : Scalar(dtype, 0)}});
  scores.is_final = is_mild;
  return true;
}

std::optional<Scores> TraceScores(const Value& value, int steps = kMaxSteps) {
  if (steps == 0 || !HasOneUse(value) || !MadeBy(value, value->producer->type)) return std::nullopt;
  const Node& node = *value->producer;
  if (node.type == PrimType_MatMulFusion) return Scores{node.input(0), node.input(1)};
  if (RegroupsMatrices(&node)) {
    std::optional<Scores> scores = TraceScores(node.input(0), steps - 1);
    if (scores) scores->was_reshaped = true;
    return scores;
  }
  double factor = 1;
  if (const Value inner = Unscaled(value, factor); inner != value) {
    std::optional<Scores> scores = TraceScores(inner, steps - 1);
    if (!scores || scores->mask) return std::nullopt;
    scores->scale *= factor;
    return scores;
  }
  const bool adds = node.type == PrimType_AddFusion;
  if (!adds && node.type != PrimType_Select) return std::nullopt;
  const size_t first = adds ? 0 : 1;
  for (const auto& [side, other] : {std::pair(first, first + 1), std::pair(first + 1, first)}) {
    std::optional<Scores> scores = TraceScores(node.input(side), steps - 1);
    if (!scores || !CanTakeMask(*scores, value) || node.input(side).rank() != value.rank()) continue;
    if (adds) scores->mask = scores->mask ? scores->mask + node.input(other) : node.input(other);
    if (!adds && !AddFill(*scores, node, other)) continue;
    scores->masked_shape = value.shape();
    return scores;
  }
  return std::nullopt;
}

// The operand of the softmax that makes `weights`. PyTorch guards against a row of hidden keys, by turning NaN into 0.
Value SoftmaxOperand(const Value& weights, bool& is_guarded) {
  const Pattern x = Any(), softmax = Op(PrimType_Softmax, {x});
  const Pattern guarded = Op(PrimType_Select, {Op(PrimType_NotEqual, {softmax, softmax}), 0, softmax});
  return Match::Find(guarded | softmax, weights, [&](const Match& m) {
    is_guarded = static_cast<bool>(m[guarded]);
    const bool is_private = HasOneUse(weights) && m[softmax]->uses.size() == (is_guarded ? 3 : 1);
    return is_private && m[x].axis(m.node(softmax).Get(nnacl::kAxis)) == m[x].rank() - 1 ? m[x] : Value();
  });
}

// The [batch, heads] that the matrices of `shape` are arranged in.
Sizes BatchAndHeads(const Sizes& shape) {
  const std::span leading(shape.data(), shape.size() - 2);
  if (leading.size() < 2) return {Product(leading), 1};
  return {Product(leading.first(leading.size() - 1)), leading.back()};
}

// Empty if the product that read `x` broadcast it.
Value AsHeads(Value x, Sizes shape) {
  if (x.rank() < 2 || Product(BatchAndHeads(x.shape())) != Product(shape)) return {};
  if (RegroupsMatrices(x->producer)) x = x->producer->input(0);
  shape.insert(shape.end(), x.shape().end() - 2, x.shape().end());
  return Reshaped(x, shape);
}

// The heads that `x` [B, H, T, D] repeats, as grouped-query attention does; otherwise `x` itself.
Value DistinctHeads(const Value& x) {
  const Node* repeat = RegroupsMatrices(x->producer) ? MadeBy(x->producer->input(0), PrimType_BroadcastTo) : nullptr;
  if (!repeat || repeat->output().rank() != 5 || repeat->output().dim(0) != x.dim(0)) return x;
  Sizes shape = repeat->output().shape();
  shape[2] = 1;
  return repeat->input(0).shape() == shape ? Squeeze(repeat->input(0), {2}) : x;
}

// Whether a constant mask hides just the keys that lie in each query's future.
bool IsCausal(const Value& mask, const Value& q, const Value& k) {
  if (!mask.is_constant() || mask.dim(2) != q.dim(2) || mask.dim(3) != k.dim(2)) return false;
  const int64_t queries = q.dim(2).value(), keys = k.dim(2).value();
  const std::vector<double> biases = mask.numbers();
  for (int64_t i = 0; i < std::ssize(biases); ++i) {
    const bool is_seen = i % keys <= i / keys % queries + keys - queries;
    if (!(is_seen ? biases[i] == 0 : biases[i] <= kSwallowsScores)) return false;
  }
  return keys >= queries;
}

Value Attend(Value q, Value k, Value v, Value mask, Attributes attributes) {
  if (k.dim(1) != v.dim(1) || (k.dim(1) != q.dim(1) && k.dim(1) != 1)) return {};
  if (Value keys = DistinctHeads(k), values = DistinctHeads(v); keys.dim(1) == values.dim(1)) {
    k = std::move(keys);
    v = std::move(values);
  }
  if (mask) q = Covering(q, mask, {0, 1, 2});
  q = Covering(Covering(q, k, {0}), v, {0});
  k = Covering(k, q, {0});
  v = Covering(v, q, {0});
  if (mask) k = Covering(k, v, {2});
  const bool is_causal = mask && IsCausal(mask, q, k);
  if (is_causal) attributes.Set({nnacl::kCausal, true});
  const Value y = Emit(PrimType_ScaledAttention, {q, k, v, is_causal ? Value() : mask}, std::move(attributes));
  return Transpose(y, {0, 2, 1, 3});
}

Value FuseProducts(const Node& node) {
  if (node.type != PrimType_MatMulFusion || node.output().dtype() != DataType_Float32) return {};
  Value weights = node.input(0), v = node.input(1);
  const bool was_reshaped = HasOneUse(weights) && RegroupsMatrices(weights->producer);
  if (was_reshaped) weights = weights->producer->input(0);
  bool is_guarded = false;
  const Value logits = SoftmaxOperand(weights, is_guarded);
  std::optional<Scores> scores = logits ? TraceScores(logits) : std::nullopt;
  if (!scores || std::min({scores->q.rank(), scores->transposed_k.rank(), v.rank()}) < 2) return {};

  Value q = Unscaled(scores->q, scores->scale), k = Unscaled(scores->transposed_k, scores->scale);
  k = Unscaled(Transposed(k, MovingLast(k.rank() - 2, k.rank())), scores->scale);
  Value mask = scores->mask;
  if (mask && mask.rank() == 3 && scores->masked_shape.size() == 3) mask = Unsqueeze(mask, {1});
  if (mask) mask = WithLeadingOnes(mask, 4);

  if (was_reshaped || scores->was_reshaped || q.rank() != 4 || k.rank() != 4 || v.rank() != 4) {
    // Heads that were merged with the batch get their axis back, which saves copying them.
    const Value& split_q = RegroupsMatrices(q->producer) ? q->producer->input(0) : q;
    const Sizes heads = BatchAndHeads(mask ? scores->masked_shape : split_q.shape());
    if (Product(heads) != Product(BatchAndHeads(node.output().shape()))) return {};
    for (Value* operand : {&q, &k, &v}) {
      *operand = AsHeads(*operand, heads);
      if (!*operand) return {};
    }
  }
  const Value y = Attend(q, k, v, mask, {{nnacl::kScale, scores->scale}, {nnacl::kZeroMaskedRows, is_guarded}});
  return !y || (node.output().rank() == 4 && !was_reshaped && !scores->was_reshaped)
             ? y
             : Reshaped(y, node.output().shape());
}

}  // namespace

void FuseAttention(Graph& graph) { Rewrite(graph, {FuseProducts}, Revisit::kNo); }

}  // namespace linnet::converter
