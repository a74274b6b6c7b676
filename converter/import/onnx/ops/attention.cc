// ONNX's own attention operators.
#include "converter/import/onnx/importer.h"
#include "converter/import/onnx/ops/heads.h"
#include "converter/ir/shorthand.h"

namespace linnet::converter {
namespace {

std::optional<float> ScaleOf(OnnxNode& node) {
  return node.Has("scale") ? std::optional(node.Float("scale")) : std::nullopt;
}

// The type to compute in: at least float32, and more if the operands or the softmax ask for it.
DataType WorkingType(OnnxNode& node) {
  const bool wide = node.Dtype("softmax_precision", DataType_Float32) == DataType_Float64;
  return wide || node.input(0).dtype() == DataType_Float64 ? DataType_Float64 : DataType_Float32;
}

void ApplyMask(OnnxNode& node, Value mask, Attention& attention) {
  const bool boolean = mask.dtype() == DataType_Bool;
  if (!boolean) mask = Cast(mask, attention.q.dtype());
  // From opset 24 on, a short mask hides the keys that it does not reach.
  if (node.opset() >= 24 && mask.rank() > 0 && mask.dim(-1) != attention.k.dim(2)) {
    const Value hidden = boolean ? Value() : Scalar(mask.dtype(), kHiddenScore);
    const Value missing = SizeOf(attention.k, 2) - SizeOf(mask, -1);
    RequireAll(Not(Less(missing, 0)), "attn_mask is longer than the keys");
    mask = Pad(mask, {Constant(Integers(2 * mask.rank() - 1, 0)), missing}, hidden);
  }
  if (boolean) return attention.Allow(mask);
  attention.AddBias(mask);
}

Values ImportAttention(OnnxNode& node) {
  const DataType dtype = node.input(0).dtype(), working = WorkingType(node);
  const bool packed = node.input(0).rank() == 3;
  const auto heads_of = [&](size_t input, const char* count) {
    node.Ignore(count);
    return packed ? SplitHeads(node.input(input), node.Int(count)) : WithRank(node.input(input), 4);
  };
  Value k = heads_of(1, "kv_num_heads"), v = heads_of(2, "kv_num_heads");
  const Value past_key = node.optional_input(4);
  if (past_key) {
    k = Concat({past_key, k}, 2);
    v = Concat({node.input(5), v}, 2);
  }
  Attention attention{Cast(heads_of(0, "q_num_heads"), working), Cast(k, working), Cast(v, working), ScaleOf(node),
                      node.Float("softcap", 0)};
  if (const Value mask = node.optional_input(3)) ApplyMask(node, mask, attention);
  Value past = past_key ? SizeOf(past_key, 2) : Value(0);
  if (const Value lengths = node.optional_input(6)) {
    const Value ends = Reshape(lengths, {-1, 1, 1, 1});
    RequireAll(Not(Or(Less(ends, 0), Greater(ends, SizeOf(k, 2)))),
               "nonpad_kv_seqlen must lie between 0 and the number of keys");
    attention.Allow(Less(PositionsOf(k, 2), ends));
    // By an erratum of opset 24 (onnx pull request 8068), the queries are the last tokens of a static cache.
    if (!past_key) past = ends - SizeOf(attention.q, 2);
  }
  if (node.Flag("is_causal")) attention.MakeCausal(past);

  const int64_t stage = node.Int("qk_matmul_output_mode", 0);
  if (stage < 0 || stage > 3) Fail("qk_matmul_output_mode is ", stage, ", but must lie between 0 and 3");
  Value scores;
  if (node.wants_output(3)) {
    scores = attention.Scores();
    if (stage >= 1) scores = attention.Capped(scores);
    if (stage >= 2) scores = attention.Masked(scores);
    scores = Cast(stage == 3 ? attention.Probabilities(scores) : scores, dtype);
  }
  const Value y = attention.Result();
  return {Cast(packed ? JoinHeads(y) : y, dtype), k, v, scores};
}

Value ImportFlexAttention(OnnxNode& node) {
  const DataType dtype = node.input(0).dtype();
  const DataType working = node.Dtype("softmax_precision", dtype == DataType_Float64 ? dtype : DataType_Float32);
  const auto operand = [&](size_t index) { return Cast(WithRank(node.input(index), 4), working); };
  const auto modified = [&](const char* name, const Value& x) {
    const Values results = node.Has(name) ? node.Body(name, {x}) : Values{x};
    if (results.size() != 1) Fail(name, " must have one output");
    return results[0];
  };
  const Attention attention{operand(0), operand(1), operand(2), ScaleOf(node)};
  const Value probabilities = attention.Probabilities(modified("score_mod", attention.Scores()));
  return Cast(attention.Weigh(modified("prob_mod", probabilities)), dtype);
}

Values ImportLinearAttention(OnnxNode& node) {
  enum Rule { kGatedDelta, kLinear, kGated, kDelta };
  const auto rule = node.Choice<Rule>("update_rule", "gated_delta linear gated delta");
  const bool gated = rule == kGated || rule == kGatedDelta, delta = rule == kDelta || rule == kGatedDelta;
  const int64_t heads = node.Int("kv_num_heads"), query_heads = node.Int("q_num_heads");
  if (heads < 1 || query_heads % heads != 0) Fail("q_num_heads must be a multiple of kv_num_heads");
  node.Ignore("chunk_size");
  const DataType dtype = node.input(0).dtype();
  const auto operand = [&](size_t index) { return Cast(node.input(index), DataType_Float32); };
  const Value q = SplitHeads(operand(0), query_heads), k = SplitHeads(operand(1), heads);
  const Value v = SplitHeads(operand(2), heads), past = node.optional_input(3);
  const Value decay = gated ? Exp(SplitHeads(operand(4), heads)) : Value();
  const Value rate = delta ? Unsqueeze(Transpose(operand(5), {0, 2, 1}), {3}) : Value();
  const Value first_state =
      past ? operand(3) : Expand(Scalar(DataType_Float32, 0), {ShapeOf(k, 0, 2), SizeOf(k, 3), SizeOf(v, 3)});

  const Values results = Loop(Squeeze(SizeOf(q, 2), {0}), {}, {first_state}, [&](const Values& arguments) -> Values {
    const auto row = [&](const Value& x) { return Gather(x, Unsqueeze(arguments[0], {0}), 2); };
    const auto column = [&](const Value& x) { return Transpose(row(x), {0, 1, 3, 2}); };
    Value state = gated ? arguments[2] * column(decay) : arguments[2];
    state = state + column(k) * (delta ? row(rate) * (row(v) - MatMul(row(k), state)) : row(v));
    return {arguments[1], state, MatMul(Reshape(row(q), {0, heads, query_heads / heads, 0}), state)};
  });

  const float scale = node.Float("scale", 0);
  const Value steps = ReshapeExactly(results[1], {SizeOf(q, 2), SizeOf(q, 0), SizeOf(v, 3) * query_heads});
  const Value y = Transpose(steps, {1, 0, 2}) * (scale != 0 ? scale : 1 / Sqrt(Cast(SizeOf(q, 3), DataType_Float32)));
  return {Cast(y, dtype), Cast(results[0], past ? past.dtype() : dtype)};
}

Value ImportRotaryEmbedding(OnnxNode& node) {
  const Value &x = node.input(0), positions = node.optional_input(3);
  const bool packed = x.rank() == 3;
  const int64_t heads = node.Int("num_heads", 0), width = node.Int("rotary_embedding_dim", 0);
  const auto angles = [&](size_t index) {
    const Value table = WithRank(positions ? Gather(node.input(index), positions) : node.input(index), 3);
    return width > 0 ? Reshape(table, {0, 0, width / 2}) : table;
  };
  const Value y = Rotate(packed ? SplitHeads(x, heads) : x, angles(1), angles(2), width, node.Flag("interleaved"));
  return packed ? JoinHeads(y) : y;
}

const Importers kAttentionImporters{"",
                                    {
                                        {"Attention", ImportAttention},
                                        {"LinearAttention", ImportLinearAttention},
                                        {"RotaryEmbedding", ImportRotaryEmbedding},
                                    }};
const Importers kPreviewImporters{"ai.onnx.preview", {{"FlexAttention", ImportFlexAttention}}};

}  // namespace
}  // namespace linnet::converter
