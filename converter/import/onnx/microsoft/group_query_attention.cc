// GroupQueryAttention, which ONNX Runtime's model builder writes for decoders.
#include "converter/import/onnx/importer.h"
#include "converter/import/onnx/microsoft/attention.h"
#include "converter/import/onnx/microsoft/kv_cache.h"
#include "converter/import/onnx/ops/heads.h"
#include "converter/ir/formulas.h"
#include "converter/ir/operands.h"

namespace linnet::converter {
namespace {

enum GroupQueryInput : uint8_t {
  kPastKeyInput = 3,
  kLastPositionsInput = 5,
  kTotalLengthInput,
  kCosInput,
  kSinInput,
  kPositionIdsInput,
  kScoreBiasInput,
  kHeadSinkInput,
  kQueryNormInput = 14,
  kQueryLengthsInput = 16,
};

void RefuseOtherCaches(OnnxNode& node) {
  if (node.Flag("sliding_window_cache")) Unsupported("attribute sliding_window_cache is not supported");
  for (const char* name : {"k_quant_type", "v_quant_type"}) {
    if (node.String(name, "NONE") != "NONE") Unsupported("a quantised cache (", name, ") is not supported");
  }
  node.Ignore("kv_cache_bit_width");
}

Values GroupedHeads(OnnxNode& node) {
  const int64_t heads = node.Int("num_heads"), groups = node.Int("kv_num_heads");
  if (node.optional_input(1))
    return {SplitHeads(node.input(0), heads), SplitHeads(node.input(1), groups), SplitHeads(node.input(2), groups)};
  return Split(SplitHeads(node.input(0), Value(groups) * 2 + heads), {heads, groups, groups}, 1);
}

// The RMS norm of each head of the queries and the keys.
void NormalizeHeads(OnnxNode& node, Values& qkv) {
  const float both = node.Float("qk_norm_epsilon", 1e-6F);
  for (size_t i = 0; i < 2; ++i) {
    const float epsilon = node.Float(i == 0 ? "q_norm_epsilon" : "k_norm_epsilon", both);
    const Value weight = node.optional_input(kQueryNormInput + i);
    if (!weight) continue;
    const Value x = Widened(qkv[i]), power = Reduce(ReduceMode::kMean, Square(x), {-1}, /*keep_dims=*/true);
    qkv[i] = Cast(x / Sqrt(power + epsilon) * Widened(weight), qkv[i].dtype());
  }
}

// The rows [B, S] of the rotary tables for tokens at `positions`, in sequences that end at `ends`.
Value RotaryIds(const OnnxNode& node, const Value& positions, const Value& ends) {
  const Value given = node.optional_input(kPositionIdsInput);
  const bool has_padded_chunks = static_cast<bool>(node.optional_input(kQueryLengthsInput));
  // The padding of the last chunk may lie beyond the tables.
  if (!given) return has_padded_chunks ? Min(positions, ends - 1) : positions;
  const Value count = SizeOf(positions, 1);
  Value ids = Slice(WithRank(given, 2), {0}, count, {1});
  if (has_padded_chunks) return ids;
  // In a first prompt, every sequence counts on from the very first id.
  const Value counted = Slice(given, {0, 0}, {1, 1}) + PositionsOf(positions, 1);
  return Select(Equal(LengthInput(node, kTotalLengthInput), count), counted, ids);
}

void RotateHeads(OnnxNode& node, Values& qkv, const Value& positions, const Value& ends) {
  const bool interleaved = node.Flag("rotary_interleaved");
  if (!node.Flag("do_rotary")) return;
  const Value ids = RotaryIds(node, positions, ends);
  const Value cos = Gather(node.input(kCosInput), ids), sin = Gather(node.input(kSinInput), ids);
  const auto rotated = [&](const Value& x) {
    if (const std::optional<int64_t> pairs = cos.static_dim(-1)) return Rotate(x, cos, sin, 2 * *pairs, interleaved);
    const Value width = SizeOf(cos, -1) * 2;
    return Concat({Rotate(Slice(x, {0}, width, {3}), cos, sin, 0, interleaved), Slice(x, width, SizeOf(x, 3), {3})}, 3);
  };
  for (int i = 0; i < 2; ++i) qkv[i] = rotated(qkv[i]);
}

// The scores before or after the softmax. Those of hidden keys are 0.
Value ScoresOutput(OnnxNode& node, const Attention& attention) {
  const int64_t stage = node.Int("qk_output", 0);
  if (!node.wants_output(3)) return {};
  if (stage != 1 && stage != 2) Fail("qk_output is ", stage, ", but must be 1 or 2 for the scores to be an output");
  const Value scores = attention.Masked(attention.Capped(attention.Scores()));
  return stage == 1 ? Select(Equal(scores, kHiddenScore), 0, scores) : attention.Probabilities(scores);
}

Values ImportGroupQueryAttention(OnnxNode& node) {
  RefuseOtherCaches(node);
  Values qkv = GroupedHeads(node);
  const auto per_sequence = [&](size_t index) { return Reshape(Cast(node.input(index), DataType_Int64), {-1, 1}); };
  const Value length = LengthInput(node, kTotalLengthInput), ends = per_sequence(kLastPositionsInput) + 1;
  const Value queries = SizeOf(qkv[0], 2), past_key = node.optional_input(kPastKeyInput);
  // The new tokens end each sequence, but for their padding: what query_seqlens leaves out, or the rest of a first
  // prompt.
  const Value unpadded =
      node.optional_input(kQueryLengthsInput) ? per_sequence(kQueryLengthsInput) : Min(ends, queries);
  const Value past = ends - unpadded, positions = past + PositionsOf(qkv[0], 2);
  NormalizeHeads(node, qkv);
  RotateHeads(node, qkv, positions, ends);

  // A cache that stays in the session has no spare room and no padding, so the new rows go at its end.
  const bool is_state = past_key && past_key->becomes_state;
  if (is_state) {
    const Value last = node.optional_input(kQueryLengthsInput) ? past + queries : ends;
    RequireAll(Equal(Concat({Reshape(ends, {-1}), Reshape(last, {-1}), length}, 0), SizeOf(past_key, 2) + queries),
               "the lengths of the sequences must be that of the state plus the new tokens");
  } else {
    RequireAll(Not(Or(Less(Min(past, unpadded), 0), Or(Greater(unpadded, queries), Greater(ends, length)))),
               "seqlens_k and query_seqlens must count tokens that lie within total_sequence_length");
    if (!past_key) RequireAll(Equal(past, 0), "seqlens_k counts earlier tokens, but there is no past_key");
  }
  for (size_t i = 1; past_key && i < 3; ++i) {
    const Value cache = WithRank(node.input(kPastKeyInput + i - 1), 4);
    qkv[i] = is_state ? Concat({cache, qkv[i]}, 2) : Extended(cache, qkv[i], past, length);
  }

  const auto used = [&](const Value& cache) { return is_state ? cache : FirstRows(cache, length); };
  Attention attention{qkv[0], used(qkv[1]), used(qkv[2]), GivenScale(node), node.Float("softcap", 0)};
  const Value keys = PositionsOf(attention.k, 2), places = Unsqueeze(positions, {1, 3});
  const bool is_causal = node.Flag("causal", true);
  attention.causal = is_causal && is_state;
  if (!is_state) attention.Allow(Less(keys, Unsqueeze(ends, {2, 3})));
  if (!is_state && is_causal) attention.Allow(Not(Greater(keys, places)));
  if (const int64_t window = node.Int("local_window_size", -1); window >= 0)
    attention.Allow(Greater(keys, places - window));
  if (const Value bias = node.optional_input(kScoreBiasInput)) attention.AddBias(Slice(bias, {0}, length, {3}));
  const Value sinks = node.optional_input(kHeadSinkInput);
  if (node.Int("smooth_softmax", 0) > 0 || sinks)
    attention.sinks = sinks ? Cast(sinks, qkv[0].dtype()) : Expand(Zero(qkv[0].dtype()), SizeOf(qkv[0], 1));
  return {JoinHeads(attention.Result()), qkv[1], qkv[2], ScoresOutput(node, attention)};
}

const Importers kGroupQueryImporters{
    "com.microsoft", {{"GroupQueryAttention", ImportGroupQueryAttention, "Without quantised or sliding caches."}}};

}  // namespace
}  // namespace linnet::converter
