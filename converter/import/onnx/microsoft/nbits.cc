#include "converter/import/onnx/microsoft/nbits.h"

#include "converter/ir/constants/weight_only.h"
#include "converter/ir/formulas.h"
#include "converter/ir/permutation.h"
#include "nnacl/kernels/integers.h"

namespace linnet::converter {
namespace {

bool IsConstantOrAbsent(const Value& operand) { return !operand || operand.is_constant(); }

// An order of the columns in which each block is a run, as GPTQ's always have. Empty if blocks differ in size.
Integers ColumnsByBlock(const Integers& blocks, int64_t block_size) {
  Integers order = Iota(blocks.size());
  std::ranges::stable_sort(order, {}, [&](int64_t column) { return blocks[column]; });
  for (int64_t k = 0; k < std::ssize(order); ++k) {
    if (blocks[order[k]] != k / block_size) return {};
  }
  return order;
}

Value Dequantized(const NBitsMatrix& weight) {
  const Value blocks =
      weight.column_blocks ? weight.column_blocks : Range(0, SizeOf(weight.codes, 1)) / weight.block_size;
  const auto spread = [&](const Value& parameter) { return Gather(Cast(parameter, DataType_Float32), blocks, 1); };
  const Value zero = weight.zero_points ? spread(weight.zero_points) : Value(1 << (weight.bits - 1));
  return (Cast(weight.codes, DataType_Float32) - zero) * spread(weight.scales);
}

}  // namespace

Value UnpackCodes(const Value& packed, int64_t bits, int64_t rows, int64_t columns) {
  if (bits != 2 && bits != 4 && bits != 8) Unsupported("weights of ", bits, " bits are not supported");
  if (packed.dtype() != DataType_UInt8) Fail("its packed inputs are ", nnacl::NameOf(packed.dtype()), ", not uint8");
  const Value bytes = Reshape(packed, {rows, -1, 1});
  Values fields;
  for (int64_t shift = 0; shift < 8; shift += bits) {
    std::array<uint8_t, 256> table{};
    for (size_t byte = 0; byte < table.size(); ++byte) table[byte] = byte >> shift & ((1U << bits) - 1);
    fields.push_back(Emit(PrimType_TableLookup, {bytes, Constant(DataType_UInt8, {256}, table.data())}));
  }
  // The last Reshape refuses rows that are too short.
  return Reshape(Slice(Reshape(Concat(fields, 2), {rows, -1}), {0}, {columns}, {1}), {rows, columns});
}

Value NBitsMatrix::Multiply(const Value& x) const {
  const bool is_quantized =
      std::ranges::all_of(Values{codes, scales, zero_points, column_blocks}, IsConstantOrAbsent) &&
      !(zero_points && IsFloat(zero_points.dtype()));
  const Integers order =
      is_quantized && column_blocks ? ColumnsByBlock(column_blocks.integers(), block_size) : Integers();
  if (!is_quantized || (column_blocks && order.empty())) return Emit(PrimType_FullConnection, {x, Dequantized(*this)});
  const auto in_order = [&](const Value& matrix) {
    return std::ranges::is_sorted(order) ? matrix : Gather(matrix, Constant(order), -1);
  };
  const QuantizedWeight weight{.codes = Cast(in_order(codes), bits == 8 ? DataType_UInt8 : DataType_UInt4),
                               .scales = scales.dtype() == DataType_Float16 ? scales : Cast(scales, DataType_Float32),
                               .zero_points = zero_points,
                               .block_size = block_size,
                               .zero_point = 1 << (bits - 1)};
  if (may_round && block_size % nnacl::kBlockRun == 0) return weight.Multiply(in_order(x));
  return Emit(PrimType_FullConnection, {in_order(x), weight.Widened()});
}

Value ImportIrregularMatMulNBits(OnnxNode& node) {
  const Value zero_points = node.optional_input(3), g_idx = node.optional_input(4), bias = node.optional_input(5);
  if (!g_idx && std::ranges::all_of(Values{node.input(1), node.input(2), zero_points}, IsConstantOrAbsent)) return {};
  const int64_t bits = node.Int("bits", 4), depth = node.Int("K"), rows = node.Int("N");
  const int64_t block_size = node.Int("block_size");
  if (!nnacl::IsValidShape(Integers{rows, depth}) || rows * depth == 0) Fail("N is ", rows, " and K is ", depth);
  const int64_t blocks = nnacl::CeilDiv(depth, block_size);
  NBitsMatrix weight{.codes = UnpackCodes(node.input(1), bits, rows, depth),
                     .scales = Reshape(node.input(2), {rows, blocks}),
                     .bits = bits,
                     .block_size = block_size,
                     .may_round = node.Int("accuracy_level", 0) == 4};
  if (zero_points) {
    weight.zero_points = IsFloat(zero_points.dtype()) ? Reshape(zero_points, {rows, blocks})
                                                      : UnpackCodes(zero_points, bits, rows, blocks);
  }
  // It may be padded to whole blocks.
  if (g_idx) weight.column_blocks = Reshape(Slice(g_idx, {0}, {depth}), {depth});
  const Value x = Widened(node.input(0));
  const Value y = weight.Multiply(ReshapeExactly(x, {ShapeOf(x, 0, -1), depth}));
  return Cast(bias ? y + Widened(bias) : y, node.input(0).dtype());
}

}  // namespace linnet::converter
