#include "converter/check/interpreter.h"

#include <cmath>

#include "converter/ir/constants/cost.h"
#include "converter/passes/axes.h"
#include "nnacl/ops/common/number.h"
#include "nnacl/ops/control/control_flow.h"
#include "nnacl/ops/math/random.h"

namespace linnet::converter {
namespace {

// Looking at a node, or making a trip round a loop.
constexpr double kWorkOfStep = 200;

template <typename T>
T OnlyElement(const Array& array) {
  if (array.tensor.count() != 1) Fail("a condition or a count has ", array.tensor.count(), " elements");
  return *array.tensor.data<T>();
}

template <typename T>
Array ScalarOf(DataType dtype, T element) {
  return Array::CopyOf(nnacl::MakeTensor(dtype, {}, &element));
}

// `slice` is the value that the body returns, and tells the shape if there were no trips.
Array Stack(const Arrays& slices, const Value& slice) {
  Integers shape{std::ssize(slices)};
  const nnacl::Tensor first = slices.empty() ? Samples({slice}, 0)[0].tensor : slices[0].tensor;
  if (!slices.empty() || slice.has_rank()) shape.insert(shape.end(), first.shape_, first.shape_ + first.rank());
  Array stack = Array::Allocate(slice.dtype(), shape);
  auto* next = stack.tensor.data<std::byte>();
  for (const Array& part : slices) {
    if (!nnacl::SameShape(part.tensor, first)) Fail("its trips give slices of different shapes");
    next = std::ranges::copy(part.bytes(), next).out;
  }
  return slice.dtype() == DataType_String ? Array::CopyOf(stack.tensor) : stack;
}

}  // namespace

void Interpreter::Perturb(double size, unsigned seed) {
  perturbation_ = size;
  signs_.seed(seed);
  has_random_signs_ = seed != 0;
}

bool Interpreter::IsAvailable(const Value& value) {
  if (value.is_constant() || values_.contains(value.get())) return true;
  std::optional<Array> given = known_(value);
  if (given) values_[value.get()] = std::move(*given);
  return given.has_value();
}

const Array& Interpreter::Get(const Value& value) const {
  const std::optional<Array>& constant = value->constant;
  return constant ? *constant : values_.at(value.get());
}

Array Interpreter::Operand(const Value& value) {
  if (!value) return {};
  if (perturbation_ == 0 || value.is_constant() || !nnacl::kFloats.contains(value.dtype())) return Get(value);
  Array copy = Array::CopyOf(Get(value).tensor);
  for (int64_t i = 0; i < copy.tensor.count(); ++i) {
    const double factor = !has_random_signs_ || signs_() % 2 == 0 ? 1 + perturbation_ : 1 - perturbation_;
    const double element = nnacl::LoadReal(copy.tensor, i);
    // Masks hold the lowest float, which must stay finite.
    if (std::isfinite(static_cast<float>(element * factor))) nnacl::StoreNumber(copy.tensor, i, element * factor);
  }
  return copy;
}

// Without recursion, since a chain may be longer than the stack is deep.
std::vector<const Node*> Interpreter::NodesFor(const Value& target) {
  std::vector<const Node*> nodes;
  std::unordered_set<const Node*> listed;
  const auto is_ready = [&](const Value& value) { return listed.contains(value->producer) || IsAvailable(value); };
  for (Values pending{target}; !pending.empty();) {
    const Value value = pending.back();
    budget_.Spend(kWorkOfStep);
    if (is_ready(value)) {
      pending.pop_back();
      continue;
    }
    if (!value->producer) throw Failure(Code::kInternal, "a value has no producer");
    const size_t waiting = pending.size();
    std::ranges::copy_if(OperandsOf(*value->producer), std::back_inserter(pending), std::not_fn(is_ready));
    if (pending.size() > waiting) continue;
    nodes.push_back(value->producer);
    listed.insert(value->producer);
  }
  return nodes;
}

Arrays Interpreter::Compute(const Value& target) {
  for (const Node* node : NodesFor(target)) {
    nodes_.push_back(node);
    Run(*node);
  }
  Arrays leaves;
  Flatten(Get(target), leaves);
  return leaves;
}

void Interpreter::RunAll(const Graph& graph) {
  for (const Node& node : graph.nodes()) {
    for (const Value& output : node.outputs) Compute(output);
  }
}

void Interpreter::Flatten(const Array& array, Arrays& leaves) const {
  if (array.tensor.dtype() != DataType_Handle) return leaves.push_back(array);
  for (const int64_t handle : std::span(array.tensor.data<int64_t>(), array.tensor.count())) {
    if (handle < 1 || handle > std::ssize(boxes_)) Fail("a list holds nothing in one of its places");
    Flatten(*boxes_[handle - 1], leaves);
  }
}

void Interpreter::Run(const Node& node) {
  const Arrays results = Within([&] { return ToString(node.origin); },
                                [&] {
                                  if (node.type == PrimType_If)
                                    return RunBody(*node.bodies[OnlyElement<uint8_t>(Get(node.input(0))) ? 0 : 1], {});
                                  return node.type == PrimType_Loop ? RunLoop(node) : RunKernel(node);
                                });
  for (size_t i = 0; i < node.outputs.size(); ++i) values_[node.output(i).get()] = results[i];
}

Arrays Interpreter::RunKernel(const Node& node) {
  // Nothing says that a custom operator gives the same result twice.
  met_random_ = met_random_ || node.type == PrimType_Custom || node.op().FindAttribute(nnacl::kSeed.key);
  Arrays inputs;
  for (const Value& input : node.inputs()) inputs.push_back(Operand(input));
  if (subset_ && subset_->Covers(node)) {
    inputs = subset_->OperandsOf(node, std::move(inputs));
    if (IsReshape(&node))
      return {{nnacl::MakeTensor(inputs[0].tensor.dtype(), subset_->ShapeOf(node), inputs[0].tensor.data_),
               inputs[0].owner}};
  }
  Invocation invocation(node.type, std::move(inputs), node.attributes, node.outputs.size());
  if (invocation.Infer() == NNACL_ERR) invocation.FailWithMessage();
  budget_.Spend(WorkOf(invocation.call()));
  for (const nnacl::Tensor* output : invocation.call().outputs) {
    if (!node.op().data_dependent_shape && static_cast<double>(nnacl::ByteSize(*output)) > budget_.max_bytes())
      throw OverBudget();
  }
  return invocation.Run(&boxes_);
}

Arrays Interpreter::RunBody(const Graph& body, const Arrays& arguments) {
  budget_.Spend(kWorkOfStep);
  bodies_.insert(&body);
  for (size_t i = 0; i < arguments.size(); ++i) values_[body.inputs[i].get()] = arguments[i];
  for (const Node& node : body.nodes()) {
    if (node.type != PrimType_NONE) Run(node);
  }
  Arrays results;
  for (const Value& output : body.outputs()) results.push_back(Get(output));
  return results;
}

Arrays Interpreter::RunLoop(const Node& node) {
  const Graph& body = *node.bodies[0];
  const Value &count = node.input(0), &condition = node.input(1);
  if (!count && !condition) Fail("it never ends");
  const int64_t trips = count ? OnlyElement<int64_t>(Get(count)) : INT64_MAX;
  const size_t carried = node.Get(nnacl::kCarriedCount);
  Arrays arguments{{}, ScalarOf(DataType_Bool, condition ? OnlyElement<uint8_t>(Get(condition)) : uint8_t{1})};
  for (size_t i = 0; i < carried; ++i) arguments.push_back(Get(node.input(2 + i)));
  std::vector<Arrays> slices(node.outputs.size() - carried);
  for (int64_t trip = 0; trip < trips && (!condition || OnlyElement<uint8_t>(arguments[1])); ++trip) {
    arguments[0] = ScalarOf(DataType_Int64, trip);
    const Arrays results = RunBody(body, arguments);
    std::copy_n(results.begin(), 1 + carried, arguments.begin() + 1);
    for (size_t i = 0; i < slices.size(); ++i) slices[i].push_back(results[1 + carried + i]);
  }
  Arrays results(arguments.begin() + 2, arguments.end());
  for (size_t i = 0; i < slices.size(); ++i) results.push_back(Stack(slices[i], body.outputs()[1 + carried + i]));
  return results;
}

bool Interpreter::met_narrow_float() const {
  return std::ranges::any_of(
      values_, [](const auto& entry) { return nnacl::kMinifloats.contains(entry.second.tensor.dtype()); });
}

bool Interpreter::met_nan() const {
  for (const auto& [value, array] : values_) {
    for (int64_t i = 0; IsFloat(array.tensor.dtype()) && i < array.tensor.count(); ++i) {
      if (std::isnan(nnacl::LoadReal(array.tensor, i))) return true;
    }
  }
  return false;
}

}  // namespace linnet::converter
