// Everything about running one segment with one set of input shapes, decided in advance.
#ifndef RUNTIME_DISPATCH_PLAN_H_
#define RUNTIME_DISPATCH_PLAN_H_

#include <deque>

#include "runtime/dispatch/kernel.h"
#include "runtime/schedule/segment.h"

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
  // For messages and profiles: its first step's node, and the size of its operands.
  const Node* node;
  double bytes;
  // For cancellation.
  int64_t operations;
};

struct Plan {
  struct Input {
    // The shape that the plan is for, and for a keyed input the data.
    Tensor* tensor;
    Region region;
    // Along this axis the plan serves any size of as many bits, and `tensor` gets that of each run.
    std::optional<int> free_axis;
    // The elements that an Append will write after it.
    int64_t appended = 0;
  };
  struct Output {
    const Tensor* tensor;
    // Without members if the plan itself holds the data, or a variable does.
    Region region;
  };
  // A named tensor that is ready once the call before `calls_before` has run.
  struct Sight {
    size_t calls_before;
    const char* name;
    const Tensor* tensor;
  };

  explicit Plan(Allocator& allocator) : constants(allocator) {}

  // In the order of the segment's.
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  Region arena;
  // In order. Only for an observed session.
  std::vector<Sight> sights;

  // What the calls point to.
  Pool constants;
  std::deque<Tensor> tensors;
  std::vector<Step> steps;

  std::vector<BoundCall> calls;
};

struct PlanRequest {
  const Graph& graph;
  const Segment& segment;
  // In the order of the segment's.
  std::span<const Tensor* const> inputs;
  const Target& target;
  Allocator& allocator;
  NnaclContext& context;
  // NNACL_MESSAGE_SIZE bytes that outlive the plan.
  char* message;
  bool observed;
};

Result<std::unique_ptr<Plan>> MakePlan(const PlanRequest& request);

// Checks that a rule gave a node's outputs the types and formats that the file says, on which the loader's checks rest.
Status CheckOutputTypes(const Graph& graph, const Node& node, std::span<Tensor* const> outputs);

}  // namespace linnet

#endif  // RUNTIME_DISPATCH_PLAN_H_
