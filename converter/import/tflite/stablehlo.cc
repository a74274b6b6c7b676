// The operators of StableHLO that LiteRT runs, and the builtins of the same kind.
#include "converter/import/tflite/node.h"
#include "nnacl/ops/tensor/scatter.h"

namespace linnet::converter::tflite {
namespace {

enum Combining { kAdd = 1, kMultiply, kMinimum, kMaximum, kAll, kAny, kReplace };

// What a subgraph of at most one operator does with its two arguments.
Combining CombiningOf(const TfNode& node, uint32_t subgraph) {
  const format::Subgraph& body = node.file().subgraph(subgraph);
  const size_t count = flatbuffers::VectorLength(body.operators());
  if (count == 0) return kReplace;
  std::string name = NameOf(node.file().CodeOf(OperatorAt(body, 0)));
  if (name.starts_with("STABLEHLO_")) name = name.substr(name.find('_') + 1);
  constexpr std::pair<std::string_view, Combining> kNames[]{
      {"ADD", kAdd},         {"MUL", kMultiply},    {"MULTIPLY", kMultiply},
      {"MINIMUM", kMinimum}, {"MAXIMUM", kMaximum}, {"AND", kAll},
      {"LOGICAL_AND", kAll}, {"OR", kAny},          {"LOGICAL_OR", kAny}};
  const auto* found = std::ranges::find(kNames, name, &std::pair<std::string_view, Combining>::first);
  if (count > 1 || found == std::end(kNames)) Unsupported("its body is not one sum, product, minimum or maximum");
  return found->second;
}

Value EntryOf(const Value& list, int64_t index) { return Gather(list, Scalar(DataType_Int64, index)); }

// Puts `steps` - 1 fillers between neighbours along each axis.
Value Dilated(Value x, const Value& steps, const Value& filler) {
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Value step = EntryOf(steps, axis);
    if (step.scalar() == 1) continue;
    Require(Greater(step, 0), "a dilation is not positive");
    const Value spaced =
        Pad(Unsqueeze(x, {axis + 1}),
            {Constant(Integers(x.rank() + axis + 2, 0)), step - 1, Constant(Integers(x.rank() - axis - 1, 0))}, filler);
    const Value size = SizeOf(x, axis) * step;
    x = Slice(ReshapeExactly(spaced, {ShapeOf(x, 0, axis), size, ShapeOf(x, axis + 1)}), {0}, Max(size - step + 1, 0),
              {axis});
  }
  return x;
}

// It pads first, so that a crop may reach into the other side's padding.
Value PaddedOrCropped(const Value& x, const Value& pads, const Value& filler) {
  return Pad(Pad(x, Max(pads, 0), filler), Min(pads, 0));
}

Value ImportDilate(const TfNode& node) {
  return Dilated(node.input(0), node.Vector(1), Reshape(node.input(2), Integers{}));
}

Value ImportHloPad(const TfNode& node) {
  const auto& options = node.options<format::HloPad>();
  const Value filler = Reshape(node.input(1), Integers{});
  return PaddedOrCropped(Dilated(node.input(0), Constant(node.List(options.between())) + 1, filler),
                         Concat({Constant(node.List(options.before())), Constant(node.List(options.after()))}, 0),
                         filler);
}

// Reduces the windows along one axis after another, and combines each result with the first value.
Value ReducedWindows(Value x, const Value& first, const Value& sizes, const Value& strides, const Value& dilations,
                     int combining) {
  if (combining < kAdd || combining > kAny) Unsupported("Linnet does not know its reduction, number ", combining);
  const DataType dtype = x.dtype();
  if (dtype == DataType_Bool || combining >= kAll) x = Cast(Cast(x, DataType_Bool), DataType_Int32);
  constexpr std::array kModes{ReduceMode::kSum, ReduceMode::kProd, ReduceMode::kMin,
                              ReduceMode::kMax, ReduceMode::kMin,  ReduceMode::kMax};
  constexpr std::array kTypes{PrimType_AddFusion, PrimType_MulFusion, PrimType_Minimum,
                              PrimType_Maximum,   PrimType_Minimum,   PrimType_Maximum};
  Require(Emit(PrimType_All, {Greater(Concat({sizes, strides, dilations}, 0), 0)}),
          "a size, stride or dilation is not positive");
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Value size = EntryOf(sizes, axis), stride = EntryOf(strides, axis), dilation = EntryOf(dilations, axis);
    if (size.scalar() == 1 && stride.scalar() == 1) continue;
    const Value starts = Range(0, OnlyElement(SizeOf(x, axis)) - (size - 1) * dilation, stride);
    x = Reduce(kModes[combining - 1], Gather(x, Unsqueeze(starts, {1}) + Range(0, size) * dilation, axis), {axis + 1});
  }
  return Emit(kTypes[combining - 1], {x, OnlyElement(first, x.dtype())});
}

