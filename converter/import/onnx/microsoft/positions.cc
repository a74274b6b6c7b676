// ONNX Runtime's operators that tell attention where a token is.
#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "converter/import/onnx/importer.h"
#include "converter/import/onnx/ops/heads.h"
#include "converter/ir/operands.h"
#include "converter/ir/shorthand.h"

namespace linnet::converter {
namespace {

// It bounds the table of buckets. T5 uses 128.
constexpr int64_t kMaxBucketDistance = 1 << 16;

Value ImportRotaryEmbedding(OnnxNode& node) {
  node.Ignore("is_packed_batching");  // It only lets a sequence be longer than the tables.
  node.Ignore("scale");               // ONNX Runtime reads it, and never uses it.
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

// T5 gives half of its buckets to one distance each, and spreads the others logarithmically up to `max_distance`.
int64_t BucketOf(int64_t distance, int64_t buckets, int64_t max_distance) {
  const int64_t exact = buckets / 2;
  if (distance < exact) return distance;
  const auto log_of = [&](int64_t x) { return std::log(static_cast<double>(x) / static_cast<double>(exact)); };
  // So that rounding does not put a distance that starts a bucket into the one before.
  constexpr double kSlack = 1e-9;
  const double further = log_of(distance) / log_of(max_distance) * static_cast<double>(buckets - exact);
  return std::min(exact + static_cast<int64_t>(further + kSlack), buckets - 1);
}

Value ImportRelativePositionBias(OnnxNode& node) {
  const Value table = WithRank(node.input(0), 2);
  const bool is_bidirectional = node.Flag("is_bidirectional");
  const int64_t reach = node.Int("max_distance");
  const int64_t per_direction = table.static_dim(0).value_or(0) / (is_bidirectional ? 2 : 1);
  if (per_direction < 2) Fail("bias_table must have a fixed number of buckets, at least 2 for each direction");
  if (reach <= per_direction / 2 || reach > kMaxBucketDistance)
    Fail("max_distance is ", reach, ", but must lie between ", per_direction / 2 + 1, " and ", kMaxBucketDistance);
  Integers buckets;
  for (int64_t offset = -reach; offset <= reach; ++offset) {
    const int64_t bucket = BucketOf(std::abs(offset), per_direction, reach);
    buckets.push_back(offset <= 0 ? bucket : is_bidirectional ? per_direction + bucket : 0);
  }
  // The table is declared as [buckets, heads], but its elements lie head by head.
  const Value by_offset = Gather(ReshapeExactly(table, {SizeOf(table, 1), SizeOf(table, 0)}), Constant(buckets), 1);
  const Value offsets = Range(0, OnlyElement(node.input(2))) - Unsqueeze(Range(0, OnlyElement(node.input(1))), {1});
  return Unsqueeze(Gather(by_offset, Min(Max(offsets, -reach), reach) + reach, 1), {0});
}

const Importers kPositionImporters{"com.microsoft",
                                   {
                                       {"RelativePositionBias", ImportRelativePositionBias},
                                       {"RotaryEmbedding", ImportRotaryEmbedding},
                                   }};

}  // namespace
}  // namespace linnet::converter
