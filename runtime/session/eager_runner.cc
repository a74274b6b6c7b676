// Runs one node whose output shapes depend on its data.
#include "runtime/providers/reference/provider.h"
#include "runtime/session/executor.h"

namespace linnet {
namespace {

class EagerRunner final : public SegmentRunner {
 public:
  EagerRunner(Executor& executor, const Node& node)
      : executor_(executor),
        node_(node),
        tuned_(executor.context().provider->FindEager(node.op->type)),
        inputs_(executor.TensorsOf(node.inputs)),
        outputs_(executor.TensorsOf(node.outputs)),
        output_slots_(executor.SlotsOf(node.outputs)) {}

  Status Run() override {
    Context& context = executor_.context();
    const auto start = context.options.profiling ? Context::Clock::now() : Context::Clock::time_point();
    OpParameter parameter = node_.Parameter(context.message.data());
    nnacl::Call call{inputs_, outputs_, &parameter};
    nnacl::Status status = nnacl::Infer(*node_.op, call);
    if (status != NNACL_INFER_INVALID && status != NNACL_OK) return node_.Failure(status, parameter.message_);
    LINNET_TRY(CheckOutputTypes(executor_.graph(), node_, outputs_));

    call.context = &context;
    // As in a plan, only the reference kernel knows what to make of no elements. A tuned one counts in 32 bits.
    const auto is_ordinary = [](const Tensor* input) {
      return !input || (input->count() > 0 && input->count() < 1 << 30);
    };
    const EagerKernel* tuned = std::ranges::all_of(inputs_, is_ordinary) ? tuned_ : nullptr;
    context.scratch_ = context.arena.Reserve(tuned ? tuned->scratch_size(call) : parameter.scratch_size_);
    context.eager_outputs = output_slots_;
    for (size_t i = 0; status == NNACL_OK && i < outputs_.size(); ++i) context.AllocateOutput(i);
    status = tuned ? tuned->run(call, *context.target.kernels) : nnacl::RunReference(*node_.op, call);
    context.eager_outputs = {};
    if (status != NNACL_OK || call.Stopped(Cancellation::kUnmeasured)) return node_.Failure(status, parameter.message_);
    if (context.options.profiling) {
      context.Record(node_,
                     {.provider = tuned ? tuned->provider : reference::kName,
                      .kernel = tuned ? tuned->name : "reference",
                      .threads = 1},
                     start);
    }
    return {};
  }

 private:
  Executor& executor_;
  const Node& node_;
  const EagerKernel* tuned_;
  std::vector<Tensor*> inputs_;
  std::vector<Tensor*> outputs_;
  std::vector<Slot*> output_slots_;
};

}  // namespace

std::unique_ptr<SegmentRunner> MakeEagerRunner(Executor& executor, const Node& node) {
  return std::make_unique<EagerRunner>(executor, node);
}

}  // namespace linnet