Value ImportReduceWindow(const TfNode& node) {
  return ReducedWindows(node.input(0), node.input(1), node.Vector(2), node.Vector(3), node.Vector(4),
                        node.options<format::Window>().function());
}

Value ImportHloReduceWindow(const TfNode& node) {
  const auto& options = node.options<format::HloWindow>();
  const Value x = node.input(0), first = Reshape(node.input(1), Integers{});
  const auto list = [&](const flatbuffers::Vector<int64_t>* given, size_t count, int64_t fallback) {
    return Constant(flatbuffers::VectorLength(given) == 0 ? Integers(count * x.rank(), fallback) : node.List(given));
  };
  const Value pads = PadsOfPairs(list(options.pads(), 2, 0));
  return ReducedWindows(PaddedOrCropped(Dilated(x, list(options.spread(), 1, 1), first), pads, first), first,
                        list(options.sizes(), 1, 1), list(options.strides(), 1, 1), list(options.dilations(), 1, 1),
                        CombiningOf(node, options.body()));
}

// How a gather's result, or a scatter's updates, lie in the operand. Their axes are those of the windows, and between
// them those of the indices.
class Windows {
 public:
  template <typename Table>
  Windows(const TfNode& node, const Table& options)
      : x_(node.input(0)),
        window_axes_(node.List(options.window_axes())),
        dropped_(node.List(options.dropped_axes())),
        indexed_(node.List(options.indexed_axes())) {
    const Value indices = Cast(node.input(1), DataType_Int64);
    starts_ = options.vector_axis() == indices.rank() ? Unsqueeze(indices, {-1})
                                                      : MoveAxis(indices, options.vector_axis(), -1);
    rank_ = starts_.rank() - 1 + std::ssize(window_axes_);
    if (std::ssize(window_axes_) + std::ssize(dropped_) != x_.rank() ||
        starts_.static_dim(-1) != std::ssize(indexed_) ||
        std::ranges::any_of(window_axes_, [&](int64_t axis) { return axis < 0 || axis >= rank_; }) ||
        std::ranges::count_if(AxisRange(0, x_.rank()), [&](int64_t axis) { return IsDropped(axis); }) !=
            std::ssize(dropped_))
      Fail("its lists of axes do not fit its operands");
  }

  // Where the windows begin along an axis of the operand.
  Value Start(int64_t axis) const {
    const auto found = std::ranges::find(indexed_, axis);
    if (found == indexed_.end()) return Scalar(DataType_Int64, 0);
    const Value start = Gather(starts_, Scalar(DataType_Int64, found - indexed_.begin()), -1);
    return window_axes_.empty() ? start : Unsqueeze(start, window_axes_);
  }

  // The axis of the result that goes along one of the operand, unless that is dropped.
  std::optional<int64_t> AxisAlong(int64_t axis) const {
    if (IsDropped(axis)) return std::nullopt;
    return window_axes_[std::ranges::count_if(AxisRange(0, axis),
                                              [&](int64_t earlier) { return !IsDropped(earlier); })];
  }

  // The places within a window of that size.
  Value Within(int64_t axis, const Value& size) const {
    const std::optional<int64_t> own = AxisAlong(axis);
    return own ? Unsqueeze(Range(0, size), AxisRange(1, rank_ - *own)) : Scalar(DataType_Int64, 0);
  }

 private:
  bool IsDropped(int64_t axis) const { return std::ranges::count(dropped_, axis) > 0; }

