// MatMulBnb4: the 4-bit weights of bitsandbytes. Their 16 levels are not evenly spaced, so no scale and zero point can
// stand for them. The file keeps the codes, and a Loop decodes and multiplies one tile of rows after another.
#include <numeric>

#include "converter/import/onnx/importer.h"
#include "converter/ir/formulas.h"
#include "nnacl/ops/common/attributes.h"

namespace linnet::converter {
namespace {

// As float32 they fill 256 KB, which stays in L2 between decoding and multiplying.
constexpr int64_t kWeightsPerTile = int64_t{1} << 16;

using Bnb4Levels = std::array<float, 16>;

// A sign bit, and a 3-bit float whose largest value is 12.
constexpr Bnb4Levels kFp4Levels{0,     0.0625F / 12,  8.0F / 12,  1,  4.0F / 12,  6.0F / 12,  2.0F / 12,  3.0F / 12,
                                -0.0F, -0.0625F / 12, -8.0F / 12, -1, -4.0F / 12, -6.0F / 12, -2.0F / 12, -3.0F / 12};
// Quantiles of the normal distribution (NormalFloat).
constexpr Bnb4Levels kNf4Levels{
    -1,         -0.6961928F, -0.52507305F, -0.3949175F, -0.28444138F, -0.18477343F, -0.091050036F, 0,
    0.0795803F, 0.1609302F,  0.2461123F,   0.33791524F, 0.44070983F,  0.562617F,    0.72295684F,   1};

// [256, 2]: the two levels that each byte holds, the first in its high bits.
Value LevelPairs(int64_t quant_type) {
  if (quant_type != 0 && quant_type != 1) Fail("quant_type is ", quant_type, ", but must be 0 (FP4) or 1 (NF4)");
  const Bnb4Levels& levels = quant_type == 0 ? kFp4Levels : kNf4Levels;
  std::vector<float> pairs;
  for (const float high : levels) {
    for (const float low : levels) pairs.insert(pairs.end(), {high, low});
  }
  return Reshape(Constant(pairs), {256, 2});
}

// The weight [N, K], as tiles of whole rows and whole blocks. Rows of zeros fill the last one.
struct Bnb4Tiles {
  explicit Bnb4Tiles(OnnxNode& node)
      : rows(node.Int("N")), depth(node.Int("K")), levels(LevelPairs(node.Int("quant_type"))) {
    const int64_t block_size = node.Int("block_size");
    if (block_size < 2 || block_size > kWeightsPerTile || block_size % 2 != 0) Fail("block_size is ", block_size);
    if (!nnacl::IsValidShape(Integers{rows, depth}) || rows * depth == 0) Fail("N is ", rows, " and K is ", depth);
    if (node.input(1).dtype() != DataType_UInt8) Fail("B is ", nnacl::NameOf(node.input(1).dtype()), ", not uint8");
    // Blocks run on from one row into the next.
    const int64_t row_step = block_size / std::gcd(block_size, depth);
    rows_per_tile = nnacl::RoundUp(nnacl::CeilDiv(rows, nnacl::CeilDiv(rows * depth, kWeightsPerTile)), row_step);
    count = nnacl::CeilDiv(rows, rows_per_tile);
    const auto tiled = [&](const Value& flat, int64_t weights_per_element) {
      const int64_t given = nnacl::CeilDiv(rows * depth, weights_per_element);
      const Value padded =
          Pad(Reshape(flat, {given}), {0, count * rows_per_tile * depth / weights_per_element - given});
      return Reshape(padded, {count, rows_per_tile * depth / block_size, -1});
    };
    codes = tiled(node.input(1), 2);
    scales = tiled(node.input(2), block_size);
  }

  // [rows_per_tile, K], in float32.
  Value Decode(const Value& tile) const {
    const Value unscaled = Reshape(Gather(levels, Cast(Gather(codes, tile), DataType_Int32)), {0, -1});
    return Reshape(unscaled * Widened(Gather(scales, tile)), {rows_per_tile, depth});
  }

  int64_t rows, depth, rows_per_tile = 0, count = 0;
  Value levels, codes, scales;
};

// x [M, K] times the transpose of the weight.
Value ProductWithTranspose(const Value& x, const Bnb4Tiles& weight) {
  const Value parts = Loop(weight.count, {}, {}, [&](const Values& trip) -> Values {
    return {trip[1], Emit(PrimType_FullConnection, {x, weight.Decode(trip[0])})};
  })[0];
  const Value joined = ReshapeExactly(Transpose(parts, {1, 0, 2}), {SizeOf(x, 0), weight.count * weight.rows_per_tile});
  return Slice(joined, {0}, {weight.rows}, {1});
}

// x [M, N] times the weight.
Value ProductWithWeight(const Value& x, const Bnb4Tiles& weight) {
  const Value padded = Pad(x, {0, 0, 0, weight.count * weight.rows_per_tile - weight.rows});
  const Value parts = ReshapeExactly(padded, {SizeOf(x, 0), weight.count, weight.rows_per_tile});
  const Value zeros = Expand(Scalar(DataType_Float32, 0), {SizeOf(x, 0), weight.depth});
  return Loop(weight.count, {}, {zeros}, [&](const Values& trip) -> Values {
    return {trip[1], trip[2] + MatMul(Gather(parts, trip[0], 1), weight.Decode(trip[0]))};
  })[0];
}

Value ImportMatMulBnb4(OnnxNode& node) {
  node.Ignore("training_mode");
  const Value& a = node.input(0);
  const Bnb4Tiles weight(node);
  const bool transposes = node.Flag("transB", true);
  const Value x = Emit(PrimType_Flatten, {Widened(a)}, {{nnacl::kAxis, -1}});
  const Value y = transposes ? ProductWithTranspose(x, weight) : ProductWithWeight(x, weight);
  return Cast(ReshapeExactly(y, {ShapeOf(a, 0, -1), transposes ? weight.rows : weight.depth}), a.dtype());
}

const Importers kBnb4Importers{"com.microsoft",
                               {{"MatMulBnb4", ImportMatMulBnb4,
                                 "The weights stay in 4 bits, and each run decodes them. MatMulNBits is faster."}}};

}  // namespace
}  // namespace linnet::converter
