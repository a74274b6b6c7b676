// Operators that work along axes: reductions, searches, running totals and the softmax family.
#include "converter/import/onnx/importer.h"
#include "converter/ir/formulas.h"
#include "nnacl/ops/common/number.h"

namespace linnet::converter {
namespace {

// In ONNX an empty list means every axis, unless noop_with_empty_axes is set.
IntVector AxesOf(OnnxNode& node) {
  const bool empty_means_none = node.Flag("noop_with_empty_axes");
  const bool is_input = node.opset() >= (node.op_type() == "ReduceSum" ? 13 : 18);
  if (!is_input && node.optional_input(1)) Fail("at opset ", node.opset(), " its axes are an attribute, not an input");
  Value axes = is_input ? node.optional_input(1) : Constant(node.Ints("axes"));
  if (!axes) axes = Constant(Integers{});
  if (empty_means_none) return axes;
  axes = Reshape(axes, {-1});
  if (const std::optional<int64_t> count = axes.static_dim(0)) return *count == 0 ? IntVector() : axes;
  const int rank = node.input(0).rank();
  const Value implied = Cast(Equal(SizeOf(axes, 0), 0), DataType_Int64) * rank;
  return Concat({axes, Slice(Constant(AxisRange(0, rank)), {0}, implied)}, 0);
}

Value ReduceAsTold(ReduceMode mode, const Value& x, OnnxNode& node) {
  return Reduce(mode, x, AxesOf(node), node.Flag("keepdims", true));
}

template <ReduceMode kMode>
Value ImportReduce(OnnxNode& node) {
  return ReduceAsTold(kMode, node.input(0), node);
}

// The extreme of no elements is a limit of the type, so the limits of a wider type that stands in must not show.
template <ReduceMode kMode>
Value ImportExtreme(OnnxNode& node) {
  const Value& x = node.input(0);
  const DataType dtype = x.dtype();
  if (IsFloat(dtype) || (nnacl::kIndices | DataType_UInt64).contains(dtype)) return ReduceAsTold(kMode, x, node);
  const Value wide = ReduceAsTold(kMode, Cast(x, DataType_Int64), node);
  return Cast(Min(Max(wide, nnacl::LowestInteger(dtype)), nnacl::HighestInteger(dtype)), dtype);
}

Value ImportReduceL1(OnnxNode& node) { return ReduceAsTold(ReduceMode::kSum, Abs(node.input(0)), node); }

Value ImportReduceSumSquare(OnnxNode& node) {
  return Cast(ReduceAsTold(ReduceMode::kSum, Square(Widened(node.input(0))), node), node.input(0).dtype());
}

Value ImportReduceL2(OnnxNode& node) {
  return Cast(Sqrt(ReduceAsTold(ReduceMode::kSum, Square(AsReal(node.input(0))), node)), node.input(0).dtype());
}

Value ImportReduceLogSum(OnnxNode& node) {
  return Cast(Log(ReduceAsTold(ReduceMode::kSum, AsReal(node.input(0)), node)), node.input(0).dtype());
}

Value ImportReduceLogSumExp(OnnxNode& node) {
  return Cast(ReduceAsTold(ReduceMode::kLogSumExp, AsReal(node.input(0)), node), node.input(0).dtype());
}

template <PrimType kType>
Value ImportArgExtreme(OnnxNode& node) {
  return Emit(kType, {node.input(0)},
              {{nnacl::kAxis, node.Int("axis", 0)},
               {nnacl::kKeepDims, node.Flag("keepdims", true)},
               {nnacl::kLastIndex, node.Flag("select_last_index")}});
}

Values ImportTopK(OnnxNode& node) {
  node.Ignore("sorted");  // Sorted is one of the orders that unsorted allows.
  const Value k = node.opset() < 10 ? Constant(Integers{node.Int("k")}) : node.input(1);
  return EmitMany(PrimType_TopKFusion, {node.input(0), k},
                  {{nnacl::kAxis, node.Int("axis", -1)}, {nnacl::kSmallest, !node.Flag("largest", true)}}, 2);
}

template <PrimType kType>
Value ImportRunningTotal(OnnxNode& node) {
  return Emit(kType, node.inputs(),
              {{nnacl::kExclusive, node.Flag("exclusive")}, {nnacl::kFromEnd, node.Flag("reverse")}});
}

Value LogSoftmax(const Value& x, int64_t axis) { return Emit(PrimType_LogSoftmax, {x}, {{nnacl::kAxis, axis}}); }

Value Hardmax(const Value& x, int64_t axis) {
  const Value is_largest = Equal(x, Reduce(ReduceMode::kMax, x, {axis}, /*keep_dims=*/true));
  const Value so_far = Emit(PrimType_CumSum, {Cast(is_largest, DataType_Int32), Scalar(DataType_Int64, axis)});
  return Cast(And(is_largest, Equal(so_far, 1)), x.dtype());
}

template <Value (*kAlong)(const Value& x, int64_t axis)>
Value ImportAlongAxis(OnnxNode& node) {
  const Value& x = node.input(0);
  const int64_t axis = node.Int("axis", node.opset() < 13 ? 1 : -1);
  return node.opset() < 13 ? AlongTrailingAxes(kAlong, x, axis) : kAlong(x, axis);
}

const Importers kReduceImporters{"",
                                 {
                                     {"ArgMax", ImportArgExtreme<PrimType_ArgMaxFusion>},
                                     {"ArgMin", ImportArgExtreme<PrimType_ArgMinFusion>},
                                     {"CumProd", ImportRunningTotal<PrimType_CumProd>},
                                     {"CumSum", ImportRunningTotal<PrimType_CumSum>},
                                     {"Hardmax", ImportAlongAxis<Hardmax>},
                                     {"LogSoftmax", ImportAlongAxis<LogSoftmax>},
                                     {"ReduceL1", ImportReduceL1},
                                     {"ReduceL2", ImportReduceL2},
                                     {"ReduceLogSum", ImportReduceLogSum},
                                     {"ReduceLogSumExp", ImportReduceLogSumExp},
                                     {"ReduceMax", ImportExtreme<ReduceMode::kMax>},
                                     {"ReduceMean", ImportReduce<ReduceMode::kMean>},
                                     {"ReduceMin", ImportExtreme<ReduceMode::kMin>},
                                     {"ReduceProd", ImportReduce<ReduceMode::kProd>},
                                     {"ReduceSum", ImportReduce<ReduceMode::kSum>},
                                     {"ReduceSumSquare", ImportReduceSumSquare},
                                     {"Softmax", ImportAlongAxis<Softmax>},
                                     {"TopK", ImportTopK},
                                 }};

}  // namespace
}  // namespace linnet::converter
