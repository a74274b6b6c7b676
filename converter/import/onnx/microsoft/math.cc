// The functions of matrices and tensors that ONNX lacks, and that exporters write in ONNX Runtime's domain.
#include "converter/import/onnx/importer.h"
#include "converter/ir/formulas.h"
#include "converter/ir/operands.h"
#include "nnacl/ops/tensor/gather.h"
#include "nnacl/ops/vision/detection.h"

namespace linnet::converter {
namespace {

// One step of Gauss-Jordan elimination on matrices [batch, n, 2n], with the largest remaining entry as the pivot.
Value EliminateColumn(const Value& matrices, const Value& column) {
  const Value rows = IndicesAlong(matrices, 1), place = Unsqueeze(column, {0});
  const Value candidates = Select(Less(rows, column), -1, Abs(Gather(matrices, column, 2)));
  const Value pivot = Emit(PrimType_ArgMaxFusion, {candidates}, {{nnacl::kAxis, 1}, {nnacl::kKeepDims, true}});
  const Value order = Select(Equal(rows, column), pivot, Select(Equal(rows, pivot), column, rows));
  const Value swapped = Emit(PrimType_GatherNd, {matrices, Unsqueeze(order, {2})}, {{nnacl::kBatchDims, 1}});
  const Value pivot_row = Gather(swapped, place, 1), unit_row = pivot_row / Gather(pivot_row, place, 2);
  return Select(Unsqueeze(Equal(rows, column), {1}), unit_row, swapped - Gather(swapped, place, 2) * unit_row);
}

Value ImportInverse(OnnxNode& node) {
  const Value& x = node.input(0);
  const Value size = SizeOf(x, -1);
  Require(Equal(SizeOf(x, -2), size), "Inverse needs square matrices");
  const Value matrices =
      ReshapeExactly(Cast(x, DataType_Float64), {Reduce(ReduceMode::kProd, ShapeOf(x, 0, -2)), size, size});
  const Value identity = Expand(Cast(Equal(Diagonals(matrices), 0), DataType_Float64), ShapeOf(matrices));
  const Value solved = Loop(size, {}, {Concat({matrices, identity}, 2)}, [](const Values& trip) -> Values {
    return {trip[1], EliminateColumn(trip[2], trip[0])};
  })[0];
  return Cast(ReshapeExactly(Slice(solved, size, {INT64_MAX}, {2}), ShapeOf(x)), x.dtype());
}

// As |a|^2 + |b|^2 - 2 a.b, which needs no tensor of all differences. In float64, since near points cancel.
Value ImportCDist(OnnxNode& node) {
  const Value a = Cast(WithRank(node.input(0), 2), DataType_Float64);
  const Value b = Transpose(Cast(WithRank(node.input(1), 2), DataType_Float64), {1, 0});
  const Value norms = Reduce(ReduceMode::kSum, Square(a), {1}, true) + Reduce(ReduceMode::kSum, Square(b), {0}, true);
  const Value squares = Max(norms - MatMul(a, b) * 2, 0);
  return Cast(node.Choice("metric", "sqeuclidean euclidean") == 0 ? squares : Sqrt(squares), node.input(0).dtype());
}

Value ImportMatMulInteger16(OnnxNode& node) {
  const Value &a = node.input(0), &b = node.input(1);
  const bool is_unsigned = a.dtype() == DataType_UInt16 && b.dtype() == DataType_UInt16;
  return Cast(MatMul(Cast(a, DataType_Int64), Cast(b, DataType_Int64)), is_unsigned ? DataType_UInt32 : DataType_Int32);
}

Value ImportUnfoldTensor(OnnxNode& node) {
  const Value& x = node.input(0);
  const int axis = x.axis(node.Int("dim", -1));
  const int64_t size = node.Int("size"), step = node.Int("step", 1);
  if (size < 1 || step < 1) Fail("size is ", size, " and step is ", step, ", but both must be positive");
  Require(Not(Less(SizeOf(x, axis), size)), "the axis that UnfoldTensor unfolds is shorter than its window");
  const Value starts = Range(0, OnlyElement(SizeOf(x, axis)) - size + 1, step);
  return MoveAxis(Gather(x, Unsqueeze(starts, {1}) + Range(0, size), axis), axis + 1, -1);
}

Value ImportCropAndResize(OnnxNode& node) {
  const Value x = ChannelsLast(Cast(WithRank(node.input(0), 4), DataType_Float32));
  const Value y = Emit(PrimType_CropAndResize, {x, Cast(node.input(1), x.dtype()), node.input(2), node.input(3)},
                       {{nnacl::kCropMethod, node.Choice<nnacl::CropMethod>("mode", nnacl::kCropMethod.choices)},
                        {nnacl::kOutsideValue, node.Float("extrapolation_value", 0)}});
  return Cast(ChannelsFirst(WithRank(y, 4)), node.input(0).dtype());
}

const Importers kMathImporters{"com.microsoft",
                               {
                                   {"CDist", ImportCDist, "Euclidean distances, or their squares."},
                                   {"CropAndResize", ImportCropAndResize},
                                   {"Inverse", ImportInverse, "A singular matrix gives infinities or NaN."},
                                   {"MatMulInteger16", ImportMatMulInteger16},
                                   {"UnfoldTensor", ImportUnfoldTensor},
                               }};

}  // namespace
}  // namespace linnet::converter
