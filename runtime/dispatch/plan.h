// A schedule that is bound to kernels and to addresses, and ready to run.
#ifndef RUNTIME_DISPATCH_PLAN_H_
#define RUNTIME_DISPATCH_PLAN_H_

#include "runtime/dispatch/float16_weights.h"
#include "runtime/dispatch/provider.h"

namespace linnet {

// Memory that may be somewhere else in the next run, and the tensors that lie in it.
struct Region {
  struct Member {
    Tensor* tensor;
    ptrdiff_t offset;
  };

  void MoveTo(const void* start) {
    if (start == base) return;
    base = static_cast<std::byte*>(const_cast<void*>(start));
    for (const Member& member : members) member.tensor->data_ = base + member.offset;
  }

  std::vector<Member> members;
  size_t size = 0;
  std::byte* base = nullptr;
};

struct BoundCall {
  std::unique_ptr<Kernel> kernel;
  size_t scratch_offset;
  // For messages and profiles: the node of its reported step, and the size of its operands.
  const Node* node;
  double bytes;
  // What it counts for against a deadline.
  int64_t operations;
  // Whether it writes float16 where the model has float32, and so may overflow.
  bool is_narrowed;
};

struct Plan {
  struct Input {
    // The shape that the plan is for, and for a keyed input the data. With a free axis it gets the shape of each run.
    Tensor* tensor;
    Region region;
    // As in the schedule.
    std::optional<int> free_axis;
    int64_t appended = 0;
  };

  struct Output {
    const Tensor* tensor;
    // Without members if the plan itself holds the data, or a variable does.
    Region region;
  };

  struct Observed {
    size_t calls_before;
    const char* name;
    const Tensor* tensor;
  };

  explicit Plan(Allocator& allocator) : constants(allocator) {}

  // In the order of the segment's.
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  Region arena;
  std::vector<Observed> observed;
  // What the calls point to.
  Pool constants;
  std::vector<Tensor> tensors;
  std::vector<Step> steps;
  std::vector<BoundCall> calls;
};

// With `float16`, it computes in that type where it can. The request's message outlives the plan. `kept` gets the
// schedule, whose operands are the plan's tensors.
Result<std::unique_ptr<Plan>> MakePlan(const ScheduleRequest& request, Provider& provider,
                                       Float16Weights* float16 = nullptr, Schedule* kept = nullptr);

}  // namespace linnet

#endif  // RUNTIME_DISPATCH_PLAN_H_
