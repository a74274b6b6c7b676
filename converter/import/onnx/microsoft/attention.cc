// The attention operators that ONNX Runtime's optimisers and model builders write.
#include "converter/import/onnx/importer.h"
#include "converter/import/onnx/ops/heads.h"
#include "converter/ir/operands.h"
#include "converter/ir/shorthand.h"
#include "nnacl/ops/common/attributes.h"

namespace linnet::converter {
namespace {

std::optional<float> ScaleOf(OnnxNode& node) {
  const float scale = node.Float("scale", 0);
  return scale != 0 ? std::optional(scale) : std::nullopt;
}

void RefuseInputsFrom(const OnnxNode& node, size_t first, const char* feature) {
  for (size_t i = first; i < node.inputs().size(); ++i) {
    if (node.optional_input(i)) Unsupported(feature, " (input ", i, ") is not supported");
  }
}

void RefuseAttribute(OnnxNode& node, const char* name) {
  if (node.Int(name, 0) > 0) Unsupported("attribute ", name, " is not supported");
}

// One number a sequence, shaped to broadcast over the scores.
Value ForEachSequence(const Value& x) { return Reshape(Cast(x, DataType_Int64), {-1, 1, 1, 1}); }

// The mask holds a flag for each key [B, T] or for each score [B, S, T], or the ends [B] of the sequences, which their
// starts may follow.
Value AllowedKeys(const Value& mask, const Attention& attention) {
  if (mask.rank() == 2) return Unsqueeze(Greater(mask, 0), {1, 2});
  if (mask.rank() == 3) return Unsqueeze(Greater(mask, 0), {1});
  if (mask.rank() != 1) Unsupported("a mask of ", mask.rank(), " axes is not supported");
  const Value batch = SizeOf(attention.q, 0), keys = PositionsOf(attention.k, 2);
  const Value bounds = Reshape(Pad(mask, {0, batch * 2 - SizeOf(mask, 0)}), {2, -1});
  return And(Less(keys, ForEachSequence(Gather(bounds, 0))), Not(Less(keys, ForEachSequence(Gather(bounds, 1)))));
}

// What Attention and MultiHeadAttention share, once they have their heads.
Attention Masked(OnnxNode& node, Attention attention, const Value& mask, const Value& past_length) {
  attention.scale = ScaleOf(node);
  const float penalty = node.Float("mask_filter_value", -10000);
  if (mask) attention.Allow(AllowedKeys(mask, attention), penalty);
  if (const Value bias = node.optional_input(5)) attention.AddBias(bias);
  if (node.Flag("unidirectional")) attention.MakeCausal(past_length);
  return attention;
}

Values ImportAttention(OnnxNode& node) {
  RefuseAttribute(node, "past_present_share_buffer");
  RefuseAttribute(node, "do_rotary");
  node.Ignore("rotary_embedding_dim");
  const Value product = MatMul(WithRank(node.input(0), 3), node.input(1)), bias = node.optional_input(2);
  const Value projected = bias ? product + bias : product, past = node.optional_input(4);
  const Integers sizes = node.Ints("qkv_hidden_sizes");
  if (!sizes.empty() && sizes.size() != 3) Fail("qkv_hidden_sizes needs 3 values");
  Values qkv =
      sizes.empty() ? EmitMany(PrimType_Split, {projected}, {{nnacl::kAxis, 2}}, 3) : Split(projected, sizes, 2);
  for (Value& part : qkv) part = SplitHeads(part, node.Int("num_heads"));
  for (int i = 1; past && i < 3; ++i) qkv[i] = Concat({Gather(past, i - 1), qkv[i]}, 2);
  const Attention attention =
      Masked(node, {qkv[0], qkv[1], qkv[2]}, node.optional_input(3), past ? SizeOf(past, 3) : 0);
  return {JoinHeads(attention.Result()),
          node.wants_output(1) ? Concat({Unsqueeze(qkv[1], {0}), Unsqueeze(qkv[2], {0})}, 0) : Value()};
}

Values ImportMultiHeadAttention(OnnxNode& node) {
  RefuseInputsFrom(node, 8, "a cache that is updated in place");
  const int64_t heads = node.Int("num_heads");
  const Value bias = node.optional_input(3), past_key = node.optional_input(6);
  Values qkv;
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
    qkv[i] = SplitHeads(qkv[i], heads);
    if (i > 0 && past_key) qkv[i] = Concat({node.input(5 + i), qkv[i]}, 2);
  }
  const Attention attention =
      Masked(node, {qkv[0], qkv[1], qkv[2]}, node.optional_input(4), past_key ? SizeOf(past_key, 2) : 0);
  return {JoinHeads(attention.Result()), qkv[1], qkv[2],
          node.wants_output(3) ? attention.Masked(attention.Scores()) : Value()};
}

// `cache` [B, heads, P, D], grown to at least `length`, with `rows` [B, heads, S, D] written at `positions` [B, S].
Value Updated(const Value& cache, const Value& length, const Value& rows, const Value& positions) {
  const Value grown = Pad(cache, {0, 0, 0, 0, 0, 0, Max(length - SizeOf(cache, 2), 0), 0});
  const Value lanes = Reshape(Range(0, SizeOf(rows, 0) * SizeOf(rows, 1)), {ShapeOf(rows, 0, 2), 1});
  const Value places = Unsqueeze(lanes * SizeOf(grown, 2) + Unsqueeze(positions, {1}), {3});
  return ReshapeExactly(Emit(PrimType_ScatterNd, {Reshape(grown, {-1, SizeOf(rows, 3)}), places, rows}),
                        ShapeOf(grown));
}

Values ImportGroupQueryAttention(OnnxNode& node) {
  RefuseInputsFrom(node, 12, "a quantised cache, a norm of the heads or padded queries");
  for (const char* name : {"qk_output", "sliding_window_cache"}) RefuseAttribute(node, name);
  const int64_t heads = node.Int("num_heads"), groups = node.Int("kv_num_heads");
  Values qkv = node.optional_input(1)
                   ? Values{SplitHeads(node.input(0), heads), SplitHeads(node.input(1), groups),
                            SplitHeads(node.input(2), groups)}
                   : Split(SplitHeads(node.input(0), Value(groups) * 2 + heads), {heads, groups, groups}, 1);
  const Value length = Reshape(Cast(node.input(6), DataType_Int64), {1});
  const Value ends = Reshape(Cast(node.input(5), DataType_Int64), {-1, 1}) + 1;
  // The new tokens end each sequence, except in a first prompt, whose padding comes after them.
  const Value positions = Max(ends - SizeOf(qkv[0], 2), 0) + PositionsOf(qkv[0], 2);

  const bool interleaved = node.Flag("rotary_interleaved");
  if (node.Flag("do_rotary")) {
    const Value given = node.optional_input(9), ids = given ? given : positions;
    const Value cos = Gather(node.input(7), ids), sin = Gather(node.input(8), ids);
    const int64_t width = 2 * cos.static_dim(-1).value_or(0);
    for (int i = 0; i < 2; ++i) qkv[i] = Rotate(qkv[i], cos, sin, width, interleaved);
  }
  // A cache that stays in the session has no spare room and no padding, so the new rows go at its end.
  const bool is_state = node.optional_input(3) && node.input(3)->becomes_state;
  if (is_state) {
    const Value expected = SizeOf(node.input(3), 2) + SizeOf(node.input(0), 1);
    Require(
        Emit(PrimType_All, {Equal(Concat({Reshape(ends, {-1}), length}, 0), expected)}, {{nnacl::kKeepDims, false}}),
        "the lengths of the sequences must be that of the state plus the new tokens");
  }
  for (int i = 1; node.optional_input(3) && i < 3; ++i) {
    const Value cache = WithRank(node.input(2 + i), 4);
    qkv[i] = is_state ? Concat({cache, qkv[i]}, 2) : Updated(cache, length, qkv[i], positions);
  }

  const auto used = [&](const Value& cache) { return is_state ? cache : Slice(cache, {0}, length, {2}); };
  Attention attention{qkv[0], used(qkv[1]), used(qkv[2]), ScaleOf(node), node.Float("softcap", 0)};
  const Value keys = PositionsOf(attention.k, 2), queries = Unsqueeze(positions, {1, 3});
  Value allowed = Less(keys, ForEachSequence(ends));
  const bool is_causal = node.Flag("causal", true);
  if (is_causal) allowed = And(allowed, Not(Greater(keys, queries)));
  const int64_t window = node.Int("local_window_size", -1);
  if (window >= 0) allowed = And(allowed, Greater(keys, queries - window));
  const Value sink = node.optional_input(11);
  const bool has_sink = node.Int("smooth_softmax", 0) > 0 || sink;
  if (is_state && window < 0 && !has_sink) {
    attention.causal = is_causal;
  } else {
    attention.Allow(allowed);
  }
  if (const Value bias = node.optional_input(10)) attention.AddBias(Slice(bias, {0}, length, {3}));
  if (has_sink) attention.AddSink(sink ? sink : Scalar(attention.q.dtype(), 0));
  return {JoinHeads(attention.Result()), qkv[1], qkv[2]};
}

Value ImportRotaryEmbedding(OnnxNode& node) {
  RefuseAttribute(node, "is_packed_batching");
  node.Ignore("scale");  // ONNX Runtime reads it, and never uses it.
  const Value &x = node.input(0), &ids = node.input(1), &cos = node.input(2);
  const bool packed = x.rank() == 3;
  const int64_t heads = node.Int("num_heads", 0), width = node.Int("rotary_embedding_dim", 0);
  const Value unpacked = packed ? SplitHeads(x, heads > 0 ? heads : SizeOf(x, 2) / (SizeOf(cos, 1) * 2)) : x;
  // A single id is that of the first token.
  const Value positions = ids.rank() == 2 ? ids : Unsqueeze(PositionsOf(unpacked, 2) + ids, {0});
  const auto angles = [&](const Value& table) {
    return Gather(width > 0 ? Slice(table, {0}, {width / 2}, {1}) : table, positions);
  };
  const Value y = Rotate(unpacked, angles(cos), angles(node.input(3)), width, node.Flag("interleaved"));
  return packed ? JoinHeads(y) : y;
}

const Importers kAttentionImporters{
    "com.microsoft",
    {
        {"Attention", ImportAttention, "Without do_rotary, shared cache buffers and masks of four axes."},
        {"GroupQueryAttention", ImportGroupQueryAttention,
         "Without quantised or sliding caches, head norms, query_seqlens and the scores as an output."},
        {"MultiHeadAttention", ImportMultiHeadAttention, "Without shared cache buffers."},
        {"RotaryEmbedding", ImportRotaryEmbedding, "Without packed batches."},
    }};

}  // namespace
}  // namespace linnet::converter
