// Operators that make masks, or select and search by them.
#include "converter/import/onnx/importer.h"
#include "converter/ir/formulas.h"
#include "converter/ir/operands.h"
#include "converter/ir/shorthand.h"
#include "nnacl/ops/tensor/search.h"

namespace linnet::converter {
namespace {

Value ImportEyeLike(OnnxNode& node) {
  const Value x = WithRank(node.input(0), 2);
  return Cast(Equal(Diagonals(x), node.Int("k", 0)), node.Dtype("dtype", x.dtype()));
}

Value ImportTrilu(OnnxNode& node) { return Triangle(node.input(0), node.optional_input(1), node.Flag("upper", true)); }

Value ImportOneHot(OnnxNode& node) {
  const Value depth = OnlyElement(node.input(1)), values = Reshape(node.input(2), {2});
  const int64_t axis = node.Int("axis", -1);
  Value indices = Unsqueeze(Cast(node.input(0), DataType_Int64), {axis});
  if (node.opset() >= 11) indices = Select(Less(indices, 0), indices + depth, indices);
  const int64_t later_axes = axis < 0 ? std::min<int64_t>(-1 - axis, nnacl::kMaxRank) : indices.rank() - 1 - axis;
  const Value classes = ReshapeExactly(Range(0, depth), {depth, Constant(Integers(later_axes, 1))});
  return Select(Equal(indices, classes), Gather(values, 1), Gather(values, 0));
}

Value ImportNonZero(OnnxNode& node) {
  const Value& x = node.input(0);
  return Emit(PrimType_NonZero, {x.dtype() == DataType_Bool ? x : Emit(PrimType_NotEqual, {x, Zero(x.dtype())})});
}

// Without an axis, these two work on the flattened input.
Value AlongAxis(const OnnxNode& node) { return node.Has("axis") ? node.input(0) : Reshape(node.input(0), {-1}); }

Value ImportCompress(OnnxNode& node) {
  return Gather(AlongAxis(node), TruePositions(node.input(1)), node.Int("axis", 0));
}

Values ImportUnique(OnnxNode& node) {
  const Value x = AlongAxis(node);
  const int64_t axis = node.Int("axis", 0);
  Values results = EmitMany(PrimType_Unique, {MoveAxis(x, axis, 0)}, {{nnacl::kSorted, node.Flag("sorted", true)}}, 3);
  results.insert(results.begin(), Gather(x, results[0], axis));
  return results;
}

const Importers kMaskImporters{"",
                               {
                                   {"Compress", ImportCompress},
                                   {"EyeLike", ImportEyeLike},
                                   {"NonZero", ImportNonZero},
                                   {"OneHot", ImportOneHot},
                                   {"Trilu", ImportTrilu},
                                   {"Unique", ImportUnique},
                               }};

}  // namespace
}  // namespace linnet::converter
