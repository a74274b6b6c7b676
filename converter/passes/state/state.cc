#include "converter/passes/state/state.h"

#include <numeric>

#include "converter/import/common/given.h"
#include "converter/ir/builder.h"
#include "converter/ir/rewrite/pattern.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/control/effects.h"

namespace linnet::converter {
namespace {

size_t IndexOf(std::span<const Port> ports, const char* role, const std::string& name) {
  const auto found = std::ranges::find(ports, name, &Port::name);
  if (found != ports.end()) return found - ports.begin();
  std::vector<std::string_view> names(ports.size());
  std::ranges::transform(ports, names.begin(), &Port::name);
  BadOption("the model has no ", role, " ", Quoted(name), " to keep as state; its ", role, "s are ", QuotedList(names));
}

// A size that is left open starts as 0 if it is a length that grows, and otherwise as 1.
Integers FirstShape(const Port& port, const Value& past, const Value& present) {
  const auto may_fit = [](const Dim& a, const Dim& b) { return !a.is_static() || !b.is_static() || a == b; };
  if (!past.has_rank() || past.dtype() == DataType_String || past.dtype() == DataType_Handle)
    BadOption("the input ", Quoted(port.name), " is ", ToString(past.type()), ", and state is numbers of a known rank");
  if (past.dtype() != present.dtype() ||
      (present.has_rank() && !std::ranges::equal(past.shape(), present.shape(), may_fit)))
    BadOption("the input ", Quoted(port.name), " is ", ToString(past.type()), ", but its next value is ",
              ToString(present.type()));
  const Node* concat = MadeBy(present, PrimType_Concat);
  Integers shape;
  for (int axis = 0; axis < past.rank(); ++axis) {
    const Dim growth = present.has_rank() ? present.dim(axis) - past.dim(axis) : 0;
    const bool grows = (growth != 0 && growth.is_never_negative()) ||
                       (concat && present.has_rank() && present.axis(concat->Get(nnacl::kAxis)) == axis) ||
                       (axis < std::ssize(port.symbols) && port.symbols[axis].find("past") != std::string::npos);
    shape.push_back(past.static_dim(axis).value_or(grows ? 0 : 1));
  }
  return shape;
}

bool IsResult(const Use& use) { return use.node->type == PrimType_NONE; }

// Only planned nodes can follow the strides of a state that grows.
bool FollowsStrides(const Use& use) {
  return !use.node->op().data_dependent_shape && (use.node->op().input(use.index).flags & nnacl::kValue) == 0;
}

// The Concat that makes `present`, if only the nodes of its own graph read that, and its result once.
Node* GrowthOf(const Value& past, const Value& present) {
  Node* concat = MadeBy(present, PrimType_Concat);
  if (!concat || concat->inputs().size() != 2 || concat->input(0) != past || !concat->input(1).has_rank() ||
      concat->input(1).rank() != past.rank() || !(IsFloat(past.dtype()) || past.dtype() == DataType_UInt8))
    return nullptr;
  const auto follows = [&](const Use& use) {
    return &use.node->graph() == &concat->graph() && (IsResult(use) || FollowsStrides(use));
  };
  return std::ranges::count_if(present->uses, IsResult) == 1 && std::ranges::all_of(present->uses, follows) ? concat
                                                                                                            : nullptr;
}

// The next value is made in the main graph, or in a branch of an If whose result nothing else reads.
void AppendInPlace(const Value& past, const Value& present, const Graph& main) {
  std::vector<const Graph*> graphs{&main};
  Values results{present};
  if (const Node* choice = present->producer; choice && choice->type == PrimType_If && present->uses.size() == 1) {
    const size_t index = std::ranges::find(choice->outputs, present) - choice->outputs.begin();
    for (const std::unique_ptr<Graph>& branch : choice->bodies) {
      graphs.push_back(branch.get());
      results.push_back(branch->outputs()[index]);
    }
  }
  const auto follows = [&](const Use& use) {
    return std::ranges::count(graphs, &use.node->graph()) > 0 && !IsResult(use) && FollowsStrides(use);
  };
  if (!std::ranges::all_of(past->uses, follows)) return;
  std::optional<int> axis;
  for (size_t i = 0; i < results.size(); ++i) {
    Node* concat = GrowthOf(past, results[i]);
    if (!concat || &concat->graph() != graphs[i]) continue;
    const int own = past.axis(concat->Get(nnacl::kAxis));
    if (axis.value_or(own) != own) continue;
    concat->type = PrimType_Append;
    concat->attributes.Set({nnacl::kAxis, *(axis = own)});
  }
}

// Caches with one name for their length, which each run makes longer by the same amount, can only differ by a caller's
// mistake. One size in the file makes a session refuse that.
void TieCacheLengths(Model& model, const std::vector<StatePair>& pairs) {
  std::map<std::pair<std::string, uint64_t>, Dim> lengths;
  for (const StatePair& pair : pairs) {
    Port& port = model.interface.inputs[pair.input];
    const Value &past = model.graph->inputs[pair.input], &present = model.graph->outputs()[pair.output];
    for (size_t axis = 0; present.has_rank() && axis < std::min(port.symbols.size(), pair.first_shape.size()); ++axis) {
      const Dim growth = present.shape()[axis] - past.shape()[axis];
      if (growth == 0 || pair.first_shape[axis] != 0 || port.default_value) continue;
      Dim& length = (*port.type.shape)[axis];
      length = lengths.try_emplace({port.symbols[axis], growth.hash()}, length).first->second;
    }
  }
}

bool IsBroadcastOf(const Dim& result, const Dim& part) {
  return !result.is_static() && !part.is_static() && Broadcast(result, part) == result;
}

// The sizes of the inputs that some output broadcasts against this size of the state.
Values SizesBroadcastWith(const Dim& size, const Graph& graph, std::span<const Value> inputs) {
  Sizes results;
  for (const Value& output : graph.outputs()) {
    for (const Dim& result : output.type().shape.value_or(Sizes())) {
      if (result != size && IsBroadcastOf(result, size) && std::ranges::count(results, result) == 0)
        results.push_back(result);
    }
  }
  Values sizes;
  for (const Value& input : inputs) {
    for (int axis = 0; input.has_rank() && axis < input.rank(); ++axis) {
      if (std::ranges::any_of(results, [&](const Dim& result) { return IsBroadcastOf(result, input.dim(axis)); }))
        sizes.push_back(SizeOf(input, axis));
    }
  }
  return sizes;
}

// State of size 1 rightly broadcasts to the inputs' batch. The other way round, a batch of 1 would be answered with a
// row for each stream of an earlier batch.
void RefuseInputsSmallerThanState(Model& model, size_t first_state) {
  Graph& graph = *model.graph;
  const std::span inputs = std::span(graph.inputs).first(graph.inputs.size() - model.interface.variables.size());
  for (size_t i = first_state; i < graph.inputs.size(); ++i) {
    const std::string& name = model.interface.inputs[i].name;
    const Cursor cursor(graph.result(), {{std::make_shared<SourceNode>(SourceNode{name, "state"})}});
    for (int axis = 0; axis < graph.inputs[i].rank(); ++axis) {
      const Values sizes = SizesBroadcastWith(graph.inputs[i].dim(axis), graph, inputs);
      if (sizes.empty()) continue;
      const Value largest = std::accumulate(sizes.begin() + 1, sizes.end(), sizes[0], Max);
      Emit(PrimType_Assert, {Not(Greater(SizeOf(graph.inputs[i], axis), Max(largest, 1)))},
           {{nnacl::kMessage, StrCat("along axis ", axis, " the state ", Quoted(name), " is larger than the inputs; ",
                                     "before another batch size, reset the state or set it")}});
    }
  }
}

template <typename T>
void MoveToEnd(std::vector<T>& items, const std::vector<size_t>& indices) {
  std::vector<T> moved;
  std::vector<bool> is_moved(items.size());
  for (const size_t index : indices) is_moved[index] = true;
  for (size_t i = 0; i < items.size(); ++i) {
    if (!is_moved[i]) moved.push_back(items[i]);
  }
  for (const size_t index : indices) moved.push_back(items[index]);
  items = std::move(moved);
}

}  // namespace

std::vector<StatePair> FindStatePairs(const Model& model, const Options& options) {
  const Interface& interface = model.interface;
  const std::span inputs = std::span(interface.inputs).first(interface.inputs.size() - interface.variables.size()),
                  outputs = std::span(interface.outputs).first(interface.outputs.size() - interface.variables.size());
  std::map<size_t, size_t> partners;
  for (const auto& [input, output] : options.state)
    partners[IndexOf(inputs, "input", input)] = IndexOf(outputs, "output", output);
  for (size_t i = 0; options.auto_state && i < inputs.size(); ++i) {
    for (const std::string& name : NamesOfPresent(inputs[i].name)) {
      if (const auto found = std::ranges::find(outputs, name, &Port::name); found != outputs.end())
        partners.emplace(i, found - outputs.begin());
    }
  }
  if (options.auto_state && partners.empty())
    BadOption("no input \"past...\" has an output \"present...\"; name the pairs, as in --state INPUT=OUTPUT");
  std::vector<StatePair> pairs;
  for (const auto& [input, output] : partners) {
    if (std::ranges::count(pairs, output, &StatePair::output) > 0)
      BadOption("the output ", Quoted(outputs[output].name), " is named for two inputs");
    pairs.push_back(
        {input, output, FirstShape(inputs[input], model.graph->inputs[input], model.graph->outputs()[output])});
  }
  return pairs;
}

void KeepUntouchedCaches(Model& model, const std::vector<StatePair>& pairs) {
  for (const StatePair& pair : pairs) {
    const Value &past = model.graph->inputs[pair.input], &present = model.graph->outputs()[pair.output];
    const Node* choice = MadeBy(present, PrimType_If);
    if (!choice) continue;
    const size_t index = std::ranges::find(choice->outputs, present) - choice->outputs.begin();
    for (const std::unique_ptr<Graph>& branch : choice->bodies) {
      const Value& result = branch->outputs()[index];
      if (!result.is_constant() || result.tensor().count() > 0 || std::ranges::count(CapturesOf(*choice), past) == 0)
        continue;
      branch->result().SetInput(index, past);
      present->type.shape = Value(Join(present.type(), past.type())).type().shape;
    }
  }
}

void KeepState(Model& model, const std::vector<StatePair>& pairs) {
  Graph& graph = *model.graph;
  TieCacheLengths(model, pairs);
  std::vector<size_t> inputs, outputs;
  for (const auto& [input, output, first_shape] : pairs) {
    AppendInPlace(graph.inputs[input], graph.outputs()[output], graph);
    const Value given = std::exchange(model.interface.inputs[input].default_value, {});
    model.interface.variables.push_back(
        given ? given : Value(Type{graph.inputs[input].dtype(), Sizes(first_shape.begin(), first_shape.end())}));
    inputs.push_back(input);
    outputs.push_back(output);
  }
  Values results = graph.outputs();
  MoveToEnd(graph.inputs, inputs);
  MoveToEnd(model.interface.inputs, inputs);
  MoveToEnd(results, outputs);
  MoveToEnd(model.interface.outputs, outputs);
  graph.SetOutputs(results);
  RefuseInputsSmallerThanState(model, graph.inputs.size() - pairs.size());
}

}  // namespace linnet::converter
