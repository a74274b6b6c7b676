#include "runtime/schedule/schedule.h"

#include <algorithm>
#include <array>

#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/tensor/transpose.h"
#include "runtime/schedule/arena.h"

namespace linnet {
namespace {

using MemoryKind = Schedule::Memory::Kind;

// A copy into row-major order is a Transpose that leaves the axes as they are.
constexpr std::array<int64_t, nnacl::kMaxRank> kAxesInOrder{0, 1, 2, 3, 4, 5, 6, 7};
constexpr auto kIdentityPerms = [] {
  std::array<NnaclAttribute, nnacl::kMaxRank + 1> perms{};
  for (size_t rank = 0; rank < perms.size(); ++rank)
    perms[rank] = {nnacl::kPerm.key, NNACL_INTS, kAxesInOrder.data(), rank};
  return perms;
}();

std::vector<int> CallOfEachStep(const Schedule& schedule) {
  std::vector<int> calls;
  for (int call = 0; call < std::ssize(schedule.calls); ++call)
    calls.insert(calls.end(), schedule.calls[call].step_count, call);
  return calls;
}

void AssignArena(Schedule& schedule, std::span<const int> call_of_step) {
  std::vector<Lifetime> lifetimes;
  for (int call = 0; call < std::ssize(schedule.calls); ++call)
    lifetimes.push_back({schedule.calls[call].scratch_size, call, call});
  // Until the offsets are known, a memory's place is the index of its lifetime, which follows those of the calls. The
  // steps give the order of writing.
  for (const Schedule::Step& step : schedule.steps) {
    for (const int output : step.outputs) {
      if (output == Schedule::kNone) continue;
      const Schedule::Memory& own = schedule.MemoryOf(output);
      Schedule::Memory& memory =
          own.part_of == Schedule::kNone ? schedule.MemoryOf(output) : schedule.memories[own.part_of];
      if (memory.kind != MemoryKind::kArena) continue;
      if (memory.in_place_of != Schedule::kNone) {
        memory.place = schedule.memories[memory.in_place_of].place;
      } else if (memory.place == 0) {
        memory.place = lifetimes.size();
        lifetimes.push_back({memory.size, call_of_step[own.writer], 0});
      }
      lifetimes[memory.place].last = std::max(lifetimes[memory.place].last, call_of_step[own.last_reader]);
    }
  }
  schedule.arena_size = AssignOffsets(lifetimes);
  for (size_t call = 0; call < schedule.calls.size(); ++call)
    schedule.calls[call].scratch_offset = lifetimes[call].offset;
  for (Schedule::Memory& memory : schedule.memories) {
    if (memory.kind == MemoryKind::kArena) memory.place = lifetimes[memory.place].offset;
  }
}

// From here on, a part of a Concat is a view of the result.
void MovePartsIntoResults(Schedule& schedule) {
  for (Schedule::Operand& operand : schedule.operands) {
    const Schedule::Memory& memory = schedule.memories[operand.memory];
    if (memory.part_of == Schedule::kNone) continue;
    operand.offset += static_cast<ptrdiff_t>(memory.part_offset);
    operand.memory = memory.part_of;
  }
}

// The axis of a step's input whose size its call does not depend on.
std::optional<int> FreeAxis(const Schedule& schedule, const Segment& segment, const Schedule::Step& step,
                            const Schedule::Call& call, size_t input) {
  const nnacl::Operator& op = OperatorOf(step, segment);
  if (input == 0 && op.grows_in_place()) return static_cast<int>(segment.nodes[step.node].Get(nnacl::kAxis));
  const int axis = op.input(input).length_axis, rank = schedule.operands[step.inputs[input]].tensor.rank();
  if (!call.follows_lengths || axis == nnacl::Operand::kNoAxis || rank == 0) return std::nullopt;
  return axis < 0 ? axis + rank : axis;
}

// So that a decoder need not plan again for each token: finds the inputs whose readers all leave one axis free.
void FindFreeAxes(Schedule& schedule, const Segment& segment, std::span<const int> call_of_step) {
  std::vector<bool> is_read(schedule.inputs.size());
  for (size_t index = 0; index < schedule.steps.size(); ++index) {
    const Schedule::Step& step = schedule.steps[index];
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      if (step.inputs[i] == Schedule::kNone) continue;
      const Schedule::Memory& memory = schedule.MemoryOf(step.inputs[i]);
      if (memory.kind != MemoryKind::kInput || memory.has_fixed_shape) continue;
      const std::optional<int> axis = FreeAxis(schedule, segment, step, schedule.calls[call_of_step[index]], i);
      std::optional<int>& common = schedule.inputs[memory.place].free_axis;
      common = !is_read[memory.place] || common == axis ? axis : std::nullopt;
      is_read[memory.place] = true;
    }
  }
}

// A value is shown right after the call that writes its memory, before anything can reuse that.
void OrderObserved(Schedule& schedule, std::span<const int> call_of_step) {
  std::vector<std::vector<Schedule::Observed>> by_call(schedule.observed.empty() ? 0 : schedule.calls.size() + 1);
  for (Schedule::Observed observed : std::exchange(schedule.observed, {})) {
    const Schedule::Memory& memory = schedule.MemoryOf(observed.operand);
    observed.calls_before = memory.writer == Schedule::kNone ? 0 : call_of_step[memory.writer] + 1;
    if (memory.kind != MemoryKind::kUnstored) by_call[observed.calls_before].push_back(observed);
  }
  for (const auto& ready : by_call) {
    for (const Schedule::Observed& observed : ready) schedule.observed.push_back(observed);
  }
}

}  // namespace

