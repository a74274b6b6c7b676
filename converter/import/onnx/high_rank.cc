#include "converter/import/onnx/high_rank.h"

#include <set>

#include "converter/ir/operands.h"
#include "converter/ir/permutation.h"
#include "converter/rules/common.h"

namespace linnet::converter {
namespace {

constexpr auto kRuntimeAxes = static_cast<size_t>(nnacl::kMaxRank);
// NumPy's limit before 2.0. It is also the longest shape tensor whose elements the converter follows.
constexpr size_t kMaxSourceAxes = 32;

Value UnitSize() { return Constant(Integers{1}); }

Value ProductOfSizes(std::span<const Value> sizes) {
  Value product = UnitSize();
  for (const Value& size : sizes) product = product * size;
  return product;
}

Value ShapeFromSizes(const Values& sizes) { return sizes.empty() ? Constant(Integers{}) : Concat(sizes, 0); }

// What is known of a size before the model runs.
Dim KnownSize(const Value& size) { return ElementsOf(size).value_or(Sizes{Dim::AnyInteger()}).at(0); }

// 0 if it is left out or unknown.
size_t ListLength(const Value& list) {
  return list && list.has_rank() && list.rank() == 1 ? static_cast<size_t>(list.static_dim(0).value_or(0)) : 0;
}

void CheckSourceAxes(size_t count) {
  if (count > kMaxSourceAxes) Unsupported("a tensor has ", count, " axes, and Linnet takes up to ", kMaxSourceAxes);
}

Values ListEntries(const Value& list) {
  const Value vector = Cast(WithRank(list, 1), DataType_Int64);
  const std::optional<int64_t> count = vector.static_dim(0);
  if (!count) Unsupported("beyond ", kRuntimeAxes, " axes, the length of a shape must be fixed");
  CheckSourceAxes(static_cast<size_t>(*count));
  Values entries;
  for (int64_t i = 0; i < *count; ++i) entries.push_back(Gather(vector, Constant(Integers{i})));
  return entries;
}

HighRankTensor ReshapeHighRank(OnnxNode& node, const HighRankTensor& x) {
  Values sizes = ListEntries(ListOperand(node, "shape", 5, 1)), others;
  const bool copies_zeros = !node.Flag("allowzero");
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    Value& size = sizes[axis];
    const Dim known = KnownSize(size);
    if (known.is_static() && known.value() < -1) Fail("the shape has the size ", known.value());
    if (copies_zeros && axis < x.sizes.size() && (known == 0 || !known.is_never_negative()))
      size = Select(Equal(size, 0), x.sizes[axis], size);
    others.push_back(Select(Equal(size, -1), UnitSize(), size));
  }
  const Value count = ProductOfSizes(x.sizes), rest = count / ProductOfSizes(others);
  for (Value& size : sizes) size = Select(Equal(size, -1), rest, size);
  Require(Equal(ProductOfSizes(sizes), count), "the new shape of a Reshape has another number of elements");
  return {x.elements, sizes};
}

// The axes of `from`, cut into the longest runs that `to` has too.
std::vector<Integers> SharedRuns(const Integers& from, const Integers& to) {
  std::vector<Integers> runs;
  auto expected = to.end();
  for (const int64_t axis : from) {
    const auto place = std::ranges::find(to, axis);
    if (place != expected) runs.emplace_back();
    runs.back().push_back(axis);
    expected = place + 1;
  }
  return runs;
}

// One Transpose that takes the axes from one order to the other, with each shared run as one axis.
Value TransposeRuns(const HighRankTensor& x, const Integers& from, const Integers& to) {
  const std::vector<Integers> runs = SharedRuns(from, to);
  Values sizes;
  for (const Integers& run : runs) sizes.push_back(ProductOfSizes(Permuted(x.sizes, run)));
  Integers perm = Iota(runs.size());
  std::ranges::sort(perm, {}, [&](int64_t run) { return std::ranges::find(to, runs[run][0]); });
  return Transpose(ReshapeExactly(x.elements, ShapeFromSizes(sizes)), perm);
}

// Each step puts as many further axes in their places as one Transpose can. That is three at least: they, the four gaps
// around them and the axes already placed make eight runs.
HighRankTensor TransposeHighRank(OnnxNode& node, const HighRankTensor& x) {
  Integers order = Iota(x.sizes.size()), perm = node.Ints("perm");
  if (perm.empty()) perm.assign(order.rbegin(), order.rend());
  if (!std::ranges::is_permutation(perm, order)) Fail("perm is not a permutation of ", order.size(), " axes");
  Integers wanted = perm;
  for (Integers* axes : {&order, &wanted})
    std::erase_if(*axes, [&](int64_t axis) { return KnownSize(x.sizes[axis]) == 1; });
  Value elements = x.elements;
  while (order != wanted) {
    Integers next = wanted;
    for (auto placed = std::ssize(wanted); SharedRuns(order, next).size() > kRuntimeAxes; --placed) {
      std::ranges::sort(next.begin() + placed - 1, next.end(), {},
                        [&](int64_t axis) { return std::ranges::find(order, axis); });
    }
    elements = TransposeRuns({elements, x.sizes}, order, next);
    order = next;
  }
  return {elements, Permuted(x.sizes, perm)};
}

HighRankTensor SqueezeHighRank(OnnxNode& node, const HighRankTensor& x) {
  const Value axes = ListOperand(node, "axes", 13, 1);
  const std::vector<bool> listed = AxesMask(axes ? axes.integers() : Integers(), std::ssize(x.sizes));
  HighRankTensor y{x.elements, {}};
  for (size_t axis = 0; axis < x.sizes.size(); ++axis) {
    const Dim known = KnownSize(x.sizes[axis]);
    if (!axes && !known.is_static()) Unsupported("beyond ", kRuntimeAxes, " axes, it needs its axes or fixed sizes");
    if (listed[axis]) {
      Require(Equal(x.sizes[axis], 1), "an axis that is squeezed does not have the size 1");
    } else if (axes || known != 1) {
      y.sizes.push_back(x.sizes[axis]);
    }
  }
  return y;
}

HighRankTensor UnsqueezeHighRank(OnnxNode& node, const HighRankTensor& x) {
  const Integers axes = ListOperand(node, "axes", 13, 1).integers();
  CheckSourceAxes(x.sizes.size() + axes.size());
  HighRankTensor y{x.elements, {}};
  auto next = x.sizes.begin();
  for (const bool added : AxesMask(axes, std::ssize(x.sizes) + std::ssize(axes)))
    y.sizes.push_back(added ? UnitSize() : *next++);
  return y;
}

HighRankTensor FlattenHighRank(OnnxNode& node, const HighRankTensor& x) {
  const int64_t axis = node.Int("axis", 1), rank = std::ssize(x.sizes);
  if (axis < -rank || axis > rank) Fail("axis ", axis, " is out of range for ", rank, " axes");
  const auto middle = x.sizes.begin() + (axis < 0 ? axis + rank : axis);
  return {x.elements, {ProductOfSizes({x.sizes.begin(), middle}), ProductOfSizes({middle, x.sizes.end()})}};
}

HighRankTensor ExpandHighRank(OnnxNode& node, const HighRankTensor& x) {
  Values targets = ListEntries(node.input(1));
  HighRankTensor y = x;
  while (y.sizes.size() < targets.size()) y.sizes.insert(y.sizes.begin(), UnitSize());
  while (targets.size() < y.sizes.size()) targets.insert(targets.begin(), UnitSize());
  for (size_t axis = 0; axis < targets.size(); ++axis) {
    const Dim target = KnownSize(targets[axis]);
    if (target == 1 || target == KnownSize(y.sizes[axis])) continue;
    const std::span<const Value> sizes(y.sizes);
    const Value around = ReshapeExactly(
        y.elements, {ProductOfSizes(sizes.first(axis)), sizes[axis], ProductOfSizes(sizes.subspan(axis + 1))});
    y.elements = Expand(around, {1, targets[axis], 1});
    y.sizes[axis] = SizeOf(y.elements, 1);
  }
  return y;
}

using Rearrangement = HighRankTensor (*)(OnnxNode&, const HighRankTensor&);

// Null for any other operator.
Rearrangement RearrangementOf(std::string_view op_type) {
  if (op_type == "Expand") return ExpandHighRank;
  if (op_type == "Flatten") return FlattenHighRank;
  if (op_type == "Reshape") return ReshapeHighRank;
  if (op_type == "Squeeze") return SqueezeHighRank;
  if (op_type == "Transpose") return TransposeHighRank;
  return op_type == "Unsqueeze" ? UnsqueezeHighRank : nullptr;
}

// Whether the shape of the first operand does not matter to the operator, as long as the others are single numbers.
bool IgnoresShape(std::string_view op_type) {
  static const std::set<std::string_view> names{"Abs",      "Add",         "Cast",      "Clip",      "DequantizeLinear",
                                                "Div",      "Elu",         "Erf",       "Exp",       "Gelu",
                                                "Identity", "HardSigmoid", "HardSwish", "LeakyRelu", "Log",
                                                "Mul",      "Neg",         "Not",       "Pow",       "QuantizeLinear",
                                                "Relu",     "Sigmoid",     "Sqrt",      "Sub",       "Tanh"};
  return names.contains(op_type);
}

bool AddsTooManyAxes(OnnxNode& node) {
  const Value x = node.optional_input(0);
  if (node.op_type() == "Reshape") return ListLength(ListOperand(node, "shape", 5, 1)) > kRuntimeAxes;
  if (node.op_type() == "Expand") return ListLength(node.optional_input(1)) > kRuntimeAxes;
  return node.op_type() == "Unsqueeze" && x && x.has_rank() &&
         x.shape().size() + ListLength(ListOperand(node, "axes", 13, 1)) > kRuntimeAxes;
}

}  // namespace

