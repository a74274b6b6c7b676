// Where the elements of a list are known at conversion, its readers take them directly, and the list itself dies.
#include "converter/import/onnx/ops/sequence.h"

#include "converter/import/onnx/importer.h"
#include "converter/ir/graph.h"
#include "converter/ir/operands.h"
#include "converter/ir/shorthand.h"
#include "nnacl/ops/control/box.h"

namespace linnet::converter {
namespace {

// Longer lists are left to the device: each element takes nodes of its own, and each reader walks them all.
constexpr int64_t kMaxKnownLength = 1024;

const Value& List(const Value& x) {
  if (x.dtype() != DataType_Handle) Fail("an operand is ", ToString(x.type()), ", and not a sequence");
  return x;
}

Attribute ElementType(const Value& list) {
  if (!list.type().element) Fail("the type of the sequence's elements is unknown");
  return {nnacl::kBoxedType, list.type().element->dtype};
}

Value Box(const Value& element) { return Emit(PrimType_Box, {element}); }

Value Empty(Container container, Type element) {
  element.is_placeholder = true;
  Value list(Array::Allocate(DataType_Handle, Integers{0}));
  list->type.element = std::make_shared<const Type>(std::move(element));
  list->type.container = container;
  return list;
}

Value ListOf(const Values& elements, DataType dtype) {
  Values boxes;
  for (const Value& element : elements) boxes.push_back(Box(element));
  return boxes.empty() ? Empty(Container::kList, {dtype}) : Concat(boxes, 0);
}

// The one-element lists that `list` was joined from, if it is nothing but that.
std::optional<Values> KnownBoxes(const Value& list) {
  Values boxes, pending{List(list)};
  while (!pending.empty()) {
    const Value part = std::move(pending.back());
    pending.pop_back();
    const PrimType maker = part->producer ? part->producer->type : PrimType_NONE;
    if (maker == PrimType_Box) {
      boxes.push_back(part);
    } else if (maker == PrimType_Concat &&
               std::ssize(boxes) + std::ssize(pending) + std::ssize(part->producer->inputs()) <= kMaxKnownLength) {
      pending.insert(pending.end(), part->producer->inputs().rbegin(), part->producer->inputs().rend());
    } else if (!part.is_constant()) {
      return std::nullopt;
    }
  }
  return boxes;
}

Value Length(const Value& list) { return Emit(PrimType_Size, {List(list)}); }

// A position from the start. It may also name the end of the list if `beyond` is 1.
Value Resolve(const Value& list, const Value& position, int beyond = 0) {
  const Value given = OnlyElement(position), length = Length(list);
  Value resolved = Select(Less(given, 0), given + length, given);
  Require(And(Greater(resolved, -1), Less(resolved, length + beyond)), "the position is outside the sequence");
  return resolved;
}

// `list` with `added` in the place of `removed` elements from a position on.
Value Spliced(const Value& list, const Value& position, int removed, const Values& added) {
  std::optional<Values> parts = position.is_constant() ? KnownBoxes(list) : std::nullopt;
  if (parts) {
    const auto place = parts->begin() + position.integers()[0];
    parts->insert(parts->erase(place, place + removed), added.begin(), added.end());
    return parts->empty() ? Empty(Container::kList, *list.type().element) : Concat(*parts, 0);
  }
  Values joined = added;
  joined.insert(joined.begin(), Slice(list, {0}, {position}));
  joined.push_back(Slice(list, {position + removed}, {INT64_MAX}));
  return Concat(joined, 0);
}

// Runs `body` on each index below `count`, and makes a list of each of its results.
Values Collect(const Value& count, const std::function<Values(const Value&)>& body) {
  Values lists = Loop(count, {}, {}, [&](const Values& arguments) {
    Values results{arguments[1]};
    for (const Value& element : body(arguments[0])) results.push_back(Box(element));
    return results;
  });
  for (Value& list : lists) list = Reshape(list, {-1});
  return lists;
}

Value ImportSequenceEmpty(OnnxNode& node) { return ListOf({}, node.Dtype("dtype", DataType_Float32)); }

Value ImportSequenceConstruct(OnnxNode& node) { return ListOf(node.inputs(), node.input(0).dtype()); }

Value ImportSequenceLength(OnnxNode& node) { return Length(node.input(0)); }

Value ImportSequenceAt(OnnxNode& node) { return ElementAt(node.input(0), node.input(1)); }

Value ImportSequenceInsert(OnnxNode& node) {
  const Value &list = List(node.input(0)), position = node.optional_input(2), box = Box(node.input(1));
  return position ? Spliced(list, Resolve(list, position, 1), 0, {box}) : Concat({list, box}, 0);
}

Value ImportSequenceErase(OnnxNode& node) {
  const Value &list = node.input(0), position = node.optional_input(1);
  return Spliced(list, Resolve(list, position ? position : -1), 1, {});
}

// The sizes of the pieces of an axis of size `whole`.
Value PieceSizes(const Value& split, const Value& whole) {
  if (split && split.rank() > 0) return Cast(split, DataType_Int64);
  const Value size = split ? OnlyElement(split) : Scalar(DataType_Int64, 1);
  Require(Greater(size, 0), "split must be positive");
  return Min(whole - Range(0, whole, size), size);
}

Value ImportSplitToSequence(OnnxNode& node) {
  const Value &x = node.input(0), split = node.optional_input(1);
  const int64_t axis = node.Int("axis", 0);
  const bool squeezes = !node.Flag("keepdims", true) && !split;
  const Value whole = OnlyElement(SizeOf(x, axis)), sizes = PieceSizes(split, whole);
  if (const int64_t count = sizes.static_dim(0).value_or(0); count > 0 && count <= kMaxKnownLength) {
    Values pieces = EmitMany(PrimType_Split, {x, sizes}, {{nnacl::kAxis, axis}}, count);
    for (Value& piece : pieces) piece = squeezes ? Squeeze(piece, {axis}) : piece;
    return ListOf(pieces, x.dtype());
  }
  Require(Equal(Reduce(nnacl::ReduceMode::kSum, Max(sizes, 0)), whole), "the sizes do not add up to the axis");
  const Value ends = Emit(PrimType_CumSum, {sizes, 0});
  return Collect(SizeOf(sizes, 0), [&](const Value& index) -> Values {
    if (!split) return {Gather(x, squeezes ? index : Unsqueeze(index, {0}), axis)};
    // Gathered, since each new range of a Slice would need a plan of its own.
    const Value end = Gather(ends, index);
    return {Gather(x, Range(0, Gather(sizes, index)) + (end - Gather(sizes, index)), axis)};
  })[0];
}

Value ImportConcatFromSequence(OnnxNode& node) {
  const Value& list = node.input(0);
  const int64_t axis = node.Int("axis");
  const bool new_axis = node.Flag("new_axis");
  std::optional<Values> parts = KnownBoxes(list);
  if (!parts || parts->empty()) {
    return Emit(PrimType_TensorListStack, {list},
                {ElementType(list), {nnacl::kAxis, axis}, {nnacl::kNewAxis, new_axis}});
  }
  for (Value& part : *parts) part = new_axis ? Unsqueeze(part->producer->input(0), {axis}) : part->producer->input(0);
  return Concat(*parts, axis);
}

Values ImportSequenceMap(OnnxNode& node) {
  const Value length = Length(node.input(0));
  for (const Value& input : node.inputs()) {
    if (input.dtype() == DataType_Handle) Require(Equal(Length(input), length), "the sequences differ in length");
  }
  return Collect(length, [&](const Value& index) {
    Values arguments = node.inputs();
    for (Value& argument : arguments) {
      if (argument.dtype() == DataType_Handle) argument = ElementAt(argument, index);
    }
    return node.Body("body", arguments);
  });
}

Value ImportOptional(OnnxNode& node) {
  if (!node.optional_input(0)) return Empty(Container::kOptional, node.TypeAttribute("type"));
  node.Ignore("type");
  return MakeOptional(node.input(0));
}

// From opset 18, these two also take a tensor or a sequence, as an optional that holds it.
Value ImportOptionalHasElement(OnnxNode& node) {
  const Value x = node.optional_input(0);
  return x && IsOptional(x) ? Greater(Length(x), 0) : Scalar(DataType_Bool, x ? 1 : 0);
}

Value ImportOptionalGetElement(OnnxNode& node) {
  const Value& x = node.input(0);
  if (!IsOptional(x)) return x;
  Require(Greater(Length(x), 0), "the optional is empty");
  return ElementAt(x, 0);
}

const Importers kSequenceImporters{"",
                                   {
                                       {"ConcatFromSequence", ImportConcatFromSequence},
                                       {"Optional", ImportOptional},
                                       {"OptionalGetElement", ImportOptionalGetElement},
                                       {"OptionalHasElement", ImportOptionalHasElement},
                                       {"SequenceAt", ImportSequenceAt},
                                       {"SequenceConstruct", ImportSequenceConstruct},
                                       {"SequenceEmpty", ImportSequenceEmpty},
                                       {"SequenceErase", ImportSequenceErase},
                                       {"SequenceInsert", ImportSequenceInsert},
                                       {"SequenceLength", ImportSequenceLength},
                                       {"SequenceMap", ImportSequenceMap},
                                       {"SplitToSequence", ImportSplitToSequence},
                                   }};

}  // namespace

bool IsOptional(const Value& x) { return x.dtype() == DataType_Handle && x.type().container == Container::kOptional; }

Value MakeOptional(const Value& element) {
  Value optional = Box(element);
  optional->type.container = Container::kOptional;
  return optional;
}

Value ElementAt(const Value& list, const Value& position) {
  if (const std::optional<Values> boxes = position.is_constant() ? KnownBoxes(list) : std::nullopt) {
    const Value resolved = Resolve(list, position);
    return boxes->at(resolved.integers()[0])->producer->input(0);
  }
  return Emit(PrimType_Unbox, {Gather(List(list), position)}, {ElementType(list)});
}

}  // namespace linnet::converter
