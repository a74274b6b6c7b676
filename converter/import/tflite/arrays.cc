// Operators that shape, cut, join and pad tensors.
#include <bit>

#include "converter/import/tflite/node.h"
#include "converter/ir/permutation.h"
#include "nnacl/ops/tensor/blocks.h"
#include "nnacl/ops/tensor/pad.h"
#include "nnacl/ops/tensor/parts.h"

namespace linnet::converter::tflite {
namespace {

Value ImportIdentity(const TfNode& node) { return node.input(0); }

// Old files have the shape in the options, where a lone 0 is a scalar.
Value ImportReshape(const TfNode& node) {
  const Value given = node.Has(1) ? node.InputAs(1, Form::kStored) : Value();
  const Integers listed = node.List(node.options<format::Reshape>().shape());
  const bool is_given = given && !IsFloat(given.dtype()) && (!given.has_rank() || given.rank() == 1);
  return ReshapeExactly(node.input(0),
                        is_given ? node.Vector(1) : Constant(listed == Integers{0} ? Integers() : listed));
}

Value ImportSqueeze(const TfNode& node) {
  const Value x = node.input(0);
  const Integers axes = node.List(node.options<format::Squeeze>().axes());
  if (!axes.empty()) return Squeeze(x, DistinctAxes(x, Constant(axes)));
  // If the fixed sizes of 1 account for the declared rank, the open ones stay, and the rank is known.
  Integers ones = x.has_rank() ? Iota(x.rank()) : Integers();
  std::erase_if(ones, [&](int64_t axis) { return x.dim(axis) != 1; });
  const size_t declared = flatbuffers::VectorLength(node.declared_output().tensor.shape());
  return Squeeze(x, !ones.empty() && x.rank() - ones.size() == declared ? IntVector(ones) : IntVector());
}

// Without the last axis of a complex tensor.
Value ImportShape(const TfNode& node) {
  return ShapeOf(node.input(0), 0, IsComplex(node.declared_input(0).tensor) ? -1 : INT64_MAX);
}

Value ImportRank(const TfNode& node) {
  return RankOf(node.input(0)) - (IsComplex(node.declared_input(0).tensor) ? 1 : 0);
}

Value ImportFill(const TfNode& node) { return Expand(Reshape(node.input(1), Integers{}), node.Vector(0)); }

Value ImportRange(const TfNode& node) { return Range(node.input(0), node.input(1), node.input(2)); }

Value ImportBroadcastArgs(const TfNode& node) {
  const Value rank = Max(SizeOf(node.Vector(0), 0), SizeOf(node.Vector(1), 0));
  const auto padded = [&](const Value& shape) {
    return Pad(shape, {rank - SizeOf(shape, 0), 0}, Scalar(DataType_Int64, 1));
  };
  const Value a = padded(node.Vector(0)), b = padded(node.Vector(1));
  Require(Emit(PrimType_All, {Or(Equal(a, b), Or(Equal(a, 1), Equal(b, 1)))}), "the shapes do not broadcast together");
  return Select(Equal(a, 1), b, a);
}

// An order that is computed makes it a gather.
Value ImportTranspose(const TfNode& node) {
  const Value x = node.input(0), given = node.Vector(1), perm = Select(Less(given, 0), given + RankOf(x), given);
  if (perm.is_constant()) return Transpose(x, perm.integers());
  const Value strides = StridesOf(ShapeOf(x));
  // This refuses an order that is no permutation.
  const Value checked =
      Emit(PrimType_InvertPermutation, {Emit(PrimType_InvertPermutation, {Reshape(perm, {x.rank()})})});
  Value offsets = Scalar(DataType_Int64, 0);
  for (int i = 0; i < x.rank(); ++i) {
    const Value axis = Gather(checked, Scalar(DataType_Int64, i));
    offsets = Unsqueeze(offsets, {-1}) + Range(0, Gather(ShapeOf(x), axis)) * Gather(strides, axis);
  }
  return Gather(Reshape(x, {-1}), offsets);
}

Value ImportConcat(const TfNode& node) {
  const auto& options = node.options<format::Concat>();
  const Declared output = node.declared_output();
  Values parts = node.inputs();
  for (size_t i = 0; i < parts.size(); ++i) {
    if (!node.declared_input(i).has_same_scale(output)) parts[i] = output.Quantized(node.InputAs(i, Form::kReal));
  }
  const Value joined = Concat(parts, options.axis());
  return options.activation() == 0 ? joined : Clamped(output.Real(joined), options.activation());
}

Value ImportPack(const TfNode& node) {
  // Spelt as a join, the fixed sizes of a packed shape stay known.
  const int64_t axis = node.options<format::Pack>().axis();
  Values parts = node.inputs();
  for (Value& part : parts) part = Unsqueeze(part, {axis});
  return Concat(parts, axis);
}

Values ImportUnpack(const TfNode& node) {
  return EmitMany(PrimType_Unstack, {node.input(0)}, {{nnacl::kFirstAxis, node.options<format::Unpack>().axis()}},
                  node.output_count());
}

Values ImportSplit(const TfNode& node) {
  const Value x = node.input(1);
  const auto count = static_cast<int64_t>(node.output_count());
  return ForAxis(x, node.input(0), [&](int64_t axis) {
    if (count == 0 || x.static_dim(axis).value_or(0) % count != 0)
      Fail("its axis does not split into ", count, " equal parts");
    return EmitMany(PrimType_Split, {x, Expand(SizeOf(x, axis) / count, {count})}, {{nnacl::kAxis, axis}}, count);
  });
}

// A size of -1 takes the rest.
Values ImportSplitBySizes(const TfNode& node) {
  const Value x = node.input(0), sizes = node.Vector(1);
  return ForAxis(x, node.input(2), [&](int64_t axis) {
    const bool is_complete = sizes.is_constant() && std::ranges::count(sizes.integers(), -1) == 0;
    const Value all =
        is_complete ? sizes : Select(Equal(sizes, -1), SizeOf(x, axis) - 1 - Reduce(ReduceMode::kSum, sizes), sizes);
    return EmitMany(PrimType_Split, {x, all}, {{nnacl::kAxis, axis}}, node.output_count());
  });
}

Value ImportSlice(const TfNode& node) {
  const Value begins = node.Vector(1), sizes = node.Vector(2);
  return Slice(node.input(0), begins, Select(Less(sizes, 0), Scalar(DataType_Int64, INT64_MAX), begins + sizes));
}

// Each entry is a range, an index, a new axis, or an ellipsis for the axes that the others leave.
Value ImportStridedSlice(const TfNode& node) {
  const auto& options = node.options<format::StridedSlice>();
  const Value x = node.input(0), begins = node.Vector(1), ends = node.Vector(2), strides = node.Vector(3);
  const int64_t count = begins.static_dim(0).value_or(x.rank());
  if (count > 2 * nnacl::kMaxRank) Fail("it has ", count, " entries");
  const uint32_t entries = (1U << count) - 1, ellipsis = options.ellipses() & entries;
  const uint32_t added = options.new_axes() & entries & ~ellipsis;
  const int64_t skipped = x.rank() - (count - std::popcount(added) - std::popcount(ellipsis));
  if (skipped < 0 || std::popcount(ellipsis) > 1) Fail("its entries do not fit ", ToString(x.type()));
  Values starts, stops, steps;
  Integers axes, dropped, inserted;
  for (int64_t i = 0, axis = 0; i < count; ++i) {
    const auto has = [&](uint32_t mask) { return (mask >> i & 1) != 0; };
    if (has(ellipsis)) axis += skipped;
    if (has(added)) inserted.push_back(axis - std::ssize(dropped) + std::ssize(inserted));
    if (has(ellipsis | added)) continue;
    const auto entry = [&](const Value& list) { return Slice(list, {i}, {i + 1}); };
    const Value step = has(options.shrunk()) ? Constant(Integers{1}) : entry(strides);
    const auto far = [&](int64_t forwards, int64_t backwards) {
      return Select(Greater(step, 0), Scalar(DataType_Int64, forwards), Scalar(DataType_Int64, backwards));
    };
    const Value start = has(options.open_begins()) ? far(0, -1) : entry(begins);
    Value stop = has(options.open_ends()) ? far(INT64_MAX, INT64_MIN) : entry(ends);
    if (options.ends_are_lengths() && !has(options.open_ends()))
      stop = stop + Select(Less(start, 0), start + SizeOf(x, axis), start);
    if (has(options.shrunk())) {
      stop = Select(Equal(start, -1), Scalar(DataType_Int64, INT64_MAX), start + 1);
      dropped.push_back(axis);
    }
    starts.push_back(start);
    stops.push_back(stop);
    steps.push_back(step);
    axes.push_back(axis++);
  }
  Value y = axes.empty() ? x : Slice(x, Concat(starts, 0), Concat(stops, 0), axes, Concat(steps, 0));
  if (!dropped.empty()) y = Squeeze(y, dropped);
  return inserted.empty() ? y : Unsqueeze(y, inserted);
}

Value ImportReverse(const TfNode& node) {
  const Value axes = node.Vector(1);
  const auto each = [&](int64_t number) { return Expand(Scalar(DataType_Int64, number), SizeOf(axes, 0)); };
  return Slice(node.input(0), each(-1), each(INT64_MIN), axes, each(-1));
}

Value ImportReverseSequence(const TfNode& node) {
  constexpr PrimType kType = PrimType_ReverseSequence;
  const auto& options = node.options<format::ReverseSequence>();
  return Emit(kType, node.inputs(),
              {AttributeByKey(kType, "seq_dim", options.time_axis()),
               AttributeByKey(kType, "batch_dim", options.batch_axis())});
}

Value ImportPad(const TfNode& node) {
  const Value x = node.input(0);
  return Pad(x, PadsOfPairs(node.Vector(1)),
             node.Has(2) ? OnlyElement(node.input(2), x.dtype()) : node.declared_output().Zero(x.dtype()));
}

Value ImportMirrorPad(const TfNode& node) {
  const int mode = node.options<format::MirrorPad>().mode();
  if (mode > 1) Unsupported("Linnet does not know its mode, number ", mode);
  return Emit(PrimType_PadFusion, {node.input(0), PadsOfPairs(node.Vector(1))},
              {{nnacl::kPadFill, mode == 1 ? nnacl::PadFill::kSymmetric : nnacl::PadFill::kReflect}});
}

template <PrimType kType, typename Table>
Value ImportBlockShuffle(const TfNode& node) {
  return Emit(kType, {node.input(0)}, {{nnacl::kBlockSide, node.options<Table>().side()}});
}

// Of a block's sides, which go with the axes after the first.
int64_t SpatialRank(const Value& x, const Value& block) {
  const int64_t rank = block.static_dim(0).value_or(x.rank() - 2);
  if (rank < 1 || rank >= x.rank()) Fail("its block does not fit ", ToString(x.type()));
  Require(Emit(PrimType_All, {Greater(block, 0)}), "the sides of its block are not positive");
  return rank;
}

// Gives the spatial axes' pads to all the axes.
Value SpatialPads(const TfNode& node, const Value& x, int64_t rank) {
  return Reshape(Pad(Reshape(PadsOfPairs(node.Vector(2)), {2, rank}), {0, 1, 0, x.rank() - 1 - rank}), {-1});
}

// From [N, H / a, a, W / b, b, C] to [a, b, N, H / a, W / b, C].
Integers BlocksFirst(const Value& x, int64_t rank) {
  Integers perm;
  for (int64_t i = 0; i < rank; ++i) perm.push_back(2 * i + 2);
  perm.push_back(0);
  for (int64_t i = 0; i < rank; ++i) perm.push_back(2 * i + 1);
  for (int64_t axis = 2 * rank + 1; axis < x.rank() + rank; ++axis) perm.push_back(axis);
  return perm;
}

Value ImportSpaceToBatch(const TfNode& node) {
  const Value unpadded = node.input(0), block = node.Vector(1);
  const int64_t rank = SpatialRank(unpadded, block);
  const Value x = Pad(unpadded, SpatialPads(node, unpadded, rank), node.declared_output().Zero(unpadded.dtype()));
  const Value cells = ShapeOf(x, 1, rank + 1) / block, rest = ShapeOf(x, rank + 1);
  const Value split = Reshape(Concat({Unsqueeze(cells, {1}), Unsqueeze(block, {1})}, 1), {-1});
  return ReshapeExactly(Transpose(ReshapeExactly(x, {SizeOf(x, 0), split, rest}), BlocksFirst(x, rank)),
                        {SizeOf(x, 0) * Reduce(ReduceMode::kProd, block), cells, rest});
}

Value ImportBatchToSpace(const TfNode& node) {
  const Value x = node.input(0), block = node.Vector(1);
  const int64_t rank = SpatialRank(x, block);
  const Value batch = SizeOf(x, 0) / Reduce(ReduceMode::kProd, block);
  const Value spread = Transpose(ReshapeExactly(x, {block, batch, ShapeOf(x, 1)}), Inverse(BlocksFirst(x, rank)));
  const Value y = ReshapeExactly(spread, {batch, ShapeOf(x, 1, rank + 1) * block, ShapeOf(x, rank + 1)});
  return Pad(y, -SpatialPads(node, x, rank));
}

Value ImportMatrixDiag(const TfNode& node) {
  const Value x = node.input(0), places = IndicesAlong(x, -1);
  return Select(Equal(places, Unsqueeze(places, {1})), Unsqueeze(x, {-1}), Zero(x.dtype()));
}

Value ImportMatrixSetDiag(const TfNode& node) {
  const Value x = node.input(0), diagonal = node.input(1);
  const Value by_row = Gather(diagonal, Min(IndicesAlong(x, -2), SizeOf(diagonal, -1) - 1), -1);
  return Select(Equal(Diagonals(x), 0), Unsqueeze(by_row, {-1}), x);
}

const Importers kArrayImporters{
    {37, "BATCH_TO_SPACE_ND", ImportBatchToSpace, Form::kMoved},
    {145, "BROADCAST_ARGS", ImportBroadcastArgs},
    {130, "BROADCAST_TO", AsPrimitive<PrimType_BroadcastTo>, Form::kMoved},
    {2, "CONCATENATION", ImportConcat, Form::kMoved},
    {124, "DENSIFY", ImportIdentity, Form::kStored, "The weights are stored dense."},
    {5, "DEPTH_TO_SPACE", ImportBlockShuffle<PrimType_DepthToSpace, format::DepthToSpace>, Form::kMoved},
    {70, "EXPAND_DIMS", AsPrimitive<PrimType_ExpandDims>, Form::kMoved},
    {94, "FILL", ImportFill, Form::kMoved},
    {113, "MATRIX_DIAG", ImportMatrixDiag, Form::kStored},
    {115, "MATRIX_SET_DIAG", ImportMatrixSetDiag, Form::kMoved},
    {100, "MIRROR_PAD", ImportMirrorPad, Form::kMoved},
    {83, "PACK", ImportPack, Form::kMoved},
    {34, "PAD", ImportPad, Form::kMoved},
    {60, "PADV2", ImportPad, Form::kMoved},
    {96, "RANGE", ImportRange},
    {110, "RANK", ImportRank},
    {22, "RESHAPE", ImportReshape, Form::kMoved},
    {112, "REVERSE_SEQUENCE", ImportReverseSequence, Form::kMoved},
    {105, "REVERSE_V2", ImportReverse, Form::kMoved},
    {77, "SHAPE", ImportShape},
    {65, "SLICE", ImportSlice, Form::kMoved},
    {38, "SPACE_TO_BATCH_ND", ImportSpaceToBatch, Form::kMoved},
    {26, "SPACE_TO_DEPTH", ImportBlockShuffle<PrimType_SpaceToDepth, format::SpaceToDepth>, Form::kMoved},
    {49, "SPLIT", ImportSplit, Form::kMoved},
    {102, "SPLIT_V", ImportSplitBySizes, Form::kMoved},
    {43, "SQUEEZE", ImportSqueeze, Form::kMoved},
    {45, "STRIDED_SLICE", ImportStridedSlice, Form::kMoved},
    {69, "TILE", AsPrimitive<PrimType_TileFusion>, Form::kMoved},
    {39, "TRANSPOSE", ImportTranspose, Form::kMoved},
    {88, "UNPACK", ImportUnpack, Form::kMoved},
    {93, "ZEROS_LIKE", AsPrimitive<PrimType_ZerosLike>, Form::kStored},
};

}  // namespace
}  // namespace linnet::converter::tflite
