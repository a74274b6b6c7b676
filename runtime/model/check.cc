#include "runtime/model/check.h"

#include <unordered_map>

#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/control/control_flow.h"

namespace linnet {
namespace {

// Tracks which values exist at a point of the graph.
class Dataflow {
 public:
  explicit Dataflow(const Graph& graph) : graph_(graph), written_(graph.values.size()) {}

  Status Read(int32_t index) const {
    LINNET_TRY(CheckRange(index));
    return Exists(index) ? Status() : Invalid(index, "is read before it is written");
  }
  Status Write(int32_t index) {
    LINNET_TRY(CheckRange(index));
    if (Exists(index)) return Invalid(index, "is written twice, or is a constant");
    written_[index] = true;
    return {};
  }

 private:
  bool Exists(int32_t index) const { return written_[index] || graph_.values[index].is_constant; }
  Status CheckRange(int32_t index) const {
    return static_cast<size_t>(index) < written_.size() ? Status()
                                                        : Error(Code::kInvalidModel, "there is no tensor ", index);
  }
  Status Invalid(int32_t index, const char* reason) const {
    return Error(Code::kInvalidModel, "tensor ", Quoted(graph_.values[index].name), " ", reason);
  }

  const Graph& graph_;
  std::vector<bool> written_;
};

std::vector<DataType> TypesOf(const Graph& graph, std::span<const int32_t> indices) {
  std::vector<DataType> types;
  for (const int32_t index : indices) types.push_back(graph.values[index].tensor.dtype());
  return types;
}

bool BodyFits(const Graph& graph, const Node& node, const Graph& body) {
  if (node.op->type == PrimType_If) {
    return TypesOf(body, body.inputs) == TypesOf(graph, node.inputs.subspan(1)) &&
           TypesOf(body, body.outputs) == TypesOf(graph, node.outputs);
  }
  const auto given = node.inputs.subspan(std::min<size_t>(2, node.inputs.size()));
  std::vector<DataType> arguments = TypesOf(graph, given), results = TypesOf(graph, node.outputs);
  const auto carried = static_cast<uint64_t>(node.Get(nnacl::kCarriedCount));
  if (carried > std::min(arguments.size(), results.size())) return false;
  if (!std::ranges::equal(std::span(arguments).first(carried), std::span(results).first(carried))) return false;
  arguments.insert(arguments.begin(), {DataType_Int64, DataType_Bool});
  results.insert(results.begin(), DataType_Bool);
  return TypesOf(body, body.inputs) == arguments && TypesOf(body, body.outputs) == results;
}

// For each value that is a variable, the one that becomes its next value.
using NextValues = std::unordered_map<int32_t, int32_t>;

// Calls `visit(If, its input, a branch's index, that input there)` for the main graph.
template <typename Visit>
void ForEachBranchInput(std::span<const Graph> graphs, const Visit& visit) {
  for (const Node& node : graphs[0].nodes) {
    if (node.op->type != PrimType_If) continue;
    for (const int64_t body : {node.Get(nnacl::kThenBody), node.Get(nnacl::kElseBody)}) {
      for (size_t i = 1; i < node.inputs.size(); ++i) visit(node, node.inputs[i], body, graphs[body].inputs[i - 1]);
    }
  }
}

Status FindAppends(Graph& graph, const NextValues& next_values) {
  for (const Node& node : graph.nodes) {
    if (!node.op->grows_in_place()) continue;
    const auto next = next_values.find(node.inputs[0]);
    const int64_t axis = node.Get(nnacl::kAxis);
    if (next == next_values.end() || next->second != node.outputs[0] || axis < 0 ||
        axis >= graph.values[next->first].tensor.rank())
      return node.Failure(NNACL_ERR, "it does not make a variable's next value", Code::kInvalidModel);
    graph.values[next->first].growing_axis = static_cast<int>(axis);
  }
  return {};
}

// Growing may move a variable. So no node may keep its address, as bodies do, but for the If that makes it grow.
Status CheckReadersOfGrowing(const Graph& graph, const NextValues& next_values) {
  for (const Node& node : graph.nodes) {
    for (const int32_t input : node.op->data_dependent_shape ? node.inputs : std::span<const int32_t>()) {
      if (input == kAbsent || !graph.values[input].growing_axis) continue;
      const auto next = next_values.find(input);
      if (!graph.values[input].is_variable || node.op->type != PrimType_If || next == next_values.end() ||
          std::ranges::count(node.outputs, next->second) == 0 || std::ranges::count(node.inputs, input) > 1)
        return node.Failure(NNACL_ERR, "it cannot read a variable that grows", Code::kInvalidModel);
    }
  }
  return {};
}

}  // namespace

Status CheckPlain(const Graph& graph, std::span<const int32_t> values) {
  for (const int32_t index : values) {
    if (const Value& value = graph.values[index]; value.tensor.format_ != Format_Plain)
      return Error(Code::kInvalidModel, "tensor ", Quoted(value.name), " enters or leaves a graph in panels");
  }
  return {};
}

Status CheckGraph(const Graph& graph) {
  Dataflow flow(graph);
  for (const int32_t index : graph.inputs) LINNET_TRY(flow.Write(index));
  LINNET_TRY(CheckPlain(graph, graph.inputs));
  std::vector<const Tensor*> inputs;
  std::vector<Tensor*> outputs;
  std::array<char, NNACL_MESSAGE_SIZE> message{};
  for (const Node& node : graph.nodes) {
    inputs.clear();
    outputs.clear();
    for (const int32_t index : node.inputs) {
      if (index != kAbsent) LINNET_TRY(flow.Read(index));
      inputs.push_back(index == kAbsent ? nullptr : &graph.values[index].tensor);
    }
    for (const int32_t index : node.outputs) {
      if (index != kAbsent) LINNET_TRY(flow.Write(index));
      // The check only reads them.
      outputs.push_back(index == kAbsent ? nullptr : const_cast<Tensor*>(&graph.values[index].tensor));
    }
    OpParameter parameter = node.Parameter(message.data());
    if (const nnacl::Status status = CheckDeclaration(*node.op, {inputs, outputs, &parameter}); status != NNACL_OK) {
      return node.Failure(status, message.data(), Code::kInvalidModel);
    }
  }
  for (const int32_t index : graph.outputs) LINNET_TRY(flow.Read(index));
  return {};
}

Result<size_t> CountVariables(std::span<const Graph> graphs) {
  size_t count = 0;
  for (const Graph& graph : graphs) count += std::ranges::count(graph.values, true, &Value::is_variable);
  const Graph& main = graphs[0];
  const auto is_variable = [&](int32_t index) { return main.values[index].is_variable; };
  if (count <= std::min(main.inputs.size(), main.outputs.size()) &&
      std::ranges::all_of(main.inputs.last(count), is_variable) &&
      TypesOf(main, main.inputs.last(count)) == TypesOf(main, main.outputs.last(count))) {
    return count;
  }
  return Error(Code::kInvalidModel, "its variables do not match the last inputs and outputs");
}

Result<size_t> CountDefaults(std::span<const Graph> graphs, size_t variables) {
  size_t count = 0;
  for (const Graph& graph : graphs) count += std::ranges::count(graph.values, true, &Value::has_default);
  const std::span inputs = graphs[0].inputs.first(graphs[0].inputs.size() - variables);
  const auto has_default = [&](int32_t index) { return graphs[0].values[index].has_default; };
  if (count <= inputs.size() && std::ranges::all_of(inputs.last(count), has_default)) return count;
  return Error(Code::kInvalidModel, "its defaults are not those of the last inputs");
}

Status FindGrowingVariables(std::span<Graph> graphs, size_t variables) {
  Graph& main = graphs[0];
  NextValues next_values;
  for (size_t i = 0; i < variables; ++i) next_values[main.inputs.last(variables)[i]] = main.outputs.last(variables)[i];
  std::vector<NextValues> of_each_graph(graphs.size());
  ForEachBranchInput(graphs, [&](const Node& choice, int32_t outer, size_t body, int32_t inner) {
    const auto next = next_values.find(outer);
    const auto result =
        next == next_values.end() ? choice.outputs.end() : std::ranges::find(choice.outputs, next->second);
    if (result != choice.outputs.end())
      of_each_graph[body][inner] = graphs[body].outputs[result - choice.outputs.begin()];
  });
  of_each_graph[0] = next_values;
  for (size_t i = 0; i < graphs.size(); ++i) LINNET_TRY(FindAppends(graphs[i], of_each_graph[i]));

  // A variable has one layout in the main graph and in both branches.
  bool agree = true;
  for (const bool outwards : {true, false}) {
    ForEachBranchInput(graphs, [&](const Node& /*choice*/, int32_t outer, size_t body, int32_t inner) {
      Value &variable = main.values[outer], &input = graphs[body].values[inner];
      if (!outwards) input.growing_axis = variable.growing_axis;
      if (!input.growing_axis) return;
      agree = agree && variable.growing_axis.value_or(*input.growing_axis) == input.growing_axis &&
              variable.tensor.rank() == input.tensor.rank();
      variable.growing_axis = input.growing_axis;
    });
  }
  if (!agree) return Error(Code::kInvalidModel, "a variable grows along two axes");
  for (size_t i = 0; i < graphs.size(); ++i) LINNET_TRY(CheckReadersOfGrowing(graphs[i], of_each_graph[i]));
  return {};
}

Result<size_t> CheckBodies(std::span<const Graph> graphs) {
  // 0 until a node claims the graph as its body.
  std::vector<int> depth(graphs.size());
  for (size_t owner = 0; owner < graphs.size(); ++owner) {
    for (const Node& node : graphs[owner].nodes) {
      for (const nnacl::Attribute& attribute : node.op->attributes) {
        if (attribute.type != nnacl::Attribute::Type::kGraph) continue;
        const auto invalid = [&](const char* reason) { return node.Failure(NNACL_ERR, reason, Code::kInvalidModel); };
        const auto body = static_cast<uint64_t>(node.Get(nnacl::Body(attribute.key, nnacl::kRequired)));
        if (body <= owner || body >= graphs.size() || depth[body] != 0)
          return invalid("its body is missing, or not its own");
        depth[body] = depth[owner] + 1;
        if (depth[body] > kMaxNesting)
          return Error(Code::kOverLimit, "the model's bodies nest too deep: the nesting limit is ", kMaxNesting);
        if (!BodyFits(graphs[owner], node, graphs[body]))
          return invalid("its body takes or returns other values than it does");
        LINNET_TRY(CheckPlain(graphs[body], graphs[body].outputs));
      }
    }
  }
  return static_cast<size_t>(std::ranges::max(depth));
}

}  // namespace linnet
