#include "converter/emit/standalone/provider.h"

#include "converter/emit/standalone/describe.h"
#include "converter/ir/failure.h"
#include "runtime/dispatch/registry.h"
#include "runtime/providers/native/provider.h"
#include "runtime/providers/reference/provider.h"

namespace linnet::standalone {

StandaloneProvider::StandaloneProvider(const Target& target)
    : Provider({.name = native::kName}, target, reference::MakeProvider(target)) {}

std::unique_ptr<Plan> StandaloneProvider::PlanSegment(const ScheduleRequest& request, Schedule& schedule) {
  for (;;) {
    const size_t known = need_contiguous_.size();
    std::unique_ptr<Plan> plan = converter::OrThrow(MakePlan(request, *this, nullptr, &schedule));
    if (need_contiguous_.size() == known) return plan;
  }
}

bool StandaloneProvider::TakesStrided(const nnacl::Operator& op, const nnacl::Call& call, size_t input) const {
  return !need_contiguous_.contains(op.type) && native::MakeProvider(target())->TakesStrided(op, call, input);
}

std::unique_ptr<Kernel> StandaloneProvider::Claim(std::span<const Step> steps) {
  std::unique_ptr<Kernel> kernel = native::float32_registry.Bind(steps, target());
  if (kernel && HasDriver(*kernel)) {
    // Strips need the two apart, and where those do not pay, the output can still lie over the input.
    if (target().saves_memory && steps[0].op->type == PrimType_TableLookup) kernel->overwritable.clear();
    return kernel;
  }
  if (std::ranges::any_of(steps[0].inputs, [](const Tensor* input) { return input && !nnacl::IsContiguous(*input); }))
    need_contiguous_.insert(steps[0].op->type);
  return nullptr;
}

}  // namespace linnet::standalone
