// Operators that measure a tensor, give it another shape, or fill a shape.
#include "converter/import/onnx/importer.h"
#include "converter/ir/operands.h"
#include "converter/ir/shorthand.h"
#include "nnacl/ops/common/attributes.h"

namespace linnet::converter {
namespace {

Value ImportShape(OnnxNode& node) {
  if (!node.Has("start") && !node.Has("end")) return ShapeOf(node.input(0));
  return ShapeOf(node.input(0), node.Int("start", 0), node.Int("end", INT64_MAX));
}

Value ImportSize(OnnxNode& node) { return Emit(PrimType_Size, {node.input(0)}); }

Value ImportReshape(OnnxNode& node) {
  if (node.opset() < 5 && !node.Has("shape")) Fail("before opset 5 its shape is an attribute, which is missing");
  const Value shape = node.opset() < 5 ? Constant(node.Ints("shape")) : node.input(1);
  return (node.Flag("allowzero") ? ReshapeExactly : Reshape)(node.input(0), shape);
}

Value ImportFlatten(OnnxNode& node) {
  return Emit(PrimType_Flatten, {node.input(0)}, {{nnacl::kAxis, node.Int("axis", 1)}});
}

Value ImportSqueeze(OnnxNode& node) { return Squeeze(node.input(0), ListOperand(node, "axes", 13, 1)); }

Value ImportUnsqueeze(OnnxNode& node) { return Unsqueeze(node.input(0), ListOperand(node, "axes", 13, 1)); }

Value ImportExpand(OnnxNode& node) { return Expand(node.input(0), node.input(1)); }

Value ImportTile(OnnxNode& node) {
  // Before opset 6 it repeats along one axis, and the count and the axis are two inputs of any type.
  if (node.opset() >= 6 || !node.optional_input(2)) return Emit(PrimType_TileFusion, node.inputs());
  const Value& x = node.input(0);
  const Value once = Expand(Scalar(DataType_Int64, 1), {RankOf(x)});
  return Emit(PrimType_TileFusion,
              {x, WithEntries(once, IntVector{node.input(2)}.value, IntVector{node.input(1)}.value)});
}

Value ImportConstantOfShape(OnnxNode& node) {
  const Value value = node.Tensor("value");
  return Expand(value ? OnlyElement(value, value.dtype()) : Zero(DataType_Float32), node.input(0));
}

Value ImportRange(OnnxNode& node) {
  const DataType dtype = node.input(0).dtype(), stash = node.Dtype("stash_type", DataType_Float32);
  if (!IsFloat(dtype) || nnacl::kFloats.contains(dtype)) return Emit(PrimType_Range, node.inputs());
  return Cast(Range(Cast(node.input(0), stash), Cast(node.input(1), stash), Cast(node.input(2), stash)), dtype);
}

int64_t BlockSize(OnnxNode& node) {
  const int64_t size = node.Int("blocksize");
  if (size < 1 || size > INT32_MAX) Fail("blocksize is ", size, ", which is out of range");
  return size;
}

// These two work channels-last, so that they stay between convolutions without further transposes.
Value ImportDepthToSpace(OnnxNode& node) {
  const Value x = ChannelsLast(WithRank(node.input(0), 4));
  const int64_t block = BlockSize(node);
  const Value n = SizeOf(x, 0), height = SizeOf(x, 1), width = SizeOf(x, 2), depth = SizeOf(x, 3) / (block * block);
  const Value blocks = node.Choice("mode", "DCR CRD") == 0
                           ? Transpose(ReshapeExactly(x, {n, height, width, block, block, depth}), {0, 1, 3, 2, 4, 5})
                           : Transpose(ReshapeExactly(x, {n, height, width, depth, block, block}), {0, 1, 4, 2, 5, 3});
  return ChannelsFirst(ReshapeExactly(blocks, {n, height * block, width * block, depth}));
}

Value ImportSpaceToDepth(OnnxNode& node) {
  const Value x = ChannelsLast(WithRank(node.input(0), 4));
  const int64_t block = BlockSize(node);
  const Value n = SizeOf(x, 0), height = SizeOf(x, 1) / block, width = SizeOf(x, 2) / block, depth = SizeOf(x, 3);
  const Value blocks = Transpose(ReshapeExactly(x, {n, height, block, width, block, depth}), {0, 1, 3, 2, 4, 5});
  return ChannelsFirst(ReshapeExactly(blocks, {n, height, width, depth * (block * block)}));
}

const Importers kShapeImporters{"",
                                {
                                    {"ConstantOfShape", ImportConstantOfShape},
                                    {"DepthToSpace", ImportDepthToSpace},
                                    {"Expand", ImportExpand},
                                    {"Flatten", ImportFlatten},
                                    {"Range", ImportRange},
                                    {"Reshape", ImportReshape},
                                    {"Shape", ImportShape},
                                    {"Size", ImportSize},
                                    {"SpaceToDepth", ImportSpaceToDepth},
                                    {"Squeeze", ImportSqueeze},
                                    {"Tile", ImportTile},
                                    {"Unsqueeze", ImportUnsqueeze},
                                }};

}  // namespace
}  // namespace linnet::converter
