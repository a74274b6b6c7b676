// Attention:  softmax(scale * q k' + mask) v. Exporters differ in where they scale, how they mask, and whether heads
// have an axis of their own, so the chain is traced back from the last product, one step at a time.
#include "nnacl/ops/nn/attention.h"

#include <cmath>

#include "converter/passes/axes.h"
#include "converter/passes/masks.h"
#include "converter/passes/passes.h"
#include "converter/passes/relative_positions.h"
#include "nnacl/ops/common/attributes.h"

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
  // Before any mask broadcasts them: as they are now, and as they were where the mask was applied.
  Sizes shape, masked_shape;
  // As the product made them.
  Sizes product_shape = shape;
  double scale = 1;
  Value mask;
  RelativeTables relative;
  // The largest element of the mask that stands for a Select's fill, or 0 if there is no Select.
  double max_fill = 0;
  // No further mask may join this one.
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

// Whether two shapes hold the same matrices.
bool SameMatrices(const Sizes& a, const Sizes& b) {
  return a.size() >= 2 && b.size() >= 2 && std::equal(a.end() - 2, a.end(), b.end() - 2) && Product(a) == Product(b);
}

// What `x` was before a reshape that only regrouped its matrices.
Value Ungrouped(const Value& x) {
  return IsReshape(x->producer) && SameMatrices(x.shape(), x->producer->input(0).shape()) ? x->producer->input(0) : x;
}

bool Regroup(Scores& scores, const Value& reshaped) {
  if (!SameMatrices(scores.shape, reshaped.shape())) return false;
  scores.shape = reshaped.shape();
  scores.was_reshaped = true;
  scores.is_final = static_cast<bool>(scores.mask);
  return true;
}

// Select(condition, fill, scores), or the other way round, as a mask whose lowest elements replace the scores.
bool AddFill(Scores& scores, const Node& select, size_t fill_side) {
  const double fill = select.input(fill_side).scalar().value_or(0);
  const bool is_mild = fill > kSwallowsScores;
  if (!(fill <= kHidesKey) || (is_mild && scores.mask)) return false;
  const DataType dtype = select.output().dtype();
  scores.mask = RebuildWith(
      select, {{fill_side, Scalar(dtype, fill)}, {3 - fill_side, scores.mask ? scores.mask : Scalar(dtype, 0)}});
  // A huge fill can still be told from a bias after more is added to it. A mild one cannot.
  scores.max_fill = is_mild ? fill : kSwallowsScores;
  scores.is_final = is_mild;
  return true;
}

// A factor for each head, as in cosine attention, goes into the queries.
bool ScaleHeads(Scores& scores, const Value& factors) {
  if (scores.mask || scores.was_reshaped || factors.rank() < 2 || factors.dim(-1) != 1 || factors.dim(-2) != 1 ||
      scores.q.rank() < 2 || !Covers(scores.q, factors))
    return false;
  scores.q = scores.q * factors;
  return true;
}

// Swin splits the batch into images and windows, to add a mask for each window.
bool AddWindowMask(Scores& scores, const Value& split, const Value& mask) {
  const Sizes& merged = scores.product_shape;
  const std::optional<Integers> shape = split.static_shape();
  if (!shape || merged.size() != 4 || split.dim(2) != merged[1] || scores.max_fill != 0 || !mask.static_shape() ||
      (scores.mask && scores.masked_shape != merged) || !Covers(split, mask))
    return false;
  const Value windows = Expand(mask, {(*shape)[0], (*shape)[1], 1, 1, 1}),
              term = Reshaped(windows, {merged[0], windows.dim(2), windows.dim(3), windows.dim(4)});
  if (!term) return false;
  scores.mask = scores.mask ? scores.mask + term : term;
  scores.masked_shape = merged;
  scores.is_final = true;
  return true;
}

// It must follow the product at once, so that the scale and the mask apply to both.
bool AddRelativeKeys(Scores& scores, const Value& product, const Value& term) {
  if (product->producer->type != PrimType_MatMulFusion || product.rank() < 2 || product.dim(-1) != product.dim(-2))
    return false;
  scores.relative.keys = RelativeKeysOf(term, scores.q);
  return static_cast<bool>(scores.relative.keys);
}

