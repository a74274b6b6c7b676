// Runs a subgraph. In a run whose inputs XNNPACK might get wrong, it hands the steps to the next provider.
#include "runtime/dispatch/cost_model.h"
#include "runtime/providers/xnnpack/subgraph.h"
#include "runtime/schedule/arena.h"

namespace linnet::xnnpack {
namespace {

class SubgraphKernel final : public Kernel {
 public:
  SubgraphKernel(std::span<const Step> run, const Subgraph& graph, const Target& target)
      : run_(run),
        kernels_(*target.kernels),
        own_name_(run.size() == 1 ? graph.summaries()[0].name : "subgraph"),
        values_(graph.values()),
        constants_(graph.constants()) {
    name = own_name_;
    steps = run.size();
    // XNNPACK takes all of a pool or none of it.
    threads = ThreadsFor(graph.work(), target) > 1 ? target.threads : 1;
    for (const Summary& summary : graph.summaries()) flops += summary.flops;
    for (const Step& step : run) {
      if (&step != &run.back() && step.last_reader <= run.back().index) unstored.push_back(step.outputs[0]);
      for (size_t i = 0; i < step.inputs.size(); ++i) {
        const Tensor* input = step.inputs[i];
        if (input && input->dtype() == DataType_Float32 && !input->data_ && step.writers[i] < run.front().index)
          checked_.emplace_back(&step, input);
      }
      fallbacks_.push_back(target.fallback->Bind({&step, 1}));
    }
    LayOutScratch();
  }

  bool Create(xnn_subgraph_t subgraph, ThreadPool& pool) {
    xnn_runtime_t runtime = nullptr;
    const xnn_status status = xnn_create_runtime_v2(subgraph, threads > 1 ? pool.LendWorkers() : nullptr, 0, &runtime);
    runtime_.reset(runtime);
    return status == xnn_status_success;
  }

  nnacl::Status Run(const Workspace& workspace) override {
    Place(workspace.scratch);
    // The runtime has the pool already, but the pool must know that its workers were woken.
    if (threads > 1) workspace.pool.LendWorkers();
    set_up_ = set_up_ || xnn_setup_runtime(runtime_.get(), externals_.size(), externals_.data()) == xnn_status_success;
    // This comes after the set-up, which allocates, so that a warm-up on any data leaves none for later.
    const bool is_safe = std::ranges::all_of(checked_, [&](const auto& operand) {
      return IsSafeOperand(*operand.first, *operand.second, kernels_, workspace.pool, threads);
    });
    if (!own_provider_) own_provider_ = provider;
    provider = is_safe ? own_provider_ : fallbacks_[0]->provider;
    name = is_safe || steps > 1 ? own_name_ : fallbacks_[0]->name;
    if (!is_safe) return HandOver(workspace);
    if (set_up_ && xnn_invoke_runtime(runtime_.get()) == xnn_status_success) return NNACL_OK;
    return run_[0].call().Fail("XNNPACK could not prepare or run it; the native provider needs less memory");
  }

 private:
  // A block for each value, of no size if it lies in its tensor, and then one for each fallback.
  void LayOutScratch() {
    for (const Subgraph::Value& value : values_) {
      externals_.push_back({static_cast<Id>(externals_.size()), nullptr});
      const bool is_inner = !value.tensor || std::ranges::count(unstored, value.tensor) > 0;
      blocks_.push_back({is_inner || value.is_copy ? value.size + XNN_EXTRA_BYTES : 0, value.first, value.last});
    }
    for (int i = 0; i < std::ssize(fallbacks_); ++i) blocks_.push_back({fallbacks_[i]->scratch_size, i, i});
    scratch_size = AssignOffsets(blocks_);
  }

  void Place(std::byte* scratch) {
    for (xnn_external_value& external : externals_) {
      const Subgraph::Value& value = values_[external.id];
      const Lifetime& block = blocks_[external.id];
      void* data = block.size > 0 ? scratch + block.offset : value.tensor->data_;
      if (value.is_copy) std::copy_n(value.tensor->data<std::byte>(), value.size, scratch + block.offset);
      // The fallbacks find the run's inner tensors there too.
      if (value.tensor && !value.is_input) run_[value.first].outputs[0]->data_ = data;
      if (std::exchange(external.data, data) != data) set_up_ = false;
    }
  }

  nnacl::Status HandOver(const Workspace& workspace) const {
    for (size_t i = 0; i < fallbacks_.size(); ++i) {
      std::byte* scratch = workspace.scratch + blocks_[values_.size() + i].offset;
      NNACL_TRY(fallbacks_[i]->Run({workspace.pool, scratch, workspace.context}));
    }
    return NNACL_OK;
  }

  const std::span<const Step> run_;
  const nnacl::Kernels& kernels_;
  const char* const own_name_;
  const Provider* own_provider_ = nullptr;
  const std::vector<Subgraph::Value> values_;
  const std::vector<SharedFloats> constants_;
  // The operands that come from outside the run, and are no constants.
  std::vector<std::pair<const Step*, const Tensor*>> checked_;
  std::vector<std::unique_ptr<Kernel>> fallbacks_;
  std::vector<Lifetime> blocks_;
  std::vector<xnn_external_value> externals_;
  bool set_up_ = false;
  std::unique_ptr<xnn_runtime, decltype(&xnn_delete_runtime)> runtime_{nullptr, xnn_delete_runtime};
};

size_t AddWhileTaken(Subgraph& graph, std::span<const Step> steps) {
  size_t count = 0;
  while (count < steps.size() && graph.Add(steps[count])) ++count;
  return count;
}

}  // namespace

std::unique_ptr<Kernel> BindRun(std::span<const Step> steps, const Target& target) {
  // The step that is refused leaves some of its nodes behind, so a trial finds the length.
  Subgraph trial(target), graph(target);
  const std::span<const Step> run = steps.first(AddWhileTaken(trial, steps));
  if (run.empty() || AddWhileTaken(graph, run) < run.size()) return nullptr;
  auto kernel = std::make_unique<SubgraphKernel>(run, graph, target);
  if (!kernel->Create(graph.get(), *target.pool)) return nullptr;
  return kernel;
}

}  // namespace linnet::xnnpack
