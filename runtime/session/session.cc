#include "runtime/session/session.h"

#include <set>
#include <unordered_map>

#include "nnacl/custom_register.h"
#include "nnacl/ops/custom.h"
#include "runtime/session/camera.h"

namespace linnet {
namespace {

Status CheckIndex(const char* role, size_t index, size_t count) {
  if (index < count) return {};
  return Error(Code::kInvalidArgument, "there is no ", role, " ", index, "; the model has ", count);
}

}  // namespace

Status CheckCustomOperators(const Model& model) {
  std::set<std::string_view> missing;
  for (const Graph& graph : model.graphs) {
    for (const Node& node : graph.nodes) {
      if (node.op->type != PrimType_Custom) continue;
      if (const std::string_view name = node.Get(nnacl::kCustomName); !NnaclFindCustom(name.data(), name.size()))
        missing.insert(name);
    }
  }
  std::string names;
  for (const std::string_view name : missing) names += StrCat(names.empty() ? "" : ", ", Quoted(name));
  if (names.empty()) return {};
  return Error(Code::kUnsupported, "the model needs custom operators that are not registered: ", names,
               "; register them, or load their plug-in, before making a session");
}

Session::Session(std::shared_ptr<const Model> model, const SessionOptions& options, const nnacl::Kernels& kernels)
    : model_(std::move(model)),
      context_(*model_, options, kernels),
      executor_(context_, model_->graphs[0]),
      state_(executor_) {
  for (const linnet_value_info& declared : model_->inputs) inputs_.emplace_back(declared, context_.allocator);
  // Axes that share an entry of the file's symbols share the address of its text.
  std::unordered_map<const char*, InputAxis> firsts;
  for (size_t i = 0; i < model_->graphs[0].inputs.size(); ++i) {
    for (int axis = 0; axis < Declared(i).rank; ++axis) {
      const char* symbol = Declared(i).symbols[axis];
      const auto [first, is_new] = firsts.try_emplace(symbol, InputAxis{i, axis});
      if (symbol && !is_new) tied_axes_.emplace_back(first->second, InputAxis{i, axis});
    }
  }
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
  context_.BeginRun();
  Status status;
  // XNNPACK drives the pool itself, and a nested call would deadlock.
  context_.pool.Run(context_.target.provider == Provider::kNative, [&] { status = RunGraph(); });
  if (status.ok()) status = outputs_.Collect();
  if (status.ok()) status = state_.Commit();
  if (!status.ok()) outputs_.Clear();
  return status;
}

// Runs until each of the buffers that take turns has been used, and leaves the state as it was.
Status Session::Rehearse() {
  constexpr int kMostBuffersInTurn = 3;
  std::vector<Slot> saved;
  for (size_t i = 0; i < model_->variables.size(); ++i) saved.emplace_back(context_.allocator).Store(state_.Get(i));
  for (int run = 0; run < kMostBuffersInTurn; ++run) {
    const uint64_t random_state = context_.random_state_;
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
  LINNET_ASSIGN(const Tensor value, CheckedState(tensor, model_->variables[index]));
  state_.Set(index, value);
  outputs_.Clear();
  return {};
}

Result<linnet_tensor> Session::GetState(size_t index) {
  LINNET_TRY(CheckIndex("state", index, model_->variables.size()));
  return context_.Export(state_.Get(index));
}

const linnet_value_info& Session::Declared(size_t input) const {
  return input < inputs_.size() ? model_->inputs[input] : model_->variables[input - inputs_.size()];
}

Status Session::RunGraph() {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    LINNET_ASSIGN(executor_.input(i), inputs_[i].Get(context_));
  }
  state_.Provide();
  for (const auto& [a, b] : tied_axes_) {
    const int64_t first = executor_.input(a.input).dim(a.axis), second = executor_.input(b.input).dim(b.axis);
    if (first == second) continue;
    return Error(Code::kInvalidInput, "the size ", Quoted(Declared(a.input).symbols[a.axis]), " is ", first,
                 " in input ", Quoted(Declared(a.input).name), ", but ", second, " in input ",
                 Quoted(Declared(b.input).name));
  }
  LINNET_TRY(outputs_.Provide());
  return executor_.Run();
}

}  // namespace linnet