// Unless `is_relative`, a term of relative positions is a mask like any other.
std::optional<Scores> TraceScores(const Value& value, bool is_relative, int steps = kMaxSteps) {
  if (steps == 0 || !HasOneUse(value) || !MadeBy(value, value->producer->type)) return std::nullopt;
  const Node& node = *value->producer;
  if (node.type == PrimType_MatMulFusion) return Scores{node.input(0), node.input(1), value.shape()};
  if (IsReshape(&node)) {
    std::optional<Scores> scores = TraceScores(node.input(0), is_relative, steps - 1);
    return scores && Regroup(*scores, value) ? scores : std::nullopt;
  }
  // Keras multiplies the keys by the queries.
  if (node.type == PrimType_Transpose && value.rank() >= 2 &&
      PermOf(node) == MovingLast(value.rank() - 2, value.rank())) {
    const Node* product = HasOneUse(node.input(0)) ? MadeBy(node.input(0), PrimType_MatMulFusion) : nullptr;
    if (!product || product->input(0).rank() < 2 || product->input(1).rank() < 2) return std::nullopt;
    return Scores{TransposedMatrices(product->input(1)), TransposedMatrices(product->input(0)), value.shape()};
  }
  double factor = 1;
  if (const Value inner = Unscaled(value, factor); inner != value) {
    std::optional<Scores> scores = TraceScores(inner, is_relative, steps - 1);
    if (!scores || scores->mask) return std::nullopt;
    scores->scale *= factor;
    return scores;
  }
  const bool adds = node.type == PrimType_AddFusion;
  if (!adds && node.type != PrimType_MulFusion && node.type != PrimType_Select) return std::nullopt;
  const size_t first = node.type == PrimType_Select ? 1 : 0;
  for (const auto& [side, other] : {std::pair(first, first + 1), std::pair(first + 1, first)}) {
    std::optional<Scores> scores = TraceScores(node.input(side), is_relative, steps - 1);
    if (!scores || node.input(side).rank() != value.rank()) continue;
    if (node.type == PrimType_MulFusion) return ScaleHeads(*scores, node.input(other)) ? scores : std::nullopt;
    if (adds && is_relative && AddRelativeKeys(*scores, node.input(side), node.input(other))) return scores;
    if (adds && value.rank() == 5 && AddWindowMask(*scores, node.input(side), node.input(other))) return scores;
    if (scores->is_final || value.rank() > 4) continue;
    if (adds) scores->mask = scores->mask ? scores->mask + node.input(other) : node.input(other);
    if (!adds && !AddFill(*scores, node, other)) continue;
    scores->masked_shape = scores->shape;
    return scores;
  }
  return std::nullopt;
}

// The operand of the softmax that makes `weights`. PyTorch guards against a row of hidden keys, by turning NaN into 0.
Value SoftmaxOperand(const Value& weights, size_t readers, bool& is_guarded) {
  const Pattern x = Any(), softmax = Op(PrimType_Softmax, {x});
  const Pattern guarded = Op(PrimType_Select, {Op(PrimType_NotEqual, {softmax, softmax}), 0, softmax});
  return Match::Find(guarded | softmax, weights, [&](const Match& m) {
    is_guarded = static_cast<bool>(m[guarded]);
    const bool is_private = (readers == 1 ? HasOneUse(weights) : weights->uses.size() == readers) &&
                            (!is_guarded || m[softmax]->uses.size() == 3);
    return is_private && m[x].axis(m.node(softmax).Get(nnacl::kAxis)) == m[x].rank() - 1 ? m[x] : Value();
  });
}

// The [batch, heads] that the matrices of `shape` are arranged in.
Sizes BatchAndHeads(const Sizes& shape) {
  const std::span leading(shape.data(), shape.size() - 2);
  if (leading.size() < 2) return {Product(leading), 1};
  return {Product(leading.first(leading.size() - 1)), leading.back()};
}

// An operand of a product of that rank, as [B, H, S, D].
Value WithHeadAxis(const Value& x, int rank) {
  if (!x) return x;
  return rank == 3 ? Unsqueeze(WithLeadingOnes(x, 3), {1}) : WithLeadingOnes(x, 4);
}

// Empty if the product that read `x` broadcast it.
Value AsHeads(Value x, Sizes shape) {
  if (x.rank() < 2 || Product(BatchAndHeads(x.shape())) != Product(shape)) return {};
  x = Ungrouped(x);
  shape.insert(shape.end(), x.shape().end() - 2, x.shape().end());
  return Reshaped(x, shape);
}

// The heads that `x` [B, H, T, D] repeats, as grouped-query attention does; otherwise `x` itself.
Value DistinctHeads(const Value& x) {
  const Node* repeat = IsReshape(x->producer) ? MadeBy(x->producer->input(0), PrimType_BroadcastTo) : nullptr;
  if (!repeat || repeat->input(0).rank() != 5 || repeat->output().rank() != 5 || repeat->input(0).dim(2) != 1) return x;
  const Value& copies = repeat->output();
  if (copies.dim(1) * copies.dim(2) != x.dim(1) || copies.dim(4) != x.dim(3)) return x;
  if (copies.dim(0) != x.dim(0) && copies.dim(3) != x.dim(2)) return x;
  Sizes shape = copies.shape();
  shape[2] = 1;
  return Squeeze(repeat->input(0).shape() == shape ? repeat->input(0) : Slice(copies, {0}, {1}, {2}), {2});
}

bool IsCausal(const Value& mask, const Value& q, const Value& k) {
  return mask.is_constant() && mask.dim(2) == q.dim(2) && mask.dim(3) == k.dim(2) &&
         HidesJustFuture(mask, kSwallowsScores);
}

