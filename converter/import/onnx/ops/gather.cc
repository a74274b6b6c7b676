// Operators that read or update the parts of a tensor that indices name.
#include "nnacl/ops/tensor/gather.h"

#include "converter/import/onnx/importer.h"
#include "converter/import/onnx/ops/window.h"
#include "converter/ir/formulas.h"
#include "converter/ir/operands.h"
#include "converter/ir/shorthand.h"
#include "nnacl/ops/common/elementwise.h"
#include "nnacl/ops/tensor/scatter.h"

namespace linnet::converter {
namespace {

using nnacl::ScatterMode;

Value ImportGather(OnnxNode& node) { return Gather(node.input(0), node.input(1), node.Int("axis", 0)); }

Value ImportGatherElements(OnnxNode& node) {
  return Emit(PrimType_GatherD, node.inputs(), {{nnacl::kAxis, node.Int("axis", 0)}});
}

Value ImportGatherNd(OnnxNode& node) {
  return Emit(PrimType_GatherNd, node.inputs(), {{nnacl::kBatchDims, node.Int("batch_dims", 0)}});
}

Value ImportReverseSequence(OnnxNode& node) {
  const int64_t batch_axis = node.Int("batch_axis", 1), time_axis = node.Int("time_axis", 0);
  if (std::min(batch_axis, time_axis) != 0 || std::max(batch_axis, time_axis) != 1) {
    Fail("batch_axis and time_axis are ", batch_axis, " and ", time_axis, ", but one must be 0 and the other 1");
  }
  const Value x = MoveAxis(node.input(0), batch_axis, 0);
  const Value times = IndicesAlong(x, 1), lengths = Unsqueeze(node.input(1), {1});
  const Value sources = Select(Less(times, lengths), lengths - 1 - times, times);
  return MoveAxis(Emit(PrimType_GatherNd, {x, Unsqueeze(sources, {2})}, {{nnacl::kBatchDims, 1}}), 0, batch_axis);
}

Value Scatter(PrimType type, const Value& data, const Value& indices, const Value& updates,
              const Attributes& attributes) {
  const DataType dtype = data.dtype();
  if (updates.dtype() != dtype || attributes.Get(nnacl::kScatterMode) == ScatterMode::kNone ||
      (nnacl::kOrdered | DataType_String).contains(dtype)) {
    return Emit(type, {data, indices, updates}, attributes);
  }
  const DataType wide = IsFloat(dtype) ? DataType_Float32 : DataType_Int64;
  return Cast(Emit(type, {Cast(data, wide), indices, Cast(updates, wide)}, attributes), dtype);
}

Attribute ScatterReduction(OnnxNode& node) {
  return {nnacl::kScatterMode, node.Choice<ScatterMode>("reduction", nnacl::kScatterMode.choices)};
}

Value ImportScatterElements(OnnxNode& node) {
  return Scatter(PrimType_ScatterElements, node.input(0), node.input(1), node.input(2),
                 {{nnacl::kAxis, node.Int("axis", 0)}, ScatterReduction(node)});
}

Value ImportScatterNd(OnnxNode& node) {
  return Scatter(PrimType_ScatterNd, node.input(0), node.input(1), node.input(2), {ScatterReduction(node)});
}

Value ImportTensorScatter(OnnxNode& node) {
  const Value &cache = node.input(0), &update = node.input(1), starts = node.optional_input(2);
  const int axis = cache.axis(node.Int("axis", -2));
  if (axis == 0) Fail("the sequence axis cannot be the batch axis");
  Value positions = AlignedAt(IndicesAlong(update, axis), cache, axis);
  if (starts) positions = positions + AlignedAt(starts, cache, 0);
  if (node.Choice("mode", "linear circular") == 1)
    positions = Emit(PrimType_FloorMod, {positions, SizeOf(cache, axis)});
  return Emit(PrimType_ScatterElements, {cache, Expand(positions, ShapeOf(update)), update}, {{nnacl::kAxis, axis}});
}

// The offset of every point of a grid, with `steps` between neighbours along each axis.
Value GridOffsets(const Value& sizes, const Value& steps) {
  const Value points = Emit(PrimType_NonZero, {Expand(Scalar(DataType_Bool, 1), sizes)});
  return Reduce(ReduceMode::kSum, points * Unsqueeze(steps, {1}), {0});
}

// Adds each element of the columns to its pixel in the padded image, and then crops that.
Value ImportCol2Im(OnnxNode& node) {
  const Value columns = WithRank(node.input(0), 3), &image = node.input(1), &block = node.input(2);
  // Without any of these lists, the defaults of one axis broadcast to all.
  const auto listed = static_cast<int>(
      std::max({node.Ints("strides").size(), node.Ints("dilations").size(), node.Ints("pads").size() / 2, size_t{1}}));
  const OnnxWindow window(node, listed);
  const Value pads = Reshape(Constant(window.pads), {2, -1}), begins = Expand(Gather(pads, 0), ShapeOf(image));
  const Value padded = image + begins + Gather(pads, 1), dilations = Constant(window.dilations),
              strides = Constant(window.strides);
  const Value windows = (padded - (block - 1) * dilations - 1 + strides) / strides;
  if (columns.dtype() == DataType_Float32 && block.is_constant() && block.tensor().count() == 2) {
    // Each channel is an image of its own, so its patches are a view of the columns.
    const nnacl::Shape kernel = nnacl::IndicesOf(block.tensor());
    const Value planes = SizeOf(columns, 1) / Max(Reduce(ReduceMode::kProd, block), 1);
    const Value patches =
        ChannelsLast(ReshapeExactly(columns, {SizeOf(columns, 0) * planes, Reduce(ReduceMode::kProd, block), windows}));
    const Attributes attributes = OnnxWindow(node, 2).attributes().With({{nnacl::kKernel, {kernel[0], kernel[1]}}});
    return ReshapeExactly(Emit(PrimType_Col2Im, {patches, image}, attributes), {SizeOf(columns, 0), planes, image});
  }
  const Value pitches = Emit(PrimType_CumProd, {padded, 0}, {{nnacl::kExclusive, true}, {nnacl::kFromEnd, true}});
  const Value taps = GridOffsets(block, pitches * dilations);
  const Value corners = GridOffsets(windows, pitches * strides);

  const Value n = SizeOf(columns, 0), channels = SizeOf(columns, 1) / SizeOf(taps, 0);
  const Value updates = ReshapeExactly(columns, {n, channels, SizeOf(taps, 0), SizeOf(corners, 0)});
  const Value sums =
      Scatter(PrimType_ScatterNd, Expand(Zero(columns.dtype()), {Reduce(ReduceMode::kProd, padded), n, channels}),
              Unsqueeze(Unsqueeze(taps, {1}) + corners, {2}), Transpose(updates, {2, 3, 0, 1}),
              {{nnacl::kScatterMode, ScatterMode::kAdd}});
  return Slice(ReshapeExactly(Transpose(sums, {1, 2, 0}), {n, channels, padded}), begins, image + begins,
               IndicesAlong(image, 0) + 2);
}

const Importers kGatherImporters{"",
                                 {
                                     {"Col2Im", ImportCol2Im},
                                     {"Gather", ImportGather},
                                     {"GatherElements", ImportGatherElements},
                                     {"GatherND", ImportGatherNd},
                                     {"ReverseSequence", ImportReverseSequence},
                                     {"Scatter", ImportScatterElements},
                                     {"ScatterElements", ImportScatterElements},
                                     {"ScatterND", ImportScatterNd},
                                     {"TensorScatter", ImportTensorScatter},
                                 }};

}  // namespace
}  // namespace linnet::converter
