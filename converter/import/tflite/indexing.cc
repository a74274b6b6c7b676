// Gathers, scatters, lookups and sums by segment.
#include "converter/import/tflite/node.h"
#include "converter/ir/permutation.h"
#include "nnacl/ops/tensor/gather.h"
#include "nnacl/ops/tensor/scatter.h"
#include "nnacl/ops/tensor/search.h"

namespace linnet::converter::tflite {
namespace {

using nnacl::ScatterMode;

Value IndicesAt(const TfNode& node, size_t input) {
  const Value indices = node.InputAs(input, Form::kStored);
  return indices.dtype() == DataType_Int16 ? Cast(indices, DataType_Int32) : indices;
}

Value ImportGather(const TfNode& node) {
  const auto& options = node.options<format::Gather>();
  const Value x = node.input(0), indices = IndicesAt(node, 1);
  if (options.batch_rank() == 0) return Gather(x, indices, options.axis());
  const int axis = x.axis(options.axis()),
            batch = options.batch_rank() + (options.batch_rank() < 0 ? indices.rank() : 0);
  if (batch < 0 || batch > std::min(axis, indices.rank())) Fail("it cannot have ", options.batch_rank(), " batch axes");
  Value y = Emit(PrimType_GatherNd, {MoveAxis(x, axis, batch), Unsqueeze(indices, {-1})}, {{nnacl::kBatchDims, batch}});
  // The axes between the batch and the gathered one come before those of the indices.
  Integers perm = Iota(y.rank());
  std::rotate(perm.begin() + batch, perm.begin() + indices.rank(), perm.begin() + indices.rank() + axis - batch);
  return Transpose(y, perm);
}

Value ImportGatherNd(const TfNode& node) { return Emit(PrimType_GatherNd, {node.input(0), IndicesAt(node, 1)}); }

Value ImportEmbeddingLookup(const TfNode& node) {
  const bool dequantizes = IsFloat(node.declared_output().dtype()) && node.declared_input(1).is_quantized();
  return Gather(dequantizes ? node.Weight(1) : node.input(1), IndicesAt(node, 0));
}

// Each id has a weight, and coordinates of which all but the last say what it is combined into.
Value ImportSparseLookup(const TfNode& node) {
  enum Combiner { kSum, kMean, kRootOfSquares };
  const Value table = node.input(4), weights = node.input(3), shape = Slice(node.Vector(2), {0}, {-1});
  const Value strides = StridesOf(shape);
  const Value groups =
      Reduce(ReduceMode::kSum, Cast(Slice(node.input(1), {0}, {-1}, {1}), DataType_Int64) * strides, {1});
  const auto combined = [&](const Value& terms) {
    return Emit(PrimType_UnsortedSegmentSum, {terms, groups, Reduce(ReduceMode::kProd, shape)});
  };
  const Value rows = Gather(table, node.input(0));
  Value y = combined(rows * AlignedAt(weights, rows, 0));
  if (const int combiner = static_cast<uint8_t>(node.options<format::SparseLookup>().combiner()); combiner != kSum) {
    if (combiner > kRootOfSquares) Unsupported("Linnet does not know its combiner, number ", combiner);
    const Value total = combiner == kMean ? combined(weights) : Sqrt(combined(Square(weights)));
    y = y / AlignedAt(Select(Greater(combined(Emit(PrimType_OnesLike, {weights})), 0), total, 1), y, 0);
  }
  return ReshapeExactly(y, {shape, ShapeOf(table, 1)});
}

// A miss gives zeros.
Values ImportHashtableLookup(const TfNode& node) {
  const Value values = node.input(2);
  const Values found =
      EmitMany(PrimType_HashtableLookup, {node.input(0), node.input(1), IndicesAlong(values, 0)}, {}, 2);
  const Value rows = Gather(values, found[0]);
  return {Select(AlignedAt(Cast(found[1], DataType_Bool), rows, 0), rows, Zero(values.dtype())), found[1]};
}

Value ImportLshProjection(const TfNode& node) {
  return Emit(PrimType_LshProjection, {node.input(0), node.input(1), node.optional_input(2)},
              {AttributeByKey(PrimType_LshProjection, "type", node.options<format::Lsh>().kind())});
}

Value ImportSkipGram(const TfNode& node) {
  constexpr PrimType kType = PrimType_SkipGram;
  const auto& options = node.options<format::SkipGram>();
  return Emit(
      kType, {node.input(0)},
      {AttributeByKey(kType, "ngram_size", options.size()), AttributeByKey(kType, "max_skip_size", options.max_skip()),
       AttributeByKey(kType, "include_all_grams", options.has_all() ? 1 : 0)});
}

Value ImportScatterNd(const TfNode& node) {
  const Value given = node.input(1), updates = Combinable(given);
  return Emit(PrimType_ScatterNd, {Expand(Zero(updates.dtype()), node.Vector(2)), IndicesAt(node, 0), updates},
              {{nnacl::kScatterMode, ScatterMode::kAdd}});
}

Value ImportSparseToDense(const TfNode& node) {
  const Value shape = node.Vector(1), indices = ReshapeExactly(node.input(0), {-1, SizeOf(shape, 0)});
  return Emit(PrimType_ScatterNd,
              {Expand(Reshape(node.input(3), Integers{}), shape), indices, Expand(node.input(2), SizeOf(indices, 0))});
}

// The start moves so that the update fits. Trailing axes that it fills are copied as runs.
Value ImportUpdateSlice(const TfNode& node) {
  const Value x = node.input(0);
  Value update = WithRank(node.input(1), x.rank());
  int partial = x.rank();
  while (partial > 1 && x.dim(partial - 1) == update.dim(partial - 1)) --partial;
  if (partial == 0) return update;
  const Value starts = Min(Max(node.Vector(2), 0), ShapeOf(x) - ShapeOf(update)), sizes = ShapeOf(update, 0, partial);
  Require(Emit(PrimType_All, {Greater(starts, -1)}), "the update is larger than the tensor");
  Values coordinates;
  for (int axis = 0; axis < partial; ++axis)
    coordinates.push_back(Expand(Unsqueeze(IndicesAlong(update, axis), AxisRange(1, partial - axis + 1)), {sizes, 1}));
  return Emit(PrimType_ScatterNd, {x, Concat(coordinates, -1) + Slice(starts, {0}, {partial}), update});
}

Value ImportOneHot(const TfNode& node) {
  return Emit(PrimType_OneHot, node.inputs(), {{nnacl::kAxis, node.options<format::OneHot>().axis()}});
}

Value ImportWhere(const TfNode& node) { return Emit(PrimType_Where, {Cast(node.input(0), DataType_Bool)}); }

Values ImportUnique(const TfNode& node) {
  const Value x = node.input(0);
  const Values found = EmitMany(PrimType_Unique, {x}, {{nnacl::kSorted, false}}, 3);
  return {Gather(x, found[0]), found[1]};
}

Value ImportSegmentSum(const TfNode& node) {
  const Value ids = node.Vector(1);
  return Emit(PrimType_UnsortedSegmentSum,
              {node.input(0), ids, Reduce(ReduceMode::kMax, Concat({ids, Constant(Integers{-1})}, 0)) + 1});
}

// Rows with a negative id go to one more segment, which is then cut off.
template <ScatterMode kMode>
Value ImportUnsortedSegments(const TfNode& node) {
  const Value x = node.input(0), ids = node.Vector(1), count = node.Vector(2), row = ShapeOf(x, node.input(1).rank());
  const double highest = IsFloat(x.dtype()) ? std::numeric_limits<float>::max() : INT32_MAX;
  const double lowest = IsFloat(x.dtype()) ? -highest : INT32_MIN;
  const double neutral = kMode == ScatterMode::kAdd   ? 0
                         : kMode == ScatterMode::kMul ? 1
                         : kMode == ScatterMode::kMax ? lowest
                                                      : highest;
  Require(Emit(PrimType_All, {Less(ids, count)}), "a segment's id is out of range");
  const Value all = Emit(PrimType_ScatterNd,
                         {Expand(Cast(Scalar(DataType_Float64, neutral), x.dtype()), {count + 1, row}),
                          Unsqueeze(Select(Less(ids, 0), count, ids), {1}), ReshapeExactly(x, {SizeOf(ids, 0), row})},
                         {{nnacl::kScatterMode, kMode}});
  return Slice(all, {0}, {-1});
}

const Importers kIndexingImporters{
    {151, "DYNAMIC_UPDATE_SLICE", ImportUpdateSlice, Form::kMoved},
    {7, "EMBEDDING_LOOKUP", ImportEmbeddingLookup, Form::kMoved},
    {33, "EMBEDDING_LOOKUP_SPARSE", ImportSparseLookup},
    {36, "GATHER", ImportGather, Form::kMoved},
    {107, "GATHER_ND", ImportGatherNd, Form::kMoved},
    {10, "HASHTABLE_LOOKUP", ImportHashtableLookup, Form::kStored},
    {15, "LSH_PROJECTION", ImportLshProjection, Form::kStored},
    {85, "ONE_HOT", ImportOneHot, Form::kMoved},
    {122, "SCATTER_ND", ImportScatterNd, Form::kStored},
    {125, "SEGMENT_SUM", ImportSegmentSum},
    {30, "SKIP_GRAM", ImportSkipGram},
    {68, "SPARSE_TO_DENSE", ImportSparseToDense, Form::kMoved},
    {103, "UNIQUE", ImportUnique, Form::kStored},
    {154, "UNSORTED_SEGMENT_MAX", ImportUnsortedSegments<ScatterMode::kMax>},
    {157, "UNSORTED_SEGMENT_MIN", ImportUnsortedSegments<ScatterMode::kMin>},
    {153, "UNSORTED_SEGMENT_PROD", ImportUnsortedSegments<ScatterMode::kMul>},
    {155, "UNSORTED_SEGMENT_SUM", ImportUnsortedSegments<ScatterMode::kAdd>},
    {109, "WHERE", ImportWhere, Form::kStored},
};

}  // namespace
}  // namespace linnet::converter::tflite
