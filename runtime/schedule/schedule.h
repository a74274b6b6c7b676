// A plan on its way: what the three stages of the planner hand to one another.
#ifndef RUNTIME_SCHEDULE_SCHEDULE_H_
#define RUNTIME_SCHEDULE_SCHEDULE_H_

#include <unordered_map>

#include "runtime/dispatch/plan.h"

namespace linnet {

// The memory of one step's output or of one input. Views share it.
struct Block {
  size_t size = 0;
  // Null for a block of the arena.
  Region* region = nullptr;
  // The step that writes it, and the last that reads it.
  int writer = Step::kNone;
  int last_reader = Step::kNone;
  // Whether a view or a constant depends on its shape.
  bool has_fixed_shape = false;
  // False if it lives only inside a kernel.
  bool stored = true;
  // The block whose memory it takes over, if any.
  Block* heir_of = nullptr;
  // Its place among the arena's lifetimes.
  size_t lifetime = 0;
};

struct Place {
  Block* block;
  ptrdiff_t offset;
};

struct Draft {
  Block* BlockOf(const Tensor* tensor) const {
    const auto found = places.find(tensor);
    return found == places.end() ? nullptr : found->second.block;
  }

  const PlanRequest& request;
  Plan& plan;
  std::deque<Block> blocks;
  // Of each tensor whose data is not known yet.
  std::unordered_map<const Tensor*, Place> places;
  // For each step, its node, and the call that does it.
  std::vector<const Node*> step_nodes;
  std::vector<int> step_calls;
};

// Runs the shape rules, evaluates what is known, and lists the steps that are left.
Status ListSteps(Draft& draft);

// Gives the steps to kernels.
void BindSteps(Draft& draft);

// Gives every tensor its region and its offset.
void PlaceTensors(Draft& draft);

}  // namespace linnet

#endif  // RUNTIME_SCHEDULE_SCHEDULE_H_
