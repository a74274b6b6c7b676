#include "runtime/dispatch/plan.h"

#include <map>

#include "nnacl/ops/common/attributes.h"
#include "runtime/dispatch/cost_model.h"
#include "runtime/dispatch/registry.h"
#include "runtime/schedule/arena.h"
#include "runtime/schedule/schedule.h"

namespace linnet {
namespace {

double OperandBytes(std::span<const Step> steps, const Kernel& kernel) {
  // It does not touch what the variable holds already.
  if (steps[0].op->type == PrimType_Append) return 2 * static_cast<double>(nnacl::ByteSize(*steps[0].inputs[1]));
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

// Lets a call's output take over the memory of an input that nothing needs afterwards.
void WriteInPlace(Draft& draft, std::span<const Step> steps, const Kernel& kernel) {
  if (kernel.overwritable.empty()) return;
  Block* output = draft.BlockOf(steps.back().outputs[0]);
  for (const Tensor* input : kernel.overwritable) {
    Block* block = draft.BlockOf(input);
    if (!block || block->region || output->region || block->size != output->size) continue;
    if (block->writer >= steps.front().index || block->last_reader > steps.back().index) continue;
    const auto sees_it_otherwise = [&](const Step& step) {
      return std::ranges::any_of(step.inputs,
                                 [&](const Tensor* other) { return other != input && draft.BlockOf(other) == block; });
    };
    if (std::ranges::any_of(steps, sees_it_otherwise)) continue;
    output->heir_of = block;
    return;
  }
}

void KeepSmallPlanOnOneThread(Plan& plan, const Target& target) {
  double shared_work = 0;
  for (const BoundCall& call : plan.calls) shared_work += call.kernel->threads > 1 ? call.kernel->work : 0;
  if (RepaysWaking(shared_work, target)) return;
  for (const BoundCall& call : plan.calls) {
    if (call.kernel->work > 0) call.kernel->threads = 1;
  }
}

// The axis of a step's input whose size its kernel does not depend on.
std::optional<int> FreeAxis(const Step& step, const Kernel& kernel, size_t input) {
  if (step.op->type == PrimType_Append && input == 0) return static_cast<int>(step.call().Get(nnacl::kAxis));
  if (!kernel.follows_length || input == 0 || input > 3 || step.inputs[input]->rank() == 0) return std::nullopt;
  return input == 3 ? step.inputs[3]->rank() - 1 : 2;
}

// So that a decoder need not plan again for each token: finds the inputs that only appends and attention read.
void FindFreeAxes(Draft& draft) {
  std::unordered_map<const Block*, std::optional<int>> axes;
  for (const Step& step : draft.plan.steps) {
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      const Block* block = draft.BlockOf(step.inputs[i]);
      if (!block || !block->region) continue;
      const std::optional<int> axis = FreeAxis(step, *draft.plan.calls[draft.step_calls[step.index]].kernel, i);
      if (const auto [entry, is_new] = axes.try_emplace(block, axis); entry->second != axis) entry->second.reset();
    }
  }
  for (Plan::Input& input : draft.plan.inputs) {
    if (const Block* block = draft.BlockOf(input.tensor); block && !block->has_fixed_shape)
      input.free_axis = axes[block];
  }
}

// A tensor is shown right after the call that writes its memory, before anything can reuse that.
void OrderSights(Draft& draft) {
  std::vector<Plan::Sight>& sights = draft.plan.sights;
  std::erase_if(sights, [&](const Plan::Sight& sight) {
    const Block* block = draft.BlockOf(sight.tensor);
    return block && !block->stored;
  });
  for (Plan::Sight& sight : sights) {
    const Block* block = draft.BlockOf(sight.tensor);
    sight.calls_before = block && block->writer != Step::kNone ? draft.step_calls[block->writer] + 1 : 0;
  }
  // This takes far less code than std::stable_sort.
  std::multimap<size_t, Plan::Sight> in_order;
  for (const Plan::Sight& sight : sights) in_order.emplace(sight.calls_before, sight);
  std::ranges::transform(in_order, sights.begin(), [](const auto& entry) { return entry.second; });
}

}  // namespace

void BindSteps(Draft& draft) {
  Plan& plan = draft.plan;
  for (Step& step : plan.steps) {
    for (const Tensor* input : step.inputs) {
      const Block* block = draft.BlockOf(input);
      step.writers.push_back(block ? block->writer : Step::kNone);
    }
    const Block* block = draft.BlockOf(step.call().optional_output(0));
    if (block && !block->region) step.last_reader = block->last_reader;
  }
  for (std::span<const Step> rest = plan.steps; !rest.empty();) {
    std::unique_ptr<Kernel> kernel = Bind(rest, draft.request.target);
    const std::span<const Step> taken = rest.first(kernel->steps);
    rest = rest.subspan(taken.size());
    for (const Tensor* tensor : kernel->unstored) draft.BlockOf(tensor)->stored = false;
    WriteInPlace(draft, taken, *kernel);
    draft.step_calls.insert(draft.step_calls.end(), taken.size(), static_cast<int>(plan.calls.size()));
    const double bytes = OperandBytes(taken, *kernel);
    // Any call costs as much as a few operations.
    const auto operations = static_cast<int64_t>(std::clamp(kernel->flops + bytes, 0x1p6, 0x1p60));
    plan.calls.push_back({std::move(kernel), 0, draft.step_nodes[taken.front().index], bytes, operations});
  }
}

void PlaceTensors(Draft& draft) {
  Plan& plan = draft.plan;
  std::vector<Lifetime> lifetimes;
  lifetimes.reserve(plan.calls.size() + draft.blocks.size());
  for (int call = 0; call < std::ssize(plan.calls); ++call)
    lifetimes.push_back({plan.calls[call].kernel->scratch_size, call, call});
  for (Block& block : draft.blocks) {
    if (block.region || !block.stored) continue;
    block.lifetime = block.heir_of ? block.heir_of->lifetime : lifetimes.size();
    if (!block.heir_of) lifetimes.push_back({block.size, draft.step_calls[block.writer]});
    lifetimes[block.lifetime].last = draft.step_calls[block.last_reader];
  }
  plan.arena.size = AssignOffsets(lifetimes);

  for (size_t call = 0; call < plan.calls.size(); ++call) plan.calls[call].scratch_offset = lifetimes[call].offset;
  for (Tensor& tensor : plan.tensors) {
    const auto found = draft.places.find(&tensor);
    if (found == draft.places.end() || !found->second.block->stored) continue;
    const auto [block, offset] = found->second;
    if (block->region) {
      block->region->members.push_back({&tensor, offset});
    } else {
      plan.arena.members.push_back({&tensor, static_cast<ptrdiff_t>(lifetimes[block->lifetime].offset) + offset});
    }
  }
}

Result<std::unique_ptr<Plan>> MakePlan(const PlanRequest& request) {
  auto plan = std::make_unique<Plan>(request.allocator);
  Draft draft{request, *plan};
  LINNET_TRY(ListSteps(draft));
  BindSteps(draft);
  KeepSmallPlanOnOneThread(*plan, request.target);
  FindFreeAxes(draft);
  PlaceTensors(draft);
  OrderSights(draft);
  return plan;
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
