// What to compute for one segment and one set of input shapes, and where each tensor lies. It is plain data: indices
// and offsets, with no addresses, threads or kernels, so it can also be made for another machine.
//
// ListSteps makes it. A provider then groups the steps into calls, with AddCall, and AssignMemory finishes it.
#ifndef RUNTIME_SCHEDULE_SCHEDULE_H_
#define RUNTIME_SCHEDULE_SCHEDULE_H_

#include <optional>
#include <vector>

#include "base/memory.h"
#include "runtime/schedule/segment.h"

namespace linnet {

struct Schedule {
  static constexpr int kNone = -1;

  // The bytes of one input, constant or result. Views share them.
  struct Memory {
    enum class Kind : uint8_t { kArena, kInput, kOutput, kConstant, kFolded, kUnstored };

    bool is_known() const { return kind == Kind::kConstant || kind == Kind::kFolded; }

    Kind kind;
    size_t size;
    // By kind: an offset in the arena, the index of an input or an output, a value of the graph, or an offset in
    // `folded`.
    size_t place = 0;
    // The step that writes it, and the last that reads it.
    int writer = kNone, last_reader = kNone;
    // The memory that it takes over, because its call works in place.
    int in_place_of = kNone;
    // The outermost result of a Concat that it lies within, and where. Both are then joined, and neither is overwritten
    // in place.
    int part_of = kNone;
    size_t part_offset = 0;
    bool is_joined = false;
    // Whether a view or a constant depends on its shape.
    bool has_fixed_shape = false;
    // For a constant: it is the float16 copy of the float32 or bfloat16 one that `place` names.
    bool is_narrowed = false;
  };

  struct Operand {
    // Its data_ is null.
    Tensor tensor;
    int memory;
    // In bytes.
    ptrdiff_t offset = 0;
  };

  struct Step {
    // A copy makes a view row-major, and a conversion goes between float32 and float16.
    enum class Kind : uint8_t { kNode, kCopy, kConversion };

    Kind kind;
    // Within the segment. A copy or a conversion is reported under that node.
    int node;
    // Operands, or kNone for one that is left out.
    std::vector<int> inputs, outputs;
    // Of the reference kernel.
    size_t scratch_size = 0;
    // Whether it writes float16 where the model has float32.
    bool is_narrowed = false;
  };

  struct Call {
    int first_step, step_count;
    size_t scratch_size;
    size_t scratch_offset = 0;
    // Whether it reads the sizes of its operands' length axes anew in each run.
    bool follows_lengths = false;
  };

  struct Input {
    int operand;
    // Along this axis the schedule serves any size of as many bits.
    std::optional<int> free_axis;
    // The elements that a step will append to it.
    int64_t appended = 0;
  };

  // A named value, which is ready once so many calls have run.
  struct Observed {
    int32_t value;
    int operand;
    size_t calls_before = 0;
  };

  Memory& MemoryOf(int operand) { return memories[operands[operand].memory]; }
  const Memory& MemoryOf(int operand) const { return memories[operands[operand].memory]; }

  std::vector<Memory> memories;
  std::vector<Operand> operands;
  std::vector<Step> steps;
  std::vector<Call> calls;
  // In the order of the segment's.
  std::vector<Input> inputs;
  std::vector<int> outputs;
  // In order, once it is finished. Only for an observed session.
  std::vector<Observed> observed;
  // What was computed from constants and shapes.
  std::vector<std::byte> folded;
  size_t arena_size = 0;
};

// What a schedule must know of the kernels that will run it.
class KernelTraits {
 public:
  // Whether the kernel for this call can read a strided input where it lies.
  virtual bool TakesStrided(const nnacl::Operator& op, const nnacl::Call& call, size_t input) const = 0;
  // Whether it can write a result whose pixels lie further apart than their channels need. If that holds for a Concat,
  // it also leaves out the parts that are in their places already.
  virtual bool GivesStrided(const nnacl::Operator& /*op*/, const nnacl::Call& /*call*/) const { return false; }
  // The operations that a kernel does for a call on float16 operands. Empty if there is no such kernel.
  virtual std::optional<double> Float16Flops(const nnacl::Operator& op, const nnacl::Call& call) const = 0;

 protected:
  ~KernelTraits() = default;
};

struct ScheduleRequest {
  const Graph& graph;
  const Segment& segment;
  // In the order of the segment's. Only the keyed ones need data.
  std::span<const Tensor* const> inputs;
  // For what is evaluated meanwhile.
  Allocator& allocator;
  NnaclContext& context;
  // NNACL_MESSAGE_SIZE bytes.
  char* message;
  bool observed;
};

// Runs the shape rules, evaluates what is known, and lists the steps that are left.
Result<Schedule> ListSteps(const ScheduleRequest& request, const KernelTraits& kernels);

// Sets the writer and the last reader of each memory. It comes after any change to the steps.
void FindLifetimes(Schedule& schedule);

// Adds the call that does the next steps. It never stores the operands `unstored`, and may write its last result over
// one of `overwritable`.
void AddCall(Schedule& schedule, const Schedule::Call& call, std::span<const int> unstored,
             std::span<const int> overwritable);

// Gives out the arena, finds the inputs' free axes, and orders the observed values.
void AssignMemory(Schedule& schedule, const Segment& segment);

// The operator of a step, and its attributes.
const nnacl::Operator& OperatorOf(const Schedule::Step& step, const Segment& segment);
OpParameter ParameterOf(const Schedule& schedule, const Schedule::Step& step, const ScheduleRequest& request);

// Checks that a rule gave a node's outputs the types and formats that the file says, on which the loader's checks rest.
Status CheckOutputTypes(const Graph& graph, const Node& node, std::span<Tensor* const> outputs);

}  // namespace linnet

#endif  // RUNTIME_SCHEDULE_SCHEDULE_H_