void FindLifetimes(Schedule& schedule) {
  for (int index = 0; index < std::ssize(schedule.steps); ++index) {
    for (const int input : schedule.steps[index].inputs) {
      if (input != Schedule::kNone) schedule.MemoryOf(input).last_reader = index;
    }
    for (const int output : schedule.steps[index].outputs) {
      if (output != Schedule::kNone) schedule.MemoryOf(output).writer = schedule.MemoryOf(output).last_reader = index;
    }
  }
  for (Schedule::Memory& memory : schedule.memories) {
    const bool is_unused = memory.is_narrowed ? memory.last_reader == Schedule::kNone
                                              : memory.kind == MemoryKind::kArena && memory.writer == Schedule::kNone;
    if (is_unused) memory.kind = MemoryKind::kUnstored;
  }
}

void AddCall(Schedule& schedule, const Schedule::Call& call, std::span<const int> unstored,
             std::span<const int> overwritable) {
  schedule.calls.push_back(call);
  for (const int operand : unstored) schedule.MemoryOf(operand).kind = MemoryKind::kUnstored;
  const auto steps = std::span(schedule.steps).subspan(call.first_step, call.step_count);
  for (const int input : overwritable) {
    const int index = schedule.operands[input].memory;
    const Schedule::Memory& memory = schedule.memories[index];
    Schedule::Memory& output = schedule.MemoryOf(steps.back().outputs[0]);
    if (memory.kind != MemoryKind::kArena || output.kind != MemoryKind::kArena || memory.size != output.size ||
        memory.is_joined || output.is_joined)
      continue;
    // A part of a narrower tensor may well have a memory of the output's size.
    const Schedule::Operand& operand = schedule.operands[input];
    if (operand.offset != 0 ||
        nnacl::ByteSize(operand.tensor) != nnacl::ByteSize(schedule.operands[steps.back().outputs[0]].tensor))
      continue;
    if (memory.writer >= call.first_step || memory.last_reader >= call.first_step + call.step_count) continue;
    const auto is_other_view = [&](int other) {
      return other != Schedule::kNone && other != input && schedule.operands[other].memory == index;
    };
    if (std::ranges::any_of(
            steps, [&](const Schedule::Step& step) { return std::ranges::any_of(step.inputs, is_other_view); }))
      continue;
    output.in_place_of = index;
    return;
  }
}

void AssignMemory(Schedule& schedule, const Segment& segment) {
  const std::vector<int> call_of_step = CallOfEachStep(schedule);
  AssignArena(schedule, call_of_step);
  FindFreeAxes(schedule, segment, call_of_step);
  OrderObserved(schedule, call_of_step);
  if (nnacl::Enabled(PrimType_Concat)) MovePartsIntoResults(schedule);
}

const nnacl::Operator& OperatorOf(const Schedule::Step& step, const Segment& segment) {
  if (step.kind == Schedule::Step::Kind::kNode) return *segment.nodes[step.node].op;
  return *nnacl::FindOperator(step.kind == Schedule::Step::Kind::kCopy ? PrimType_Transpose : PrimType_Cast);
}

OpParameter ParameterOf(const Schedule& schedule, const Schedule::Step& step, const ScheduleRequest& request) {
  if (step.kind == Schedule::Step::Kind::kConversion) return {PrimType_Cast, nullptr, 0, 0, request.message};
  if (step.kind == Schedule::Step::Kind::kCopy)
    return {PrimType_Transpose, &kIdentityPerms[schedule.operands[step.inputs[0]].tensor.rank()], 1, 0,
            request.message};
  OpParameter parameter = request.segment.nodes[step.node].Parameter(request.message);
  parameter.scratch_size_ = step.scratch_size;
  return parameter;
}

Status CheckOutputTypes(const Graph& graph, const Node& node, std::span<Tensor* const> outputs) {
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i]) continue;
    const Tensor& declared = graph.values[node.outputs[i]].tensor;
    if (outputs[i]->dtype() != declared.dtype() || outputs[i]->format_ != declared.format_) {
      const std::string reason =
          StrCat("it makes ", nnacl::NameOf(outputs[i]->dtype()), " in format ", +outputs[i]->format_,
                 ", but the file says ", nnacl::NameOf(declared.dtype()), " in format ", +declared.format_);
      return node.Failure(NNACL_ERR, reason.c_str(), Code::kInvalidModel);
    }
  }
  return {};
}

}  // namespace linnet
