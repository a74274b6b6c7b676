#include "converter/import/onnx/schedule.h"

#include "converter/import/onnx/primitives.h"

namespace linnet::converter {
namespace {

using Producers = std::unordered_map<std::string_view, int>;

Producers ProducersOf(const NodeProtos& nodes) {
  Producers producers;
  for (int i = 0; i < nodes.size(); ++i) {
    for (const std::string& name : nodes[i].output()) {
      if (name.empty() || producers.emplace(name, i).second) continue;
      Fail(ToString(SourceOf(nodes[i])), " writes ", Quoted(name), ", and so does ",
           ToString(SourceOf(nodes[producers[name]])));
    }
  }
  return producers;
}

// For each node, the nodes whose outputs it reads. Those that are not needed have nothing.
using Dependencies = std::vector<std::optional<std::vector<int>>>;

// Depth first and without recursion, since a chain may be longer than the stack is deep.
std::vector<const onnx::NodeProto*> Sorted(const NodeProtos& nodes, Dependencies dependencies) {
  enum class State : uint8_t { kWaiting, kOpen, kDone };
  std::vector<State> states(nodes.size());
  std::vector<const onnx::NodeProto*> order;
  for (int root = 0; root < nodes.size(); ++root) {
    for (std::vector<int> path{root}; !path.empty();) {
      const int node = path.back();
      std::optional<std::vector<int>>& before = dependencies[node];
      if (!before || states[node] == State::kDone) {
        path.pop_back();
      } else if (before->empty()) {
        states[node] = State::kDone;
        order.push_back(&nodes[node]);
      } else {
        states[node] = State::kOpen;
        if (states[before->back()] == State::kOpen)
          Fail(ToString(SourceOf(nodes[node])), " is part of a cycle: it depends on its own output");
        path.push_back(before->back());
        before->pop_back();
      }
    }
  }
  return order;
}

}  // namespace

SourceNode SourceOf(const onnx::NodeProto& node) {
  const auto output = std::ranges::find_if_not(node.output(), &std::string::empty);
  return {node.name().empty() && output != node.output().end() ? *output : node.name(), node.op_type()};
}

Names NamesOf(const google::protobuf::RepeatedPtrField<onnx::ValueInfoProto>& values) {
  Names names;
  for (const onnx::ValueInfoProto& value : values) names.push_back(value.name());
  return names;
}

Names InitializerNames(const onnx::GraphProto& graph) {
  Names names;
  for (const onnx::TensorProto& tensor : graph.initializer()) names.push_back(tensor.name());
  for (const onnx::SparseTensorProto& tensor : graph.sparse_initializer()) names.push_back(tensor.values().name());
  return names;
}

std::unordered_map<std::string_view, const onnx::TypeProto*> DeclaredTypes(const onnx::GraphProto& graph) {
  std::unordered_map<std::string_view, const onnx::TypeProto*> types;
  for (const auto* values : {&graph.input(), &graph.output(), &graph.value_info()}) {
    for (const onnx::ValueInfoProto& value : *values) {
      if (value.has_type()) types.emplace(value.name(), &value.type());
    }
  }
  return types;
}

void Schedule::CheckClosed() const {
  if (captures.empty()) return;
  const auto [name, reader] = captures.front();
  if (!reader) Fail("nothing computes the output ", Quoted(name));
  Fail(ToString(SourceOf(*reader)), " reads ", Quoted(name), ", which nothing computes");
}

Names Scheduler::ReadsOf(const onnx::NodeProto& node) {
  Names names(node.input().begin(), node.input().end());
  std::erase(names, "");
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    if (!attribute.has_g()) continue;
    for (const Schedule::Read& capture : Of(attribute.g()).captures) names.push_back(capture.name);
  }
  return names;
}

Schedule Scheduler::Make(const NodeProtos& nodes, const NameSet& given, const Names& outputs) {
  const Producers producers = ProducersOf(nodes);
  Schedule schedule;
  NameSet captured;
  std::vector<int> pending;
  const auto resolve = [&](const Names& names, const onnx::NodeProto* reader) {
    std::vector<int> sources;
    for (const std::string_view name : names) {
      if (given.contains(name)) {
        schedule.used.insert(name);
      } else if (const auto producer = producers.find(name); producer != producers.end()) {
        sources.push_back(producer->second);
        pending.push_back(producer->second);
      } else if (captured.insert(name).second) {
        schedule.captures.push_back({name, reader});
      }
    }
    return sources;
  };
  Dependencies dependencies(nodes.size());
  for (int i = 0; i < nodes.size(); ++i) {
    if (HasEffect(nodes[i])) pending.push_back(i);
  }
  for (resolve(outputs, nullptr); !pending.empty();) {
    const int node = pending.back();
    pending.pop_back();
    if (!dependencies[node]) dependencies[node] = resolve(ReadsOf(nodes[node]), &nodes[node]);
  }
  schedule.nodes = Sorted(nodes, std::move(dependencies));
  return schedule;
}

const Schedule& Scheduler::Of(const onnx::GraphProto& body) {
  if (const auto found = known_.find(&body); found != known_.end()) return found->second;
  const Names inputs = NamesOf(body.input()), constants = InitializerNames(body);
  NameSet given(inputs.begin(), inputs.end());
  given.insert(constants.begin(), constants.end());
  Schedule schedule = Make(body.node(), given, NamesOf(body.output()));
  return known_[&body] = std::move(schedule);
}

const Schedule& Scheduler::Of(const onnx::FunctionProto& function) {
  if (const auto found = known_.find(&function); found != known_.end()) return found->second;
  Schedule schedule = Make(function.node(), {function.input().begin(), function.input().end()},
                           {function.output().begin(), function.output().end()});
  schedule.CheckClosed();
  return known_[&function] = std::move(schedule);
}

}  // namespace linnet::converter
