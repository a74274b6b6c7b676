#include "runtime/schedule/segment.h"

namespace linnet {
namespace {

template <typename Visit>
void ForEachInput(const Node& node, const Visit& visit) {
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (node.inputs[i] != kAbsent) visit(node.inputs[i], node.op->input(i).flags);
  }
}

// Gives each segment its nodes, and returns the segment that writes each value, or -1.
std::vector<int> Cut(const Graph& graph, std::vector<Segment>& segments) {
  std::vector<int> home(graph.values.size(), -1);
  // Whether the planner of the current segment could have the value's data.
  std::vector<bool> knowable(graph.values.size());
  for (size_t value = 0; value < graph.values.size(); ++value) knowable[value] = graph.values[value].is_constant;

  // A decoder's mask has a new shape for each token. With what makes it in a segment of its own, the rest keeps its
  // plan.
  bool has_appended = false, has_parted_mask = false;
  for (const Node& node : graph.nodes) {
    bool cut = segments.empty() || segments.back().is_eager() || node.op->data_dependent_shape;
    has_appended = has_appended || node.op->grows_in_place();
    if (has_appended && node.op->has_lengths()) cut = !std::exchange(has_parted_mask, true) || cut;
    bool follows = CanEvaluateEarly(graph, node);
    ForEachInput(node, [&](int32_t value, int flags) {
      if ((flags & nnacl::kValue) != 0 && !knowable[value] && !node.op->data_dependent_shape) {
        cut = cut || home[value] == std::ssize(segments) - 1;
        knowable[value] = true;
      }
      follows = follows && (knowable[value] || (flags & nnacl::kShapeOnly) != 0);
    });
    if (cut) segments.push_back({.nodes = {&node, 0UL}});
    std::span<const Node>& nodes = segments.back().nodes;
    nodes = {nodes.data(), nodes.size() + 1};
    for (const int32_t value : node.outputs) {
      if (value == kAbsent) continue;
      home[value] = static_cast<int>(segments.size()) - 1;
      knowable[value] = follows;
    }
  }
  return home;
}

}  // namespace

bool CanEvaluateEarly(const Graph& graph, const Node& node) {
  // The bytes of new strings last for one run only.
  const auto is_string = [&](int32_t value) {
    return value != kAbsent && graph.values[value].tensor.dtype() == DataType_String;
  };
  return !node.op->impure && !node.op->data_dependent_shape && std::ranges::none_of(node.outputs, is_string);
}

std::vector<Segment> CutIntoSegments(const Graph& graph) {
  std::vector<Segment> segments;
  const std::vector<int> home = Cut(graph, segments);

  // The last segment to have found that a shape depends on a value, and to have listed it as an input.
  std::vector<int> needed_in(graph.values.size(), -1), listed_in(graph.values.size(), -1);
  std::vector<bool> exported(graph.values.size());
  const auto export_value = [&](int32_t value) {
    if (home[value] >= 0 && !exported[value]) segments[home[value]].outputs.push_back(value);
    exported[value] = true;
  };
  for (int index = 0; index < std::ssize(segments); ++index) {
    Segment& segment = segments[index];
    segment.feeds_shape.resize(segment.nodes.size());
    const auto is_needed = [&](int32_t value) { return value != kAbsent && needed_in[value] == index; };
    for (size_t i = segment.nodes.size(); i-- > 0;) {
      const bool feeds_shape = segment.feeds_shape[i] = std::ranges::any_of(segment.nodes[i].outputs, is_needed);
      ForEachInput(segment.nodes[i], [&](int32_t value, int flags) {
        if ((flags & nnacl::kValue) != 0 || (feeds_shape && (flags & nnacl::kShapeOnly) == 0)) needed_in[value] = index;
        if (graph.values[value].is_constant || home[value] == index || std::exchange(listed_in[value], index) == index)
          return;
        segment.inputs.push_back({value});
        export_value(value);
      });
    }
    for (Segment::Input& input : segment.inputs) input.keyed = is_needed(input.value);
  }
  std::ranges::for_each(graph.outputs, export_value);
  return segments;
}

}  // namespace linnet
