#include "runtime/schedule/joins.h"

#include <algorithm>

#include "nnacl/core/strided.h"
#include "nnacl/ops/common/attributes.h"
#include "runtime/schedule/step_call.h"

namespace linnet {
namespace {

class Joiner {
 public:
  Joiner(Schedule& schedule, const ScheduleRequest& request, const KernelTraits& kernels)
      : schedule_(schedule), request_(request), kernels_(kernels), uses_(schedule.memories.size()) {
    for (const Schedule::Step& step : schedule.steps) {
      for (size_t i = 0; i < step.inputs.size(); ++i) {
        if (step.inputs[i] != kNone) UsesOf(step.inputs[i]).push_back({step.inputs[i], &step, i});
      }
    }
    for (const Schedule::Observed& observed : schedule.observed) UsesOf(observed.operand).push_back({observed.operand});
  }

  void Join(const Schedule::Step& concat) {
    const Tensor& y = TensorOf(concat.outputs[0]);
    const int64_t given = request_.segment.nodes[concat.node].Get(nnacl::kAxis);
    const auto axis = static_cast<int>(given < 0 ? given + y.rank() : given);
    const Schedule::Memory& result = schedule_.MemoryOf(concat.outputs[0]);
    size_t offset = result.part_offset;
    for (size_t i = 0; i < concat.inputs.size(); ++i) {
      const Tensor& part = TensorOf(concat.inputs[i]);
      if (part.count() == 0) continue;
      Schedule::Memory& memory = schedule_.MemoryOf(concat.inputs[i]);
      if (memory.kind == Schedule::Memory::Kind::kArena && memory.part_of == kNone &&
          schedule_.operands[concat.inputs[i]].offset == 0 &&
          (y.count(0, axis) == 1 && nnacl::IsContiguous(y)
               ? nnacl::IsContiguous(part) && nnacl::ByteSize(part) == memory.size
               : axis == y.rank() - 1 && Spread(std::span(concat.inputs).subspan(i), y))) {
        memory.part_of = result.part_of == kNone ? schedule_.operands[concat.outputs[0]].memory : result.part_of;
        memory.part_offset = offset;
        memory.is_joined = schedule_.memories[memory.part_of].is_joined = true;
      }
      offset += part.dim(axis) * y.stride(axis) * nnacl::SizeOf(y.dtype());
    }
  }

 private:
  static constexpr int kNone = Schedule::kNone;

  // Without a step, the operand is only observed.
  struct Use {
    int operand;
    const Schedule::Step* step = nullptr;
    size_t input = 0;
  };

  Tensor& TensorOf(int operand) { return schedule_.operands[operand].tensor; }
  std::vector<Use>& UsesOf(int operand) { return uses_[schedule_.operands[operand].memory]; }

  // Where an operand that is some channels of each pixel of `whole` starts, or else -1.
  int64_t FirstChannel(int operand, const Tensor& whole) {
    const Tensor& part = TensorOf(operand);
    const int64_t first = schedule_.operands[operand].offset / static_cast<ptrdiff_t>(nnacl::SizeOf(whole.dtype()));
    bool fits = part.rank() == whole.rank() && part.dtype() == whole.dtype() && first + part.dim(-1) <= whole.dim(-1);
    for (int axis = 0; fits && axis < part.rank(); ++axis)
      fits = (axis + 1 == part.rank() || part.dim(axis) == whole.dim(axis)) &&
             (part.dim(axis) == 1 || part.stride(axis) == whole.stride(axis));
    return fits ? first : -1;
  }

  // Gives the first part's memory the strides of `y`, if it can. It may have been split, as long as all its pieces
  // follow one another again.
  bool Spread(std::span<const int> parts, const Tensor& y) {
    const int memory = schedule_.operands[parts[0]].memory;
    const Schedule::Step& writer = schedule_.steps[schedule_.memories[memory].writer];
    const Tensor whole = TensorOf(writer.outputs[0]);
    if (writer.outputs.size() != 1 || whole.rank() != y.rank()) return false;
    int64_t channels = 0;
    for (const int part : parts) {
      if (channels == whole.dim(-1) || schedule_.operands[part].memory != memory ||
          FirstChannel(part, whole) != channels)
        break;
      channels += TensorOf(part).dim(-1);
    }
    const std::vector<Use>& uses = uses_[memory];
    if (channels < whole.dim(-1) ||
        std::ranges::any_of(uses, [&](const Use& use) { return FirstChannel(use.operand, whole) < 0; }))
      return false;
    const auto set_strides = [&](const Tensor& like) {
      std::ranges::copy(like.strides_, TensorOf(writer.outputs[0]).strides_);
      for (const Use& use : uses) std::ranges::copy(like.strides_, TensorOf(use.operand).strides_);
    };
    set_strides(y);
    if (kernels_.GivesStrided(OperatorOf(writer, request_.segment), StepCall(schedule_, writer, request_).call()) &&
        std::ranges::all_of(uses, [&](const Use& use) { return CanFollow(use); }))
      return true;
    set_strides(whole);
    return false;
  }

  bool CanFollow(const Use& use) const {
    if (!use.step) return true;
    const nnacl::Operator& op = OperatorOf(*use.step, request_.segment);
    return (op.input(use.input).flags & (nnacl::kStrided | nnacl::kShapeOnly)) != 0 ||
           kernels_.TakesStrided(op, StepCall(schedule_, *use.step, request_).call(), use.input);
  }

  Schedule& schedule_;
  const ScheduleRequest& request_;
  const KernelTraits& kernels_;
  // Of each memory.
  std::vector<std::vector<Use>> uses_;
};

}  // namespace

void JoinInPlace(Schedule& schedule, const ScheduleRequest& request, const KernelTraits& kernels) {
  std::optional<Joiner> joiner;
  // A result must have its strides before its own parts get them.
  for (size_t i = schedule.steps.size(); i-- > 0;) {
    const Schedule::Step& step = schedule.steps[i];
    if (OperatorOf(step, request.segment).type != PrimType_Concat) continue;
    if (!joiner) joiner.emplace(schedule, request, kernels);
    if (kernels.GivesStrided(OperatorOf(step, request.segment), StepCall(schedule, step, request).call()))
      joiner->Join(step);
  }
}

}  // namespace linnet
