#include "runtime/dispatch/plan.h"

#include <algorithm>

#include "runtime/dispatch/cost_model.h"
#include "runtime/schedule/float16.h"
#include "runtime/schedule/joins.h"

namespace linnet {
namespace {

double OperandBytes(std::span<const Step> steps, const Kernel& kernel) {
  // It does not touch what the variable holds already.
  if (steps[0].op->grows_in_place()) return 2 * static_cast<double>(nnacl::ByteSize(*steps[0].inputs[1]));
  double bytes = 0;
  const auto add = [&](const Tensor* tensor) {
    if (tensor && std::ranges::count(kernel.unstored, tensor) == 0)
      bytes += static_cast<double>(nnacl::ByteSize(*tensor));
  };
  for (const Step& step : steps) {
    std::ranges::for_each(step.inputs, add);
    std::ranges::for_each(step.outputs, add);
  }
  return bytes;
}

void KeepSmallPlanOnOneThread(Plan& plan, const Target& target) {
  double shared_work = 0;
  for (const BoundCall& call : plan.calls) shared_work += call.kernel->threads > 1 ? call.kernel->work : 0;
  if (RepaysWaking(shared_work, target)) return;
  for (const BoundCall& call : plan.calls) {
    if (call.kernel->work > 0) call.kernel->threads = 1;
  }
}

class Binder {
 public:
  Binder(Schedule& schedule, const ScheduleRequest& request, Plan& plan)
      : schedule_(schedule), request_(request), plan_(plan) {}

  // Kernels may read constants as they are bound.
  void MakeTensors(Float16Weights* float16) {
    std::byte* folded = plan_.constants.Allocate(schedule_.folded.size());
    std::ranges::copy(schedule_.folded, folded);
    std::vector<const std::byte*> known;
    for (const Schedule::Memory& memory : schedule_.memories) {
      const std::byte* data = memory.kind == Kind::kConstant
                                  ? request_.graph.values[memory.place].tensor.data<std::byte>()
                              : memory.kind == Kind::kFolded ? folded + memory.place
                                                             : nullptr;
      if (kHasFloat16 && data && memory.is_narrowed) {
        const KnownFloats floats{
            data, static_cast<int64_t>(memory.size / sizeof(nnacl::Float16)),
            memory.kind == Kind::kConstant ? request_.graph.values[memory.place].tensor.dtype() : DataType_Float32};
        data = memory.kind == Kind::kConstant ? float16->Narrowed(floats) : float16->Narrowed(floats, plan_.constants);
      }
      known.push_back(data);
    }
    plan_.tensors.reserve(schedule_.operands.size());
    for (const auto& [tensor, memory, offset] : schedule_.operands)
      plan_.tensors.emplace_back(tensor).data_ =
          known[memory] ? const_cast<std::byte*>(known[memory]) + offset : nullptr;
  }

  void MakeSteps() {
    plan_.steps.reserve(schedule_.steps.size());
    for (const Schedule::Step& scheduled : schedule_.steps) {
      Step step{.op = &OperatorOf(scheduled, request_.segment),
                .parameter = ParameterOf(schedule_, scheduled, request_),
                .index = static_cast<int>(plan_.steps.size())};
      step.inputs.reserve(scheduled.inputs.size());
      step.writers.reserve(scheduled.inputs.size());
      for (const int input : scheduled.inputs) {
        step.inputs.push_back(TensorOf(input));
        step.writers.push_back(input == Schedule::kNone ? Step::kNone : schedule_.MemoryOf(input).writer);
      }
      for (const int output : scheduled.outputs) step.outputs.push_back(TensorOf(output));
      if (step.call().optional_output(0) && schedule_.MemoryOf(scheduled.outputs[0]).kind == Kind::kArena)
        step.last_reader = schedule_.MemoryOf(scheduled.outputs[0]).last_reader;
      plan_.steps.push_back(std::move(step));
    }
  }

