#include "runtime/session/session.h"

#include <tuple>

#include "runtime/session/camera.h"

namespace linnet {

Session::Session(std::shared_ptr<const Model> model, const SessionOptions& options, const nnacl::Kernels& kernels)
    : model_(std::move(model)),
      context_(*model_, options, kernels),
      executor_(context_, model_->graphs[0]),
      state_(executor_),
      tied_axes_(*model_, model_->graphs[0].inputs.size()) {
  for (const linnet_value_info& declared : model_->inputs) inputs_.emplace_back(declared, context_.allocator);
  context_.Log(LINNET_LOG_INFO, "the session has ", context_.target.threads, " thread(s), the provider ",
               NameOf(context_.target.provider), " and the tier ", kernels.name);
}

Status Session::SetInput(size_t index, const linnet_tensor& tensor) {
  LINNET_TRY(CheckIndex("input", index, inputs_.size()));
  return inputs_[index].Set(tensor, outputs_.Owns(tensor.data));
}

Status Session::SetInput(size_t index, const linnet_frame& frame, const linnet_frame_options& options,
                         linnet_transform& to_frame) {
  LINNET_TRY(CheckIndex("input", index, inputs_.size()));
  LINNET_ASSIGN(const Picture picture, ConvertFrame(frame, options, model_->inputs[index], inputs_[index].Picture()));
  to_frame = picture.to_frame;
  return inputs_[index].Set(picture.tensor, false);
}

Status Session::SetOutput(size_t index, std::span<std::byte> memory) {
  LINNET_TRY(CheckIndex("output", index, model_->outputs.size()));
  return outputs_.Lend(index, memory);
}

Status Session::Run() {
  Status status = Compute();
  status.ok() ? outputs_.Deliver() : context_.Log(LINNET_LOG_ERROR, status.message());
  return status;
}

Status Session::Compute() {
  outputs_.Clear();
  if (context_.pool.Revive()) executor_.Trim();
  LINNET_TRY(context_.Run([&](Status& result) { result = RunGraph(); }));
  // An exception must leave no outputs either.
  const auto clear = [](Outputs* outputs) { outputs->Clear(); };
  std::unique_ptr<Outputs, decltype(clear)> unfinished(&outputs_);
  LINNET_TRY(outputs_.Collect());
  LINNET_TRY(state_.Commit());
  std::ignore = unfinished.release();
  return {};
}

// Runs until each of the buffers that take turns has been used, and leaves the state as it was.
Status Session::Rehearse() {
  constexpr int kMostBuffersInTurn = 3;
  std::vector<Slot> saved;
  for (size_t i = 0; i < model_->variables.size(); ++i) saved.emplace_back(context_.allocator).Store(state_.Get(i));
  const uint64_t random_state = context_.random_state_;
  try {
    for (int run = 0; run < kMostBuffersInTurn; ++run) {
      const Status status = Compute();
      // An output that is fed back is copied.
      for (Input& input : inputs_) {
        const auto is_alike = [&](const linnet_tensor& output) { return output.size == input.tensor()->size; };
        if (std::ranges::any_of(outputs_.tensors(), is_alike)) input.ReserveCopies();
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
  LINNET_TRY(Rehearse());
  ReadPages(model_->file.bytes);
  if (lock) LINNET_TRY(LockMemory(model_->file.bytes));
  LINNET_TRY(context_.allocator.MakeResident(lock));
  context_.is_prepared = true;
  return {};
}

void Session::Trim() {
  outputs_.Trim();
  state_.Trim();
  context_.Trim();
  executor_.Trim();
}

Result<linnet_tensor> Session::Output(size_t index) const {
  LINNET_TRY(CheckIndex("output", index, model_->outputs.size()));
  if (outputs_.tensors().size() != model_->outputs.size())
    return Error(Code::kInvalidArgument, "there are no outputs until a run succeeds");
  return outputs_.tensors()[index];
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
