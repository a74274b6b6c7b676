// Operators that move, cut, join or make tensors.

#include "converter/import/common/primitive.h"
#include "converter/import/mindspore/node.h"
#include "nnacl/ops/control/box.h"
#include "nnacl/ops/tensor/blocks.h"
#include "nnacl/ops/tensor/pad.h"
#include "nnacl/ops/tensor/scatter.h"
#include "nnacl/ops/tensor/search.h"

namespace linnet::converter::ms {
namespace {

Value AsList(const Value& x) { return Cast(Reshape(x, {-1}), DataType_Int64); }

int64_t FixedNumber(const Value& x) { return OnlyElement(x).integers()[0]; }

Value ImportReshape(const MsNode& node) { return Reshape(node.input(0), AsList(node.input(1))); }

Value ImportTranspose(const MsNode& node) { return Transpose(node.input(0), node.input(1).integers()); }

Value ImportFormatTranspose(const MsNode& node) {
  enum Layout { kChannelsFirst, kChannelsLast };
  const int32_t from = node.Word("src_format"), to = node.Word("dst_format");
  if (from == to) return node.input(0);
  if (std::min(from, to) != kChannelsFirst || std::max(from, to) != kChannelsLast)
    Unsupported("it converts a blocked layout");
  return to == kChannelsLast ? ChannelsLast(node.input(0)) : ChannelsFirst(node.input(0));
}

Value ImportSqueeze(const MsNode& node) {
  const Integers axes = node.optional_input(1) ? node.input(1).integers() : node.Ints("axis");
  return axes.empty() ? Squeeze(node.input(0), {}) : Squeeze(node.input(0), axes);
}

Value ImportUnsqueeze(const MsNode& node) { return Unsqueeze(node.input(0), node.Ints("axis")); }

// These three are built from what the passes know, since shapes are computed with them.
Value ImportExpandDims(const MsNode& node) { return Unsqueeze(node.input(0), AsList(node.input(1))); }

Value ImportStack(const MsNode& node) {
  Values parts;
  for (const Value& part : node.inputs) parts.push_back(Unsqueeze(part, {node.Int("axis")}));
  return Concat(parts, node.Int("axis"));
}

Value ImportSlice(const MsNode& node) {
  const Value begins = AsList(node.input(1)), sizes = AsList(node.input(2));
  const Integers axes = node.Ints("axes");
  return Slice(node.input(0), begins, Select(Equal(sizes, -1), INT64_MAX, begins + sizes),
               axes.empty() ? IntVector() : IntVector(axes));
}

// Integer constants may be narrower or wider than the other parts.
Value ImportConcat(const MsNode& node) {
  Values parts;
  for (const Value& part : node.inputs) parts.push_back(Cast(part, node.input(0).dtype()));
  return Concat(parts, node.Int("axis"));
}

Values ImportSplit(const MsNode& node) {
  const int64_t axis = node.Int("axis");
  Value sizes = node.optional_input(1) ? AsList(node.input(1)) : Value();
  if (!sizes && !node.Ints("size_splits").empty()) sizes = Constant(node.Ints("size_splits"));
  if (sizes)
    sizes = Select(Equal(sizes, -1), SizeOf(node.input(0), axis) - Reduce(ReduceMode::kSum, Max(sizes, 0)), sizes);
  return EmitMany(PrimType_Split, {node.input(0), sizes}, {{nnacl::kAxis, axis}}, node.output_count());
}

// With five inputs it is ONNX's Slice, and otherwise TensorFlow's, whose masks have a bit for each entry.
Value ImportStridedSlice(const MsNode& node) {
  Value x = node.input(0);
  const Value begins = AsList(node.input(1)), ends = AsList(node.input(2));
  if (node.inputs.size() == 5) return Slice(x, begins, ends, AsList(node.input(3)), AsList(node.input(4)));
  const int64_t count = begins.static_dim(0).value_or(-1);
  if (count < 0 || count > int64_t{2} * nnacl::kMaxRank) Fail("its begins vary in length, or are too long");
  const Integers steps = node.optional_input(3) ? node.input(3).integers() : Integers(count, 1);
  if (count != std::ssize(steps)) Fail("its begins and strides differ in length");
  Integers shrunk;
  bool is_past_ellipsis = false;
  for (int64_t i = 0, axis = 0; i < count; ++i, ++axis) {
    const auto has = [&](std::string_view mask, int64_t entry) { return (node.Int(mask) >> entry & 1) != 0; };
    if (has("ellipsis_mask", i) && !std::exchange(is_past_ellipsis, true)) {
      axis = x.rank() - 1;
      for (int64_t later = i + 1; later < count; ++later) axis -= has("new_axis_mask", later) ? 0 : 1;
    } else if (has("new_axis_mask", i)) {
      x = Unsqueeze(x, {axis});
    } else if (has("shrink_axis_mask", i)) {
      x = Gather(x, Slice(begins, {i}, {i + 1}), axis);
      shrunk.push_back(axis);
    } else {
      const Value first = has("begin_mask", i) ? Value(steps[i] < 0 ? -1 : 0) : Gather(begins, i);
      const Value end = has("end_mask", i) ? Value(steps[i] < 0 ? INT64_MIN : INT64_MAX) : Gather(ends, i);
      x = Slice(x, {first}, {end}, {axis}, {steps[i]});
    }
  }
  return Squeeze(x, shrunk);
}

Value ImportGather(const MsNode& node) { return Gather(node.input(0), node.input(1), FixedNumber(node.input(2))); }

Value ImportGatherD(const MsNode& node) {
  return Emit(PrimType_GatherD, {node.input(0), node.input(2)}, {{nnacl::kAxis, FixedNumber(node.input(1))}});
}

Value AddAt(const Value& data, const Value& indices, const Value& updates) {
  return Emit(PrimType_ScatterNd, {data, indices, updates}, {{nnacl::kScatterMode, nnacl::ScatterMode::kAdd}});
}

Value ImportScatterNd(const MsNode& node) {
  return AddAt(Expand(Zero(node.input(1).dtype()), AsList(node.input(2))), node.input(0), node.input(1));
}

Value ImportScatterAdd(const MsNode& node) { return AddAt(node.input(0), node.input(1), node.input(2)); }

// (dy, shape, begins, ends, steps). The forward slice of the elements' numbers tells where each of dy belongs.
Value ImportSliceGradient(const MsNode& node) {
  const Value &dy = node.input(0), shape = AsList(node.input(1)), count = Reduce(ReduceMode::kProd, shape);
  MsNode forward = node;
  forward.inputs = {ReshapeExactly(Range(0, count), shape), node.input(2), node.input(3), node.input(4)};
  const Value places = Reshape(ImportStridedSlice(forward), {-1, 1});
  return ReshapeExactly(AddAt(Expand(Zero(dy.dtype()), {count}), places, Reshape(dy, {-1})), shape);
}

Value ImportTile(const MsNode& node) {
  const Value &x = node.input(0), repeats = AsList(node.input(1));
  Integers axes = node.Ints("dims");
  if (axes.empty()) axes = AxisRange(0, std::min<int64_t>(repeats.static_dim(0).value_or(x.rank()), nnacl::kMaxRank));
  return Emit(PrimType_TileFusion, {x, WithEntries(Constant(Integers(x.rank(), 1)), Constant(axes), repeats)});
}

// A size of -1 stays as it is.
Value ImportBroadcast(const MsNode& node) {
  const Value shape = node.optional_input(1) ? AsList(node.input(1)) : Constant(node.Ints("shape"));
  return Expand(node.input(0), shape.is_constant() ? Abs(shape) : shape);
}

Value ImportPad(const MsNode& node) {
  constexpr std::array kFills{nnacl::PadFill::kConstant, nnacl::PadFill::kReflect, nnacl::PadFill::kSymmetric};
  const Value& x = node.input(0);
  const int mode = node.Choice("padding_mode");
  if (mode < 0 || mode >= std::ssize(kFills)) Unsupported("Linnet does not know its mode, number ", mode);
  const Value pairs =
      Reshape(node.optional_input(1) ? AsList(node.input(1)) : Constant(node.Rows("paddings")), {-1, 2});
  const Value fill =
      node.optional_input(2) ? OnlyElement(node.input(2), x.dtype()) : Scalar(x.dtype(), node.Float("constant_value"));
  return Emit(PrimType_PadFusion, {x, Reshape(Transpose(pairs, {1, 0}), {-1}), fill},
              {{nnacl::kPadFill, kFills[mode]}});
}

Value ImportDepthMove(const MsNode& node) {
  const bool is_crd = node.type() == PrimType_DepthToSpace && node.Text("order") == "CRD";
  return Emit(node.type(), node.inputs,
              {{nnacl::kBlockSide, node.Int("block_size")},
               {nnacl::kDepthOrder, is_crd ? nnacl::DepthOrder::kCrd : nnacl::DepthOrder::kDcr}});
}

Value ImportBatchMove(const MsNode& node) {
  const bool to_batch = node.type() == PrimType_SpaceToBatch || node.type() == PrimType_SpaceToBatchND,
             has_inputs = node.inputs.size() == 3;
  return Emit(
      to_batch ? PrimType_SpaceToBatchND : PrimType_BatchToSpaceND, {node.input(0)},
      {{nnacl::kBlockShape, has_inputs ? node.input(1).integers() : node.Ints("blocks")},
       {to_batch ? nnacl::kPaddings : nnacl::kCrops, has_inputs ? node.input(2).integers() : node.Rows("margins")}});
}

Value ImportFill(const MsNode& node) {
  const size_t value = node.type() == PrimType_Fill ? 0 : 1;
  return Expand(OnlyElement(node.input(value), node.input(value).dtype()), AsList(node.input(1 - value)));
}

Value ImportConstantOfShape(const MsNode& node) {
  const std::vector<float> value = node.Floats("value");
  return Expand(Scalar(Computed(ReadDtype(node.Int("data_type"))), value.empty() ? 0 : value[0]),
                AsList(node.input(0)));
}

Value ImportRange(const MsNode& node) {
  if (node.inputs.size() != 3)
    return Cast(Range(node.Int("start"), node.Int("limit"), node.Int("delta")), DataType_Int32);
  return Range(node.input(0), Cast(node.input(1), node.input(0).dtype()), Cast(node.input(2), node.input(0).dtype()));
}

// With three inputs, the last holds `off` and `on`, and a negative index counts from the end.
Value ImportOneHot(const MsNode& node) {
  Values inputs = node.inputs;
  if (inputs.size() == 3) {
    const Value depth = OnlyElement(inputs[1], inputs[0].dtype());
    inputs = {Select(Less(inputs[0], 0), inputs[0] + depth, inputs[0]), depth, Gather(inputs[2], 1),
              Gather(inputs[2], 0)};
  }
  return EmitPrimitive(PrimType_OneHot, inputs, node.SharedAttributes(PrimType_OneHot))[0];
}

Value ImportTriangle(const MsNode& node) {
  return Triangle(node.input(0), node.optional_input(1), node.type() == PrimType_Triu);
}

// The first input of these may be any number.
Values ImportByCondition(const MsNode& node) {
  MsNode typed = node;
  typed.inputs[0] = Cast(node.input(0), DataType_Bool);
  return AsItIs(typed);
}

Values ImportUnique(const MsNode& node) {
  const Values found = EmitMany(PrimType_Unique, node.inputs, {{nnacl::kSorted, false}}, 3);
  return {Gather(node.input(0), found[0]), found[1]};
}

Value ImportReserve(const MsNode& node) {
  return Emit(PrimType_TensorListReserve, node.inputs,
              {{nnacl::kBoxedType, Computed(ReadDtype(node.Int("element_dtype")))}});
}

// It lengthens a list that is too short, as an array's write does.
Value ImportSetItem(const MsNode& node) {
  return Emit(PrimType_TensorArrayWrite, {node.input(0), node.input(1), node.input(2)});
}

Value ImportArray(const MsNode& node) {
  const std::vector<int32_t> shape = node.Words("element_shape");
  return Emit(PrimType_TensorArray, {node.optional_input(0) ? node.input(0) : Value(1)},
              {{nnacl::kBoxedType, Computed(ReadDtype(node.Word("data_type")))},
               {nnacl::kElementShape, {shape.begin(), shape.end()}}});
}

Values ImportArrayRead(const MsNode& node) {
  return EmitPrimitive(PrimType_TensorArrayRead, {node.input(0), node.input(1)});
}

Value ImportAssert(const MsNode& node) { return Emit(PrimType_Assert, {Cast(node.input(0), DataType_Bool)}); }

constexpr const char* kSliceFields = "begin_mask end_mask ellipsis_mask new_axis_mask shrink_axis_mask";

const Importers kArraysImporters{
    {PrimType_Assign},
    {PrimType_AssignAdd},
    {PrimType_Depend},
    {PrimType_GatherNd},
    {PrimType_InvertPermutation},
    {PrimType_LinSpace},
    {PrimType_Merge},
    {PrimType_OnesLike},
    {PrimType_RaggedRange},
    {PrimType_Rank},
    {PrimType_ScatterNdUpdate},
    {PrimType_Shape},
    {PrimType_Size},
    {PrimType_SparseToDense},
    {PrimType_TensorListFromTensor},
    {PrimType_TensorListGetItem},
    {PrimType_TensorListStack},
    {PrimType_UnsortedSegmentSum},
    {PrimType_ZerosLike},
    {PrimType_Call},
    {PrimType_SwitchLayer},
    {PrimType_Assert, "", ImportAssert},
    {PrimType_BatchToSpace, "blocks margins", ImportBatchMove},
    {PrimType_BatchToSpaceND, "blocks margins", ImportBatchMove},
    {PrimType_BroadcastTo, "shape", ImportBroadcast},
    {PrimType_Concat, "axis", ImportConcat},
    {PrimType_ConstantOfShape, "data_type value", ImportConstantOfShape},
    {PrimType_Crop, "axis offsets"},
    {PrimType_DepthToSpace, "block_size format order", ImportDepthMove},
    {PrimType_ExpandDims, "", ImportExpandDims},
    {PrimType_Fill, "", ImportFill},
    {PrimType_FillV2, "", ImportFill},
    {PrimType_Flatten, "axis=1"},
    {PrimType_FormatTranspose, "src_format=1 dst_format=1", ImportFormatTranspose},
    {PrimType_Gather, "", ImportGather},
    {PrimType_GatherD, "", ImportGatherD},
    {PrimType_NonZero, "", ImportByCondition},
    {PrimType_OneHot, "axis", ImportOneHot},
    {PrimType_PadFusion, "paddings padding_mode constant_value", ImportPad},
    {PrimType_Range, "d_type start limit delta=1", ImportRange},
    {PrimType_Reshape, "", ImportReshape},
    {PrimType_ReverseSequence, "seq_dim batch_dim"},
    {PrimType_ReverseV2, "axis"},
    {PrimType_ScatterElements, "axis"},
    {PrimType_ScatterNd, "", ImportScatterNd},
    {PrimType_Select, "", ImportByCondition},
    {PrimType_SliceFusion, "axes", ImportSlice},
    {PrimType_SpaceToBatch, "blocks margins", ImportBatchMove},
    {PrimType_SpaceToBatchND, "blocks margins", ImportBatchMove},
    {PrimType_SpaceToDepth, "block_size", ImportDepthMove},
    {PrimType_Split, "output_num size_splits axis", ImportSplit},
    {PrimType_SplitWithOverlap, "split_dim number_split ratio extend_top extend_bottom"},
    {PrimType_Squeeze, "axis", ImportSqueeze},
    {PrimType_Stack, "axis", ImportStack},
    {PrimType_StridedSlice, kSliceFields, ImportStridedSlice},
    {PrimType_StridedSliceGrad, kSliceFields, ImportSliceGradient},
    {PrimType_Switch, "", ImportByCondition},
    {PrimType_TensorArray, "dynamic_size identical_element_shapes element_shape data_type", ImportArray},
    {PrimType_TensorArrayRead, "", ImportArrayRead},
    {PrimType_TensorArrayWrite, "", ImportSetItem},
    {PrimType_TensorListReserve, "element_dtype", ImportReserve},
    {PrimType_TensorListSetItem, "", ImportSetItem},
    {PrimType_TensorScatterAdd, "", ImportScatterAdd},
    {PrimType_TileFusion, "dims", ImportTile},
    {PrimType_Transpose, "", ImportTranspose},
    {PrimType_Tril, "", ImportTriangle},
    {PrimType_Triu, "", ImportTriangle},
    {PrimType_Unique, "", ImportUnique},
    {PrimType_Unsqueeze, "axis", ImportUnsqueeze},
    {PrimType_Unstack, "axis"},
    {PrimType_Where, "", ImportByCondition},
};

}  // namespace
}  // namespace linnet::converter::ms
