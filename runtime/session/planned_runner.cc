// Runs a segment from one of a few recent plans.
#include <bit>

#include "runtime/dispatch/plan.h"
#include "runtime/session/executor.h"

namespace linnet {
namespace {

constexpr size_t kMaxCachedPlans = 8;

// A tuned call of more operations takes some milliseconds, and can be stopped between its tasks.
constexpr int64_t kLongCall = 1 << 29;

// A plan chooses its threads for one length, so it is not used for lengths that are far from that.
bool DiffersOnlyInLength(const Tensor& given, Tensor planned, std::optional<int> axis) {
  if (!axis || given.rank() != planned.rank()) return false;
  const int64_t length = std::exchange(planned.shape_[*axis], given.dim(*axis));
  return nnacl::SameShape(given, planned) &&
         std::bit_width<uint64_t>(length) == std::bit_width<uint64_t>(given.dim(*axis));
}

class PlannedRunner final : public SegmentRunner {
 public:
  PlannedRunner(Executor& executor, const Segment& segment)
      : executor_(executor),
        context_(executor.context()),
        segment_(segment),
        outputs_(executor.SlotsOf(segment.outputs)) {
    for (const Segment::Input& input : segment.inputs) {
      input_slots_.push_back(executor.SlotOf(input.value));
      inputs_.push_back(&input_slots_.back()->tensor);
    }
  }

  Status Run() override {
    LINNET_TRY(BringPlanToFront());
    Plan& plan = *plans_.front();
    const bool grows = plan.arena.size > context_.arena.capacity();
    plan.arena.MoveTo(context_.arena.Reserve(plan.arena.size));
    // Other memory, such as a cache's spare rows, may never be touched.
    if (grows) PreferHugePages({context_.arena.data(), plan.arena.size});
    for (size_t i = 0; i < inputs_.size(); ++i) Provide(*input_slots_[i], plan.inputs[i]);
    for (size_t i = 0; i < outputs_.size(); ++i) {
      Plan::Output& output = plan.outputs[i];
      if (!output.region.members.empty()) output.region.MoveTo(context_.RoomFor(*outputs_[i], output.region.size));
    }
    LINNET_TRY(context_.options.profiling || executor_.is_observed() ? RunInstrumented(plan) : RunCalls(plan));
    for (size_t i = 0; i < outputs_.size(); ++i) outputs_[i]->tensor = *plan.outputs[i].tensor;
    return {};
  }

 private:
  static void Provide(Slot& slot, Plan::Input& input) {
    Tensor& given = slot.tensor;
    if (input.appended > 0) {
      const size_t size = nnacl::ByteSize(given);
      Slot& variable = slot.outer ? *slot.outer : slot;
      given.data_ = variable.tensor.data_ =
          variable.storage.Extend(size, size + input.appended * nnacl::SizeOf(given.dtype()));
    }
    if (input.free_axis) *input.tensor = given;
    input.region.MoveTo(given.data_);
  }

  Status RunCalls(const Plan& plan) {
    for (const BoundCall& call : plan.calls) {
      if (const nnacl::Status status = Call(plan, call); status != NNACL_OK) return Failure(call, status);
    }
    return {};
  }

  // An overflow ends the run, and the session starts it again.
  static nnacl::Status RunNarrowed(Kernel& kernel, const Workspace& workspace) {
    nnacl::Status status = NNACL_OK;
    workspace.pool.WatchForOverflow([&] { status = kernel.Run(workspace); });
    return workspace.pool.has_overflowed ? NNACL_ERR : status;
  }

  nnacl::Status Call(const Plan& plan, const BoundCall& call) {
    context_.pool.cancellation = call.operations > kLongCall ? &context_.cancellation : nullptr;
    const Workspace workspace{context_.pool, plan.arena.base + call.scratch_offset, context_};
    const nnacl::Status status =
        kHasFloat16 && call.is_narrowed ? RunNarrowed(*call.kernel, workspace) : call.kernel->Run(workspace);
    context_.pool.cancellation = nullptr;
    return context_.cancellation.Stopped(call.operations) ? NNACL_ERR : status;
  }

  Status Failure(const BoundCall& call, nnacl::Status status) const {
    return call.node->Failure(status, context_.message.data());
  }

  Status RunInstrumented(const Plan& plan) {
    auto next = plan.observed.begin();
    for (size_t done = 0;; ++done) {
      for (; next != plan.observed.end() && next->calls_before == done; ++next)
        context_.Observe(next->name, *next->tensor);
      if (done == plan.calls.size()) return {};
      const BoundCall& call = plan.calls[done];
      const Kernel& kernel = *call.kernel;
      const auto start = Context::Clock::now();
      if (const nnacl::Status status = Call(plan, call); status != NNACL_OK) return Failure(call, status);
      if (!context_.options.profiling) continue;
      context_.Record(*call.node,
                      {.provider = kernel.provider->properties().name,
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
      if (!nnacl::SameShape(given, planned) && !DiffersOnlyInLength(given, planned, plan.inputs[i].free_axis))
        return false;
      const auto* data = given.data<std::byte>();
      if (segment_.inputs[i].keyed && !std::equal(data, data + nnacl::ByteSize(given), planned.data<std::byte>()))
        return false;
    }
    return true;
  }

  void Announce(const Plan& plan) const {
    context_.Log(context_.is_prepared ? LINNET_LOG_WARNING : LINNET_LOG_INFO, "planned ", plan.calls.size(),
                 " call(s) in ", plan.arena.size, " bytes", context_.is_prepared ? ", which prepare had not seen" : "");
    constexpr double kManyBytes = 1 << 20;
    for (const BoundCall& call : plan.calls) {
      if (!call.kernel->provider->properties().is_tuned && context_.provider->properties().is_tuned &&
          call.kernel->flops * sizeof(float) > kManyBytes) {
        context_.Log(LINNET_LOG_WARNING, "the large node ", Quoted(call.node->name), " (",
                     nnacl::NameOf(call.node->op->type), ") has no tuned kernel");
      }
    }
  }

  Status BringPlanToFront() {
    auto found = std::ranges::find_if(plans_, [this](const auto& plan) { return Fits(*plan); });
    if (found == plans_.end()) {
      LINNET_ASSIGN(auto plan, MakePlan({executor_.graph(), segment_, inputs_, context_.allocator, context_,
                                         context_.message.data(), executor_.is_observed()},
                                        *context_.provider, context_.float16.get()));
      if (context_.options.logger) Announce(*plan);
      if (plans_.size() == kMaxCachedPlans) plans_.pop_back();
      found = plans_.insert(plans_.end(), std::move(plan));
    }
    std::rotate(plans_.begin(), found, found + 1);
    return {};
  }

  Executor& executor_;
  Context& context_;
  const Segment& segment_;
  std::vector<const Tensor*> inputs_;
  std::vector<Slot*> input_slots_, outputs_;
  // The most recently used comes first.
  std::vector<std::unique_ptr<Plan>> plans_;
};

}  // namespace

std::unique_ptr<SegmentRunner> MakePlannedRunner(Executor& executor, const Segment& segment) {
  return std::make_unique<PlannedRunner>(executor, segment);
}

}  // namespace linnet