Value Attend(Value q, Value k, Value v, const Value& mask, const RelativeTables& relative, Attributes attributes) {
  if (k.dim(1) != v.dim(1) || (k.dim(1) != q.dim(1) && k.dim(1) != 1)) return {};
  if (Value keys = DistinctHeads(k), values = DistinctHeads(v); keys.dim(1) == values.dim(1)) {
    k = std::move(keys);
    v = std::move(values);
  }
  q = Covering(Covering(q, k, {0}), v, {0});
  k = Covering(k, q, {0});
  v = Covering(v, q, {0});
  if (mask) k = Covering(k, v, {2});
  const bool is_causal = mask && IsCausal(mask, q, k);
  if (is_causal) attributes = attributes.With({{nnacl::kCausal, true}, {nnacl::kMaxFill, 0.0}});
  Values operands{q, k, v, is_causal ? Value() : mask};
  if (relative.keys) {
    operands.resize(nnacl::kRelativeKeys);
    operands.insert(operands.end(), {relative.keys, relative.values});
  }
  const Value y = Emit(PrimType_ScaledAttention, operands, std::move(attributes));
  return Transpose(y, {0, 2, 1, 3});
}

// Heads that were merged with the batch get their axis back, which saves copying them.
Value AttendRegrouped(const Scores& scores, const Values& qkv, const Value& y, const Attributes& attributes) {
  const Sizes heads = BatchAndHeads(scores.mask ? scores.masked_shape : Ungrouped(qkv[0]).shape());
  if (Product(heads) != Product(BatchAndHeads(y.shape())) || y.dim(-2) != qkv[0].dim(-2)) return {};
  const Value q = AsHeads(qkv[0], heads), k = AsHeads(qkv[1], heads), v = AsHeads(qkv[2], heads);
  const Value mask = WithHeadAxis(scores.mask, static_cast<int>(scores.masked_shape.size()));
  const Value result = q && k && v ? Attend(q, k, v, mask, scores.relative, attributes) : Value();
  return result ? Reshaped(result, y.shape()) : result;
}

// `node` multiplies the weights by the values.
Value FuseWeighted(const Node& node, const Value& relative_values) {
  const Value &y = node.output(), &weights = node.input(0), &v = node.input(1);
  if (node.type != PrimType_MatMulFusion || y.dtype() != DataType_Float32) return {};
  const bool is_reshaped = HasOneUse(weights) && IsReshape(weights->producer);
  bool is_guarded = false;
  const Value logits =
      SoftmaxOperand(is_reshaped ? weights->producer->input(0) : weights, relative_values ? 2 : 1, is_guarded);
  std::optional<Scores> scores = logits ? TraceScores(logits, static_cast<bool>(relative_values)) : std::nullopt;
  if (!scores || std::min({scores->q.rank(), scores->transposed_k.rank(), v.rank()}) < 2) return {};
  if (is_reshaped && !Regroup(*scores, weights)) return {};
  if (relative_values) {
    const Value& keys = scores->relative.keys;
    const bool fit = keys && keys.dim(1) == scores->q.dim(-1) && relative_values.dim(1) == v.dim(-1) &&
                     weights.dim(-2) == scores->q.dim(-2);
    const std::optional<RelativeTables> tables = fit ? Trimmed({keys, relative_values}) : std::nullopt;
    if (!tables) return {};
    scores->relative = *tables;
  }

  const Value q = Unscaled(scores->q, scores->scale);
  // A factor of the keys is none of the relative ones.
  const auto unscaled = [&](const Value& keys) { return relative_values ? keys : Unscaled(keys, scores->scale); };
  const Value k = unscaled(TransposedMatrices(unscaled(scores->transposed_k)));
  const Attributes attributes{
      {nnacl::kScale, scores->scale}, {nnacl::kZeroNanRows, is_guarded}, {nnacl::kMaxFill, scores->max_fill}};
  const int rank = y.rank();
  if (rank != 4 || scores->was_reshaped) {
    Value result = AttendRegrouped(*scores, {q, k, v}, y, attributes);
    if (result || rank > 4 || scores->was_reshaped) return result;
  }
  const auto heads = [&](const Value& x) { return WithHeadAxis(x, rank); };
  const Value mask = heads(scores->mask), queries = mask ? Covering(heads(q), mask, {0, 1, 2}) : heads(q);
  const Value result = Attend(queries, heads(k), heads(v), mask, scores->relative, attributes);
  return result && rank < 4 ? Squeeze(result, rank == 3 ? Integers{1} : Integers{0, 1}) : result;
}

Value FuseProducts(const Node& node) { return FuseWeighted(node, {}); }

}  // namespace

void FuseAttention(Graph& graph) {
  const Pattern weights = Any(), product = Op(PrimType_MatMulFusion, {weights}), term = Any();
  const auto fuse_relative = [&](const Match& m) {
    const Value table = HasOneUse(m[product]) && HasOneUse(m[term]) ? RelativeValuesOf(m[term], m[weights]) : Value();
    return table ? FuseWeighted(m.node(product), table) : table;
  };
  Rewrite(graph, {FuseProducts, {product + term, fuse_relative}}, Revisit::kNo);
}

}  // namespace linnet::converter
