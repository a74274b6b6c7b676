// Cuts a graph into segments: runs of nodes whose shapes can all be known before the first of them runs.
#ifndef RUNTIME_SCHEDULE_SEGMENT_H_
#define RUNTIME_SCHEDULE_SEGMENT_H_

#include <vector>

#include "runtime/model/model.h"

namespace linnet {

struct Segment {
  struct Input {
    int32_t value;
    // Whether a plan depends on its data, and not only on its shape.
    bool keyed;
  };

  std::span<const Node> nodes;
  // The values that it reads from before it, other than constants, and those that it leaves for later.
  std::vector<Input> inputs;
  std::vector<int32_t> outputs;
  // For each node, whether a shape depends on its result, so that the planner has to evaluate it.
  std::vector<bool> feeds_shape;

  // One node that finds its shapes as it runs. It has no plan.
  bool is_eager() const { return nodes.front().op->data_dependent_shape; }
};

// Most graphs are a single segment.
std::vector<Segment> CutIntoSegments(const Graph& graph);

// Whether the node's results follow from its inputs alone, and can be kept from run to run.
bool CanEvaluateEarly(const Graph& graph, const Node& node);

}  // namespace linnet

#endif  // RUNTIME_SCHEDULE_SEGMENT_H_
