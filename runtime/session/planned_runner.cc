// Runs a stretch from one of a few recent plans.
#include "runtime/plan/plan.h"
#include "runtime/session/executor.h"

namespace linnet {
namespace {

constexpr size_t kKeptPlans = 8;

class PlannedRunner final : public StretchRunner {
 public:
  PlannedRunner(Executor& executor, const Stretch& stretch)
      : executor_(executor),
        context_(executor.context()),
        stretch_(stretch),
        outputs_(executor.SlotsOf(stretch.outputs)) {
    for (const Stretch::Input& input : stretch.inputs) inputs_.push_back(&executor.SlotOf(input.value)->tensor);
  }

  Status Run() override {
    LINNET_TRY(BringPlanToFront());
    Plan& plan = *plans_.front();
    plan.arena.MoveTo(executor_.arena().Reserve(plan.arena.size));
    for (size_t i = 0; i < inputs_.size(); ++i) plan.inputs[i].region.MoveTo(inputs_[i]->data_);
    for (size_t i = 0; i < outputs_.size(); ++i) {
      Plan::Output& output = plan.outputs[i];
      if (!output.region.members.empty()) output.region.MoveTo(outputs_[i]->storage.Reserve(output.region.size));
      outputs_[i]->tensor = *output.tensor;
    }
    if (context_.options.profiling || executor_.is_observed()) return RunWatched(plan);
    for (const BoundCall& call : plan.calls) {
      if (const nnacl::Status status = Call(plan, call); status != NNACL_OK) return Failure(call, status);
    }
    return {};
  }

 private:
  nnacl::Status Call(const Plan& plan, const BoundCall& call) {
    return call.kernel->Run({context_.pool, plan.arena.base + call.scratch_offset, context_});
  }

  Status Failure(const BoundCall& call, nnacl::Status status) const {
    return call.node->Failure(status, context_.message.data());
  }

  Status RunWatched(const Plan& plan) {
    auto sight = plan.sights.begin();
    for (size_t done = 0;; ++done) {
      for (; sight != plan.sights.end() && sight->calls_before == done; ++sight)
        context_.Observe(sight->name, *sight->tensor);
      if (done == plan.calls.size()) return {};
      const BoundCall& call = plan.calls[done];
      const Kernel& kernel = *call.kernel;
      const auto start = Context::Clock::now();
      if (const nnacl::Status status = Call(plan, call); status != NNACL_OK) return Failure(call, status);
      if (!context_.options.profiling) continue;
      context_.Record(*call.node,
                      {.provider = NameOf(kernel.provider),
                       .kernel = kernel.name,
                       .flops = kernel.flops,
                       .bytes = call.bytes,
                       .threads = kernel.threads},
                      start);
    }
  }

  bool Fits(const Plan& plan) const {
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const Tensor &given = *inputs_[i], &planned = *plan.inputs[i].tensor;
      if (!nnacl::SameShape(given, planned)) return false;
      const auto* data = given.data<std::byte>();
      if (stretch_.inputs[i].keyed && !std::equal(data, data + nnacl::ByteSize(given), planned.data<std::byte>()))
        return false;
    }
    return true;
  }

  Status BringPlanToFront() {
    auto found = std::ranges::find_if(plans_, [this](const auto& plan) { return Fits(*plan); });
    if (found == plans_.end()) {
      LINNET_ASSIGN(auto plan, MakePlan({executor_.graph(), stretch_, inputs_, context_.target, context_.allocator,
                                         context_, context_.message.data(), executor_.is_observed()}));
      if (plans_.size() == kKeptPlans) plans_.pop_back();
      found = plans_.insert(plans_.end(), std::move(plan));
    }
    std::rotate(plans_.begin(), found, found + 1);
    return {};
  }

  Executor& executor_;
  Context& context_;
  const Stretch& stretch_;
  std::vector<const Tensor*> inputs_;
  std::vector<Slot*> outputs_;
  // The most recently used comes first.
  std::vector<std::unique_ptr<Plan>> plans_;
};

}  // namespace

std::unique_ptr<StretchRunner> MakePlannedRunner(Executor& executor, const Stretch& stretch) {
  return std::make_unique<PlannedRunner>(executor, stretch);
}

}  // namespace linnet
