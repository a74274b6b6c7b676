// ONNX Runtime's multi-head attention operators, whose masks add a penalty to the scores of padding.
#include "converter/import/onnx/microsoft/attention.h"

#include <cmath>
#include <limits>

#include "converter/import/onnx/microsoft/kv_cache.h"
#include "converter/import/onnx/ops/heads.h"
#include "converter/import/onnx/ops/quantize.h"
#include "converter/ir/formulas.h"
#include "converter/ir/operands.h"
#include "converter/ir/shorthand.h"
#include "nnacl/ops/common/attributes.h"

namespace linnet::converter {
namespace {

// The default penalty. One that is milder may be meant to leave the padding some weight.
constexpr float kHidingPenalty = -10000;

// The mask holds the ends [B] of the sequences. Their starts [B] may follow, or 2 B + 2 offsets that repeat the ends.
Value WithinBounds(const Value& mask, const Attention& attention) {
  const Value batch = SizeOf(attention.q, 0), size = SizeOf(mask, 0), has_starts = Equal(size, batch * 2);
  RequireAll(Or(Or(Equal(size, batch), has_starts), Equal(size, batch * 3 + 2)),
             "a mask of one axis must have B, 2 B or 3 B + 2 elements for a batch of B");
  const Value sequences = ReshapeExactly(PositionsOf(attention.q, 0), {batch, 1, 1, 1});
  const Value bounds = Pad(Cast(mask, DataType_Int64), {0, batch}), keys = PositionsOf(attention.k, 2);
  const Value starts = Select(has_starts, Gather(bounds, sequences + batch), 0);
  return And(Less(keys, Gather(bounds, sequences)), Not(Less(keys, starts)));
}

// Where a key is no padding. The mask has a flag for each key [B, T], for each score [B, S, T], or for each pair of
// positions up to the longest [B, 1, M, M]; or else bounds.
Value Unpadded(const Value& mask, const Attention& attention) {
  if (mask.rank() == 1) return WithinBounds(mask, attention);
  if (mask.rank() == 2) return Unsqueeze(Greater(mask, 0), {1, 2});
  if (mask.rank() == 3) return Unsqueeze(Greater(mask, 0), {1});
  const Value keys = SizeOf(attention.k, 2);
  return Greater(Slice(WithRank(mask, 4), {keys - SizeOf(attention.q, 2), 0}, {keys, keys}, {2, 3}), 0);
}

// What padding adds to the scores: -inf, which hides a NaN too, wherever the penalty would leave it no weight. A query
// that has no other key to attend to gets the penalty itself, which changes nothing if all its scores have it.
Value PaddingBias(const Attention& attention, const Value& unpadded, float penalty) {
  const DataType dtype = attention.q.dtype();
  const auto bias_of = [&](const Value& visible) { return Select(visible, Zero(dtype), kHiddenScore); };
  const Value hidden = bias_of(unpadded), others = attention.Mask(), keys = SizeOf(hidden, -1);
  Value all = others ? hidden + others : hidden;
  if (attention.causal) all = all + bias_of(NotInFuture(attention.q, keys, keys - SizeOf(attention.q, 2)));
  const Value has_key = Greater(Reduce(ReduceMode::kMax, all, {-1}, /*keep_dims=*/true), penalty / 2);
  return Max(hidden, Select(has_key, kHiddenScore, Scalar(dtype, penalty)));
}

// As in ONNX Runtime, the last query sees every key, even if there are more new keys than queries.
void MakeUnidirectional(Attention& attention, const Value& past) {
  attention.causal = attention.EndsLevel(past);
  if (attention.causal) return;
  const Value is_last = Equal(Unsqueeze(PositionsOf(attention.q, 2), {1}), SizeOf(attention.q, 2) - 1);
  attention.Allow(Or(NotInFuture(attention.q, SizeOf(attention.k, 2), past), is_last));
}

// The optional operands, which each operator has in other places.
struct AttentionOperands {
  Value mask, score_bias;
  // For a cache with spare rows: how many are in use, and which beam each belongs to.
  Value past_length, indirection;
};

// The result, the next keys and values, and the scores. `past` holds the keys and values of the cache, if there is one.
Values AttendWithCache(OnnxNode& node, const Values& qkv, const Values& past, const AttentionOperands& operands) {
  Values present{qkv[1], qkv[2]}, used = present;
  for (size_t i = 0; i < past.size(); ++i) {
    const Value &cache = WithRank(past[i], 4), &rows = qkv[i + 1], &length = operands.past_length;
    present[i] = length ? Overwritten(cache, rows, length) : Concat({cache, rows}, 2);
    used[i] = length ? FirstRows(present[i], length + SizeOf(rows, 2)) : present[i];
    if (length && operands.indirection) used[i] = FollowBeams(used[i], operands.indirection, length);
  }
  Attention attention{qkv[0], used[0], used[1], GivenScale(node)};
  if (operands.score_bias) attention.AddBias(operands.score_bias);
  if (node.Flag("unidirectional")) MakeUnidirectional(attention, SizeOf(used[0], 2) - SizeOf(qkv[1], 2));
  const float penalty = node.Float("mask_filter_value", kHidingPenalty);
  Attention penalized = attention;
  if (operands.mask) {
    const Value unpadded = Unpadded(operands.mask, attention), plain = Select(unpadded, Zero(qkv[0].dtype()), penalty);
    penalized.AddBias(plain);
    attention.AddBias(penalty <= kHidingPenalty ? PaddingBias(attention, unpadded, penalty) : plain);
  }
  // In ONNX Runtime's scores, padding has its penalty and the future has the lowest finite number.
  const Value scores =
      node.wants_output(3) ? Max(penalized.Masked(penalized.Scores()), std::numeric_limits<float>::lowest()) : Value();
  return {JoinHeads(attention.Result()), present[0], present[1], scores};
}

// Rotates halves, with the angles of GPT-NeoX.
void RotateByPosition(Values& qkv, const Value& past, int64_t given_width) {
  constexpr double kBase = 10000;
  const Value pairs = given_width > 0 ? Constant(Integers{given_width / 2}) : SizeOf(qkv[0], 3) / 2;
  const auto real = [](const Value& x) { return Cast(x, DataType_Float32); };
  const Value rates = Exp(real(Range(0, pairs)) / real(pairs) * -std::log(kBase));
  const Value angles = Unsqueeze(real(PositionsOf(qkv[0], 2) + past), {0, 2}) * rates;
  const Value cos = Cast(Emit(PrimType_Cos, {angles}), qkv[0].dtype());
  const Value sin = Cast(Emit(PrimType_Sin, {angles}), qkv[0].dtype());
  for (int i = 0; i < 2; ++i) qkv[i] = Rotate(qkv[i], cos, sin, given_width, /*interleaved=*/false);
}

// Attention and QAttention, after their projection. Their cache [2, B, heads, P, D] holds both keys and values.
Values AttendToSelf(OnnxNode& node, const Value& product, const Value& cache, const AttentionOperands& operands) {
  const Value bias = node.optional_input(2), projected = bias ? product + bias : product;
  const Integers sizes = node.Ints("qkv_hidden_sizes");
  if (!sizes.empty() && sizes.size() != 3) Fail("qkv_hidden_sizes needs 3 values");
  Values qkv =
      sizes.empty() ? EmitMany(PrimType_Split, {projected}, {{nnacl::kAxis, 2}}, 3) : Split(projected, sizes, 2);
  for (Value& part : qkv) part = SplitHeads(part, node.Int("num_heads"));
  const int64_t rotated_width = node.Int("rotary_embedding_dim", 0);
  if (node.Flag("do_rotary")) {
    const Value held = cache ? SizeOf(cache, 3) : Value(0);
    RotateByPosition(qkv, operands.past_length ? operands.past_length : held, rotated_width);
  }
  const Values results =
      AttendWithCache(node, qkv, cache ? Values{Gather(cache, 0), Gather(cache, 1)} : Values(), operands);
  return {results[0],
          node.wants_output(1) ? Concat({Unsqueeze(results[1], {0}), Unsqueeze(results[2], {0})}, 0) : Value()};
}

Values ImportAttention(OnnxNode& node) {
  const Value cache = node.optional_input(4);
  const bool has_spare_rows = node.Flag("past_present_share_buffer") && cache;
  return AttendToSelf(node, MatMul(WithRank(node.input(0), 3), node.input(1)), cache,
                      {.mask = node.optional_input(3),
                       .score_bias = node.optional_input(5),
                       .past_length = has_spare_rows ? LengthInput(node, 6) : Value()});
}

Values ImportQuantizedAttention(OnnxNode& node) {
  if (node.Flag("past_present_share_buffer")) Fail("past_present_share_buffer needs a length that QAttention lacks");
  const Value sums =
      IntegerProduct(WithRank(node.input(0), 3), node.optional_input(6), node.input(1), node.optional_input(7));
  const Value product = Cast(sums, DataType_Float32) * (Widened(node.input(3)) * Widened(node.input(4)));
  return AttendToSelf(node, Cast(product, node.input(4).dtype()), node.optional_input(8),
                      {.mask = node.optional_input(5)});
}

// The queries, keys and values of the first three inputs, in heads and with their bias.
Values UnpackHeads(OnnxNode& node, const Value& bias) {
  Values qkv;
  if (node.input(0).rank() == 3 && !node.optional_input(1))
    qkv = EmitMany(PrimType_Split, {node.input(0)}, {{nnacl::kAxis, 2}}, 3);
  for (size_t i = 0; qkv.size() < 3; ++i) {
    const Value& x = node.input(i);
    if (x.rank() == 5) {  // [B, S, heads, the rest of q, k and v, D]
      for (int part = 0; qkv.size() < 3; ++part) qkv.push_back(Reshape(Gather(x, part, 3), {0, 0, -1}));
    } else {
      qkv.push_back(x);
    }
  }
  const Value hidden = SizeOf(qkv[0], 2);
  for (int i = 0; i < 3; ++i) {
    // Keys and values that come in heads are from a cache, and have their bias already.
    if (qkv[i].rank() == 4) continue;
    if (bias) qkv[i] = qkv[i] + Slice(bias, hidden * i, hidden * i + SizeOf(qkv[i], 2));
    qkv[i] = SplitHeads(qkv[i], node.Int("num_heads"));
  }
  return qkv;
}

Values CacheInputs(const OnnxNode& node, size_t first) {
  return node.optional_input(first) ? Values{node.input(first), node.input(first + 1)} : Values();
}

Values ImportMultiHeadAttention(OnnxNode& node) {
  return AttendWithCache(node, UnpackHeads(node, node.optional_input(3)), CacheInputs(node, 6),
                         {.mask = node.optional_input(4),
                          .score_bias = node.optional_input(5),
                          .past_length = node.optional_input(8) ? LengthInput(node, 8) : Value(),
                          .indirection = node.optional_input(9)});
}

Values ImportDecoderMaskedAttention(OnnxNode& node) {
  node.Ignore("output_qk");  // The node's outputs say the same.
  const Values past = CacheInputs(node, 5);
  const bool has_spare_rows = node.Flag("past_present_share_buffer") && !past.empty();
  if (node.optional_input(8) && !node.optional_input(9))
    RequireAll(Less(LengthInput(node, 8), 2), "a beam_width above 1 needs cache_indirection");
  return AttendWithCache(node, UnpackHeads(node, node.optional_input(10)), past,
                         {.mask = node.optional_input(3),
                          .score_bias = node.optional_input(4),
                          .past_length = has_spare_rows ? LengthInput(node, 7) : Value(),
                          .indirection = node.optional_input(9)});
}

const Importers kAttentionImporters{
    "com.microsoft",
    {
        {"Attention", ImportAttention},
        {"DecoderMaskedMultiHeadAttention", ImportDecoderMaskedAttention,
         "The keys of the cache are in plain order, as on ONNX Runtime's CPU provider."},
        {"MultiHeadAttention", ImportMultiHeadAttention},
        {"QAttention", ImportQuantizedAttention},
    }};

}  // namespace

std::optional<float> GivenScale(OnnxNode& node) {
  const float scale = node.Float("scale", 0);
  return scale != 0 ? std::optional(scale) : std::nullopt;
}

Value LengthInput(const OnnxNode& node, size_t index) { return Reshape(Cast(node.input(index), DataType_Int64), {1}); }

}  // namespace linnet::converter