Value HighRankTensors::Import(OnnxNode& node, const Importer& importer) {
  const bool is_standard = node.domain().empty();
  const Values& inputs = node.inputs();
  const auto is_placeholder = [&](const Value& input) { return Has(input); };
  if (std::ranges::none_of(inputs, is_placeholder) && !(is_standard && AddsTooManyAxes(node))) return {};
  for (size_t i = is_standard ? 1 : 0; i < inputs.size(); ++i) Ordinary(inputs[i]);

  const HighRankTensor x = Read(node.input(0));
  if (const Rearrangement rearrange = RearrangementOf(node.op_type())) return Write(rearrange(node, x));
  if (node.op_type() == "Shape")
    return Slice(ShapeFromSizes(x.sizes), {node.Int("start", 0)}, {node.Int("end", INT64_MAX)});
  const bool has_only_numbers = std::all_of(inputs.begin() + 1, inputs.end(), [](const Value& input) {
    return !input || (input.has_rank() && Product(input.shape()) == 1);
  });
  if (!IgnoresShape(node.op_type()) || !has_only_numbers) Ordinary(inputs[0]);
  node.SetInput(0, x.elements);
  return Write({importer.Apply(node).at(0), x.sizes});
}

const Value& HighRankTensors::Ordinary(const Value& value) const {
  if (!Has(value)) return value;
  Unsupported(Quoted(value->name), " has ", Read(value).sizes.size(), " axes, and a tensor of more than ", kRuntimeAxes,
              " may only be reshaped, transposed or expanded on its way to one of fewer");
}

HighRankTensor HighRankTensors::Read(const Value& value) const {
  if (const auto found = tensors_.find(value.get()); found != tensors_.end()) return found->second.second;
  HighRankTensor tensor{value, {}};
  for (int axis = 0; axis < value.rank(); ++axis) tensor.sizes.push_back(SizeOf(value, axis));
  return tensor;
}

Value HighRankTensors::Write(const HighRankTensor& tensor) {
  if (tensor.sizes.size() <= kRuntimeAxes) return ReshapeExactly(tensor.elements, ShapeFromSizes(tensor.sizes));
  Value placeholder(Type{tensor.elements.dtype()});
  tensors_.try_emplace(placeholder.get(), placeholder, tensor);
  return placeholder;
}

}  // namespace linnet::converter
