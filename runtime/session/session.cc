#include "runtime/session/session.h"

#include <set>
#include <unordered_map>

#include "nnacl/custom_register.h"
#include "nnacl/ops/custom.h"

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
  for (size_t i = 0; i < model_->outputs.size(); ++i) passed_through_.emplace_back(context_.allocator);
  // Axes that share an entry of the file's symbols share the address of its text.
  std::unordered_map<const char*, InputAxis> firsts;
  for (size_t i = 0; i < model_->graphs[0].inputs.size(); ++i) {
    for (int axis = 0; axis < Declared(i).rank; ++axis) {
      const char* symbol = Declared(i).symbols[axis];
      const auto [first, is_new] = firsts.try_emplace(symbol, InputAxis{i, axis});
      if (symbol && !is_new) tied_axes_.emplace_back(first->second, InputAxis{i, axis});
    }
  }
}

Status Session::SetInput(size_t index, const linnet_tensor& tensor) {
  LINNET_TRY(CheckIndex("input", index, inputs_.size()));
  const auto holds_it = [&](const linnet_tensor& output) {
    return reinterpret_cast<uintptr_t>(tensor.data) - reinterpret_cast<uintptr_t>(output.data) < output.size;
  };
  return inputs_[index].Set(tensor, std::ranges::any_of(outputs_, holds_it));
}

Status Session::Run() {
  outputs_.clear();
  context_.BeginRun();
  Status status;
  // XNNPACK drives the pool itself, and a nested call would deadlock.
  context_.pool.Run(context_.target.provider == Provider::kNative, [&] { status = RunGraph(); });
  if (status.ok()) status = CollectOutputs();
  if (status.ok()) status = state_.Commit();
  if (!status.ok()) outputs_.clear();
  return status;
}

Result<linnet_tensor> Session::Output(size_t index) const {
  LINNET_TRY(CheckIndex("output", index, model_->outputs.size()));
  if (outputs_.size() != model_->outputs.size())
    return Error(Code::kInvalidArgument, "there are no outputs until a run succeeds");
  return outputs_[index];
}

Status Session::SetState(size_t index, const linnet_tensor& tensor) {
  LINNET_TRY(CheckIndex("state", index, model_->variables.size()));
  LINNET_ASSIGN(const Tensor value, CheckedState(tensor, model_->variables[index]));
  state_.Set(index, value);
  outputs_.clear();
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
  return executor_.Run();
}

Status Session::CollectOutputs() {
  for (size_t i = 0; i < model_->outputs.size(); ++i) {
    const Tensor* output = &executor_.output(i);
    for (size_t j = 0; j < inputs_.size(); ++j) {
      if (output->data_ != executor_.input(j).data_) continue;
      passed_through_[i].Store(*output);
      output = &passed_through_[i].tensor;
      break;
    }
    LINNET_ASSIGN(const linnet_tensor exported, context_.Export(*output));
    outputs_.push_back(exported);
  }
  return {};
}

}  // namespace linnet
