#include "runtime/session/session.h"

#include <tuple>

#include "nnacl/ops/math/random.h"

namespace linnet {
namespace {

// Asking the system takes longer than loading a small model, so only those that may use a seed get one.
uint64_t SeedFor(const Model& model) {
  if constexpr (nnacl::kAnyEnabled<PrimType_UniformReal, PrimType_RandomStandardNormal, PrimType_Multinomial,
                                   PrimType_Custom>) {
    const auto may_draw = [](const Node& node) {
      return node.op->type == PrimType_Custom || (node.op->impure && node.op->FindAttribute(nnacl::kSeed.key));
    };
    for (const Graph& graph : model.graphs) {
      if (std::ranges::any_of(graph.nodes, may_draw)) return RandomSeed();
    }
  }
  return 0;
}

}  // namespace

Session::Session(std::shared_ptr<const Model> model, const SessionOptions& options, const nnacl::Kernels& kernels)
    : model_(std::move(model)),
      context_(*model_, options, kernels),
      executor_(context_, model_->graphs[0]),
      state_(executor_),
      tied_axes_(*model_, model_->graphs[0].inputs.size()) {
  for (size_t i = 0; i < model_->inputs.size(); ++i) {
    const Value& value = executor_.graph().values[executor_.graph().inputs[i]];
    inputs_.emplace_back(model_->inputs[i], context_.allocator, value.has_default ? &value.tensor : nullptr);
  }
  context_.random_seed_ = options.seed ? *options.seed : SeedFor(*model_);
  context_.Log(LINNET_LOG_INFO, "the session has ", context_.target.threads, " thread(s), the provider ",
               context_.provider->properties().name, " and the tier ", kernels.name);
}

Status Session::SetInput(size_t index, const linnet_tensor& tensor) {
  LINNET_TRY(CheckIndex("input", index, inputs_.size()));
  return inputs_[index].Set(tensor, outputs_.Owns(tensor.data));
}

Result<Buffer*> Session::MemoryForInput(size_t index) {
  LINNET_TRY(CheckIndex("input", index, inputs_.size()));
  return &inputs_[index].UnsetForConversion();
}

Status Session::UseDefault(size_t index) {
  LINNET_TRY(CheckIndex("input", index, inputs_.size()));
  return inputs_[index].UseDefault();
}

Status Session::SetOutput(size_t index, std::span<std::byte> memory, bool is_offer) {
  LINNET_TRY(CheckIndex("output", index, model_->outputs.size()));
  return outputs_.Lend(index, memory, is_offer);
}

Status Session::Run() {
  Status status = Compute();
  status.ok() ? outputs_.Deliver() : context_.Log(LINNET_LOG_ERROR, status.message());
  return status;
}

Status Session::Compute() {
  outputs_.Clear();
  if (context_.pool.Revive()) executor_.Trim();
  // An exception must leave no trace either.
  const auto undo = [random_state = context_.random_state_](Session* session) {
    session->outputs_.Clear();
    session->context_.random_state_ = random_state;
  };
  std::unique_ptr<Session, decltype(undo)> unfinished(this, undo);
  LINNET_TRY(RunInEitherPrecision());
  LINNET_TRY(outputs_.Collect());
  LINNET_TRY(state_.Commit());
  std::ignore = unfinished.release();
  return {};
}

// Nothing of a run is kept until it has succeeded, so one in which float16 overflows can simply start again.
Status Session::RunInEitherPrecision() {
  const uint64_t random_state = context_.random_state_;
  const auto run = [&](Status& result) { result = RunGraph(); };
  Status status = context_.Run(run);
  if (!kHasFloat16 || !context_.float16 || !context_.pool.has_overflowed) return status;
  context_.random_state_ = random_state;
  executor_.Trim();
  context_.float16.reset();
  context_.Log(LINNET_LOG_WARNING, "float16 has overflowed, so the session computes in float32 from now on");
  return context_.Run(run, true);
}

// Runs until each of the buffers that take turns has been used, and leaves the state as it was.
Status Session::WarmUp() {
  constexpr int kMaxBuffersInTurn = 3;
  std::vector<Slot> saved;
  for (size_t i = 0; i < model_->variables.size(); ++i) saved.emplace_back(context_.allocator).Store(state_.Stored(i));
  const uint64_t random_state = context_.random_state_;
  try {
    for (int run = 0; run < kMaxBuffersInTurn; ++run) {
      const Status status = Compute();
      // An output that is fed back is copied.
      for (Input& input : inputs_) {
        const auto is_alike = [&](const linnet_tensor& output) { return output.size == input.tensor()->size; };
        if (input.tensor() && std::ranges::any_of(outputs_.tensors(), is_alike)) input.ReserveCopies();
      }
      outputs_.Clear();
      context_.random_state_ = random_state;
      for (size_t i = 0; i < saved.size(); ++i) state_.Set(i, saved[i].tensor);
      LINNET_TRY(status);
    }
  } catch (...) {
    outputs_.Clear();
    context_.random_state_ = random_state;
    for (size_t i = 0; i < saved.size(); ++i) state_.Restore(i, saved[i]);
    throw;
  }
  return {};
}

Status Session::Prepare(bool lock) {
  context_.is_prepared = false;
  LINNET_TRY(WarmUp());
  LINNET_TRY(model_->file->Detach());
  ReadPages(model_->file->bytes());
  if (lock) LINNET_TRY(model_->file->Lock());
  LINNET_TRY(context_.allocator.MakeResident(lock));
  context_.is_prepared = true;
  return {};
}

void Session::Trim() {
  outputs_.Trim();
  context_.Trim();
  executor_.Trim();
  // Last, since it copies what it keeps.
  state_.Trim();
}

Result<linnet_tensor> Session::Output(size_t index) const {
  LINNET_TRY(CheckIndex("output", index, model_->outputs.size()));
  if (outputs_.tensors().size() != model_->outputs.size())
    return Error(Code::kInvalidArgument, "there are no outputs until a run succeeds");
  return outputs_.tensors()[index];
}

Status Session::ResetState() {
  LINNET_TRY(model_->file->CheckUnchanged());
  outputs_.Clear();
  state_.Reset();
  return {};
}

Status Session::Truncate(size_t length) {
  LINNET_TRY(state_.Truncate(length));
  outputs_.Clear();
  return {};
}

Status Session::SetState(size_t index, const linnet_tensor& tensor) {
  LINNET_TRY(CheckIndex("state", index, model_->variables.size()));
  LINNET_ASSIGN(const Tensor value, CheckedState("the state", tensor, model_->variables[index]));
  state_.Set(index, value);
  outputs_.Clear();
  return {};
}

Result<linnet_tensor> Session::GetState(size_t index) {
  LINNET_TRY(CheckIndex("state", index, model_->variables.size()));
  return context_.Export(state_.Get(index));
}

Status Session::RunGraph() {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    LINNET_ASSIGN(executor_.input(i), inputs_[i].Get(context_));
  }
  state_.Provide();
  LINNET_TRY(tied_axes_.Check(executor_));
  LINNET_TRY(outputs_.Provide());
  return executor_.Run();
}

}  // namespace linnet