  void MakeCalls(Provider& provider) {
    for (std::span<const Step> rest = plan_.steps; !rest.empty();) {
      std::unique_ptr<Kernel> kernel = provider.Bind(rest);
      const std::span<const Step> taken = rest.first(kernel->steps);
      rest = rest.subspan(taken.size());
      AddCall(schedule_,
              {.first_step = taken[0].index,
               .step_count = static_cast<int>(taken.size()),
               .scratch_size = kernel->scratch_size,
               .follows_lengths = kernel->follows_lengths},
              OperandsOf(kernel->unstored), OperandsOf(kernel->overwritable));
      const Schedule::Step& reported = schedule_.steps[taken[kernel->reported_step].index];
      const double bytes = OperandBytes(taken, *kernel);
      // Any call costs as much as a few operations.
      const auto operations = static_cast<int64_t>(std::clamp(kernel->flops + bytes, 0x1p6, 0x1p60));
      plan_.calls.push_back(
          {std::move(kernel), 0, &request_.segment.nodes[reported.node], bytes, operations, reported.is_narrowed});
    }
  }

  // Once the schedule is finished.
  void MakeRegions() {
    plan_.arena.size = schedule_.arena_size;
    for (size_t i = 0; i < plan_.calls.size(); ++i) plan_.calls[i].scratch_offset = schedule_.calls[i].scratch_offset;
    for (const Schedule::Input& input : schedule_.inputs)
      plan_.inputs.push_back({TensorOf(input.operand), {}, input.free_axis, input.appended});
    for (const int output : schedule_.outputs) {
      const Schedule::Memory& memory = schedule_.MemoryOf(output);
      plan_.outputs.push_back({TensorOf(output), {.size = memory.kind == Kind::kOutput ? memory.size : 0}});
    }
    for (const auto& [value, operand, calls_before] : schedule_.observed)
      plan_.observed.push_back({calls_before, request_.graph.values[value].name, TensorOf(operand)});
    for (int i = 0; i < std::ssize(plan_.tensors); ++i) {
      const Schedule::Memory& memory = schedule_.MemoryOf(i);
      Region* region = memory.kind == Kind::kArena    ? &plan_.arena
                       : memory.kind == Kind::kInput  ? &plan_.inputs[memory.place].region
                       : memory.kind == Kind::kOutput ? &plan_.outputs[memory.place].region
                                                      : nullptr;
      const auto start = static_cast<ptrdiff_t>(memory.kind == Kind::kArena ? memory.place : 0);
      if (region) region->members.push_back({TensorOf(i), start + schedule_.operands[i].offset});
    }
  }

 private:
  using Kind = Schedule::Memory::Kind;

  Tensor* TensorOf(int operand) const { return operand == Schedule::kNone ? nullptr : &plan_.tensors[operand]; }

  std::vector<int> OperandsOf(std::span<const Tensor* const> tensors) const {
    std::vector<int> operands;
    for (const Tensor* tensor : tensors) operands.push_back(static_cast<int>(tensor - plan_.tensors.data()));
    return operands;
  }

  Schedule& schedule_;
  const ScheduleRequest& request_;
  Plan& plan_;
};

}  // namespace

Result<std::unique_ptr<Plan>> MakePlan(const ScheduleRequest& request, Provider& provider, Float16Weights* float16,
                                       Schedule* kept) {
  LINNET_ASSIGN(Schedule schedule, ListSteps(request, provider));
  if (kHasFloat16 && float16)
    NarrowToFloat16(schedule, request, provider,
                    [&](const KnownFloats& floats, bool is_stored) { return float16->Magnitude(floats, is_stored); });
  FindLifetimes(schedule);
  if (nnacl::Enabled(PrimType_Concat)) JoinInPlace(schedule, request, provider);
  auto plan = std::make_unique<Plan>(request.allocator);
  Binder binder(schedule, request, *plan);
  binder.MakeTensors(float16);
  binder.MakeSteps();
  binder.MakeCalls(provider);
  KeepSmallPlanOnOneThread(*plan, provider.target());
  AssignMemory(schedule, request.segment);
  binder.MakeRegions();
  if (kept) *kept = std::move(schedule);
  return plan;
}

}  // namespace linnet
