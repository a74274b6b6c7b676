// ONNX Runtime's operators on weights with a scale for each block.
#include "converter/import/onnx/importer.h"
#include "converter/import/onnx/microsoft/nbits.h"
#include "converter/ir/constants/encoding.h"
#include "converter/ir/constants/folding.h"
#include "converter/ir/constants/weight_only.h"
#include "converter/ir/formulas.h"
#include "converter/ir/graph.h"
#include "nnacl/kernels/integers.h"
#include "nnacl/ops/common/number.h"
#include "nnacl/ops/quantized/quantize.h"

namespace linnet::converter {
namespace {

int BitsOf(OnnxNode& node) {
  const int64_t bits = node.Int("bits", 4);
  if (bits != 2 && bits != 4 && bits != 8) Unsupported("weights of ", bits, " bits are not supported");
  return static_cast<int>(bits);
}

// Bytes that each hold several numbers, the first in the lowest bits, as a matrix with a byte for each. Rows are
// padded.
Value Unpacked(const Value& packed, int bits, int64_t rows, int64_t columns, DataType dtype) {
  if (!packed.is_constant() || packed.dtype() != DataType_UInt8)
    Unsupported("its packed inputs must be uint8 constants");
  const int64_t bytes = packed.tensor().count(), row_bytes = bytes / std::max<int64_t>(rows, 1);
  if (rows < 1 || columns < 1 || row_bytes * rows != bytes || row_bytes * 8 / bits < columns)
    Fail("an input of shape ", ToString(packed.shape()), " cannot hold ", rows, " rows of ", columns, " numbers of ",
         bits, " bits");
  return ComputeOnce("unpack", {packed, Constant(Integers{bits, rows, columns, dtype})}, [&] {
    Array array = Array::Allocate(dtype, Integers{rows, columns});
    auto* next = array.tensor.data<uint8_t>();
    for (int64_t row = 0; row < rows; ++row) {
      const uint8_t* from = packed.tensor().data<uint8_t>() + row * row_bytes;
      for (int64_t bit = 0; bit < columns * bits; bit += bits)
        *next++ = from[bit >> 3] >> (bit & 7) & ((1 << bits) - 1);
    }
    return Value(std::move(array));
  });
}

// The constant that the codes stand for, with zero points that are floats.
Value WithRealZeroPoints(const QuantizedWeight& weight, const Value& zero_points) {
  return ComputeOnce("decode", {weight.codes, weight.scales, zero_points, weight.block_size}, [&] {
    const std::vector<double> scales = weight.scales.numbers(), zeros = zero_points.numbers();
    Encoding encoding = Encoding::Of(*weight.codes->constant);
    encoding.block_shape = {1, weight.block_size};
    encoding.parameters.clear();
    for (size_t i = 0; i < scales.size(); ++i)
      encoding.parameters.push_back({static_cast<float>(scales[i]), static_cast<float>(zeros[i])});
    return Decoded(std::move(encoding));
  });
}

DataType CodeType(int bits) { return bits == 8 ? DataType_UInt8 : DataType_UInt4; }

Value AsScales(const Value& scales, const Integers& shape) {
  return Reshape(scales.dtype() == DataType_Float16 ? scales : Cast(scales, DataType_Float32), shape);
}

Value ImportMatMulNBits(OnnxNode& node) {
  const int bits = BitsOf(node);
  const int64_t depth = node.Int("K"), rows = node.Int("N"), block_size = node.Int("block_size");
  // 4 allows the input to be rounded to 8 bits.
  const bool may_round = node.Int("accuracy_level", 0) == 4;
  if (block_size < 1 || block_size > nnacl::kMaxElements) Fail("block_size is ", block_size);
  if (node.Int("weight_prepacked", 0) != 0) Unsupported("weights that are packed for a GPU are not supported");
  if (Value y = ImportIrregularMatMulNBits(node)) return y;
  QuantizedWeight weight{.codes = Unpacked(node.input(1), bits, rows, depth, CodeType(bits)),
                         .block_size = block_size,
                         .zero_point = 1 << (bits - 1)};
  const int64_t blocks = nnacl::CeilDiv(depth, block_size);
  weight.scales = AsScales(node.input(2), {rows, blocks});
  const Value x = Widened(node.input(0)), zero_points = node.optional_input(3), bias = node.optional_input(5);
  Value y;
  if (zero_points.is_constant() && IsFloat(zero_points.dtype()) && weight.scales.is_constant()) {
    y = Emit(PrimType_FullConnection, {x, WithRealZeroPoints(weight, Reshape(zero_points, {rows, blocks}))});
  } else if (zero_points && IsFloat(zero_points.dtype())) {
    // Fractional zero points fit no integer kernel.
    const Value block_of = Range(0, depth) / block_size;
    const auto spread = [&](const Value& parameter) {
      return Gather(Widened(Reshape(parameter, {rows, blocks})), block_of, 1);
    };
    y = Emit(PrimType_FullConnection,
             {x, (Cast(weight.codes, DataType_Float32) - spread(zero_points)) * spread(weight.scales)});
  } else {
    if (zero_points) weight.zero_points = Unpacked(zero_points, bits, rows, blocks, DataType_UInt8);
    y = may_round && block_size % nnacl::kBlockRun == 0 ? weight.Multiply(x)
                                                        : Emit(PrimType_FullConnection, {x, weight.Widened()});
  }
  y = Cast(bias ? y + Widened(bias) : y, node.input(0).dtype());
  if (y->producer && y->producer->type == PrimType_Cast) y->producer->narrows_result = true;
  return y;
}

// Counted from the lowest number that the type holds.
Value AsCodes(const Value& x, DataType dtype) {
  return Cast(Cast(x, DataType_Int32) - nnacl::LowestInteger(x.dtype()), dtype);
}

Value ImportGatherBlockQuantized(OnnxNode& node) {
  const Value &data = node.input(0), &scales = node.input(2), zero_points = node.optional_input(3);
  const int64_t block_size = node.Int("block_size", 128);
  const int gather_axis = data.axis(node.Int("gather_axis", 0)), block_axis = data.axis(node.Int("quantize_axis", 1));
  const int bits = BitsOf(node);
  const bool is_packed = data.dtype() == DataType_UInt8;
  if (gather_axis != 0 || data.rank() != 2 || block_axis != 1 || !data.is_constant()) {
    if (is_packed) Unsupported("uint8 data must be a constant matrix, with blocks along its rows");
    const Value table = Emit(PrimType_Dequantize, {data, Widened(scales), zero_points},
                             {{nnacl::kAxis, block_axis}, {nnacl::kScaleBlock, block_size}});
    return Cast(Gather(table, node.input(1), gather_axis), scales.dtype());
  }
  if (block_size < 1 || block_size > nnacl::kMaxElements) Fail("block_size is ", block_size);
  if (!is_packed && data.dtype() != DataType_Int4 && data.dtype() != DataType_UInt4)
    Unsupported("its data is ", nnacl::NameOf(data.dtype()));
  const int64_t rows = data.dim(0).value(), depth = data.dim(1).value() * (is_packed ? 8 / bits : 1);
  const int64_t blocks = nnacl::CeilDiv(depth, block_size);
  QuantizedWeight table{
      .codes = is_packed ? Unpacked(data, bits, rows, depth, CodeType(bits)) : AsCodes(data, DataType_UInt4),
      .scales = AsScales(scales, {rows, blocks}),
      .block_size = block_size,
      .zero_point = is_packed ? 1 << (bits - 1) : -nnacl::LowestInteger(data.dtype())};
  if (zero_points)
    table.zero_points =
        is_packed ? Unpacked(zero_points, bits, rows, blocks, DataType_UInt8) : AsCodes(zero_points, DataType_UInt8);
  return Cast(table.Rows(node.input(1)), scales.dtype());
}

const Importers kBlocksImporters{
    "com.microsoft",
    {{"GatherBlockQuantized", ImportGatherBlockQuantized, "uint8 data must be a constant matrix."},
     {"MatMulNBits", ImportMatMulNBits,
      "Weights of 2, 4 or 8 bits. In integers with constant weights and accuracy_level 4, and else in float32."}}};

}  // namespace
}  // namespace linnet::converter
