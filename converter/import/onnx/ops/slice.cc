// Operators that join, cut, crop or pad along axes.
#include "converter/import/onnx/importer.h"
#include "converter/ir/operands.h"
#include "converter/ir/shorthand.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/tensor/pad.h"

namespace linnet::converter {
namespace {

Value ImportConcat(OnnxNode& node) {
  return Concat(node.inputs(), node.opset() < 4 ? node.Int("axis", 1) : node.Int("axis"));
}

Values ImportSplit(OnnxNode& node) {
  const Value& x = node.input(0);
  Value sizes = node.opset() < 13 ? ListOperand(node, "split", 13, 1) : NonEmptyInput(node, 1);
  // Opset 1 takes them in either place, and as an input they have the type of the data.
  if (node.opset() < 2 && NonEmptyInput(node, 1)) sizes = Cast(node.input(1), DataType_Int64);
  const auto parts = static_cast<int64_t>(node.output_count());
  const int64_t axis = node.Int("axis", 0);
  if (parts == 0) Fail("it has no outputs");
  if (node.Int("num_outputs", parts) != parts) Fail("num_outputs is ", node.Int("num_outputs"), ", not ", parts);
  if (!sizes && !node.Has("num_outputs") && x.static_dim(axis).value_or(0) % parts != 0) {
    Fail("axis ", axis, " of ", ToString(x.shape()), " does not divide into ", parts, " equal parts");
  }
  return EmitMany(PrimType_Split, {x, sizes}, {{nnacl::kAxis, axis}}, node.output_count());
}

Value ImportSlice(OnnxNode& node) {
  return Slice(node.input(0), ListOperand(node, "starts", 10, 1), ListOperand(node, "ends", 10, 2),
               ListOperand(node, "axes", 10, 3), node.optional_input(4));
}

// The pads of all axes of `x`, from those of `axes`.
Value PadsOfAllAxes(const Value& x, const Value& axes, const Value& begins, const Value& ends) {
  const Value none = Expand(Zero(DataType_Int64), {RankOf(x)});
  return Concat({WithEntries(none, axes, begins), WithEntries(none, axes, ends)}, 0);
}

Value ImportPad(OnnxNode& node) {
  const Value &x = node.input(0), axes = node.optional_input(3);
  Value pads = ListOperand(node, node.opset() < 2 && !node.Has("pads") ? "paddings" : "pads", 11, 1),
        value = NonEmptyInput(node, 2);
  if (node.opset() < 11 && node.Has("value")) value = Scalar(x.dtype(), node.Float("value"));
  if (axes) {
    const Values halves = EmitMany(PrimType_Split, {pads}, {{nnacl::kAxis, 0}}, 2);
    pads = PadsOfAllAxes(x, axes, halves[0], halves[1]);
  }
  const auto fill = node.Choice<nnacl::PadFill>("mode", "constant reflect edge wrap");
  return Emit(PrimType_PadFusion, {x, pads, fill == nnacl::PadFill::kConstant ? value : Value()},
              {{nnacl::kPadFill, fill}});
}

Value ImportCenterCropPad(OnnxNode& node) {
  const Value& x = node.input(0);
  const Value axes = node.Has("axes") ? Constant(node.Ints("axes")) : Range(0, RankOf(x));
  const Value growth = Cast(node.input(1), DataType_Int64) - Gather(ShapeOf(x), axes);
  // Division rounds towards zero, so an odd element is added to the end, or taken from it.
  const Value begins = growth / 2;
  return Pad(x, PadsOfAllAxes(x, axes, begins, growth - begins));
}

const Importers kSliceImporters{"",
                                {
                                    {"CenterCropPad", ImportCenterCropPad},
                                    {"Concat", ImportConcat},
                                    {"Pad", ImportPad},
                                    {"Slice", ImportSlice},
                                    {"Split", ImportSplit},
                                }};

}  // namespace
}  // namespace linnet::converter
