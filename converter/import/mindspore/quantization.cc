#include "converter/import/mindspore/quantization.h"

#include "converter/import/mindspore/node.h"
#include "nnacl/ops/quantized/quantize.h"

namespace linnet::converter::ms {
namespace {

template <typename Field>
Value Each(const format::Tensor& tensor, Field field) {
  std::vector<double> values;
  for (const format::Quantization* channel : *tensor.quantization()) values.push_back((channel->*field)());
  return Constant(values);
}

int64_t ChannelAxis(const File& file, const format::Node* reader, const Value& weight) {
  const Importer* importer = reader ? FindImporter(TypeOf(*reader)) : nullptr;
  if (!importer || weight.rank() < 2) return 0;
  const MsNode node(file, *reader, importer->fields, {});
  if (node.type() == PrimType_MatMulFusion) return node.Flag("transpose_b") ? -2 : -1;
  return node.type() == PrimType_Conv2dTransposeFusion && node.Int("group") <= 1 ? -1 : 0;
}

Values Levels(const Value& x, const format::Tensor& tensor) {
  return {x, Cast(Each(tensor, &format::Quantization::scale), DataType_Float32),
          Cast(Each(tensor, &format::Quantization::zero_point), ReadDtype(tensor.dtype()))};
}

}  // namespace

bool IsQuantized(const format::Tensor& tensor) {
  if (flatbuffers::VectorLength(tensor.quantization()) == 0) return false;
  // Where only weights are quantised, MindSpore Lite's converter gives their scales without the flag.
  const format::Quantization& first = *tensor.quantization()->Get(0);
  if (!first.is_set() && !(tensor.data() && (first.scale() != 1 || tensor.quantization()->size() > 1))) return false;
  const DataType dtype = ReadDtype(tensor.dtype());
  // Indices that pass through a quantised graph keep its parameters, so of int32 only a constant counts: a bias.
  return dtype == DataType_Int8 || dtype == DataType_UInt8 || dtype == DataType_Int16 ||
         (dtype == DataType_Int32 && tensor.data() && first.is_set());
}

Value Dequantized(const Value& stored, const format::Tensor& tensor, const File& file, const format::Node* reader) {
  if (!stored.is_constant()) return Emit(PrimType_Dequantize, Levels(stored, tensor), {{nnacl::kAxis, -1}});
  file.Spend(tensor.quantization()->size());
  // In float32 the result keeps its encoding. An int32 bias has more digits than that.
  const DataType exact = stored.dtype() == DataType_Int32 ? DataType_Float64 : DataType_Float32;
  const auto each = [&](auto field) {
    const Value values = Cast(Each(tensor, field), exact);
    return values.scalar() ? Reshape(values, Integers{}) : AlignedAt(values, stored, ChannelAxis(file, reader, stored));
  };
  using format::Quantization;
  const Value real = (Cast(stored, exact) - each(&Quantization::zero_point)) * each(&Quantization::scale);
  return Cast(real * each(&Quantization::gain) + each(&Quantization::shift), DataType_Float32);
}

Value Quantized(const Value& real, const format::Tensor& tensor) {
  return Emit(PrimType_Quantize, Levels(real, tensor), {{nnacl::kAxis, -1}, {nnacl::kTo, ReadDtype(tensor.dtype())}});
}

}  // namespace linnet::converter::ms