  const Value x_;
  const Integers window_axes_, dropped_, indexed_;
  Value starts_;
  int64_t rank_;
};

// A window moves so that it fits.
Value ImportHloGather(const TfNode& node) {
  const Windows windows(node, node.options<format::HloGather>());
  const Value x = node.input(0), sizes = Constant(node.List(node.options<format::HloGather>().sizes()));
  Require(Not(Emit(PrimType_Any, {Greater(sizes, ShapeOf(x))})), "a slice is larger than the operand");
  Value offsets = Scalar(DataType_Int64, 0);
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Value extent = OnlyElement(SizeOf(x, axis)), size = EntryOf(sizes, axis);
    offsets = offsets * extent + Min(Max(windows.Start(axis), 0), extent - size) + windows.Within(axis, size);
  }
  return Gather(Reshape(x, {-1}), offsets);
}

// Updates that fall outside go to one more element, which is then cut off.
Value ImportHloScatter(const TfNode& node) {
  using nnacl::ScatterMode;
  const auto& options = node.options<format::HloScatter>();
  const Windows windows(node, options);
  const Value x = node.input(0), updates = node.input(2), flat = Reshape(x, {-1});
  Value offsets = Scalar(DataType_Int64, 0), is_inside = Scalar(DataType_Bool, 1);
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Value extent = OnlyElement(SizeOf(x, axis));
    const std::optional<int64_t> own = windows.AxisAlong(axis);
    const Value place = windows.Start(axis) + windows.Within(axis, own ? OnlyElement(SizeOf(updates, *own)) : Value());
    is_inside = And(is_inside, And(Greater(place, -1), Less(place, extent)));
    offsets = offsets * extent + place;
  }
  constexpr std::array kModes{ScatterMode::kAdd, ScatterMode::kMul, ScatterMode::kMin, ScatterMode::kMax,
                              ScatterMode::kMin, ScatterMode::kMax, ScatterMode::kNone};
  const Value targets = Expand(Select(is_inside, offsets, OnlyElement(SizeOf(flat, 0))), ShapeOf(updates));
  const Value y = Emit(PrimType_ScatterElements,
                       {Pad(Combinable(flat), {0, 1}), Reshape(targets, {-1}), Combinable(Reshape(updates, {-1}))},
                       {{nnacl::kAxis, 0}, {nnacl::kScatterMode, kModes[CombiningOf(node, options.body()) - 1]}});
  return ReshapeExactly(Slice(y, {0}, {-1}), ShapeOf(x));
}

// `kLogical` is what it is for bools.
template <PrimType kType, PrimType kLogical>
Value ImportHloBinary(const TfNode& node) {
  return Emit(node.input(0).dtype() == DataType_Bool ? kLogical : kType, node.inputs());
}

const Importers kStableHloImporters{
    {203, "DILATE", ImportDilate, Form::kStored},
    {205, "REDUCE_WINDOW", ImportReduceWindow, Form::kStored},
    {163, "STABLEHLO_ADD", ImportHloBinary<PrimType_AddFusion, PrimType_LogicalOr>},
    {176, "STABLEHLO_AND", ImportHloBinary<PrimType_BitwiseAnd, PrimType_LogicalAnd>},
    {201, "STABLEHLO_GATHER", ImportHloGather, Form::kMoved},
    {166, "STABLEHLO_MAXIMUM", ImportHloBinary<PrimType_Maximum, PrimType_LogicalOr>},
    {181, "STABLEHLO_MINIMUM", ImportHloBinary<PrimType_Minimum, PrimType_LogicalAnd>},
    {165, "STABLEHLO_MULTIPLY", ImportHloBinary<PrimType_MulFusion, PrimType_LogicalAnd>},
    {195, "STABLEHLO_PAD", ImportHloPad, Form::kMoved},
    {198, "STABLEHLO_REDUCE_WINDOW", ImportHloReduceWindow, Form::kStored},
    {190, "STABLEHLO_SCATTER", ImportHloScatter, Form::kStored},
    {207, "STABLEHLO_SHIFT_LEFT", AsPrimitive<PrimType_ShiftLeft>},
};

}  // namespace
}  // namespace linnet::converter::tflite
