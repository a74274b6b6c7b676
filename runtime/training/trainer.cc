#include "runtime/training/trainer.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace linnet {
namespace {

Status Damaged() {
  return Error(Code::kInvalidModel,
               "the training file is damaged: a graph gives other results than it should; convert it again");
}

bool IsPlainFloats(const Tensor& tensor) {
  return tensor.dtype() == DataType_Float32 && tensor.format_ == Format_Plain;
}

Result<float> LossIn(const Tensor& tensor) {
  if (!IsPlainFloats(tensor) || tensor.count() != 1) return Damaged();
  return *tensor.data<float>();
}

// So that the caller can undo what `body` began.
template <typename Body>
Status WithoutThrowing(const Body& body) {
  try {
    return body();
  } catch (const OverMemoryLimit& refusal) {
    return refusal.Describe();
  } catch (const std::bad_alloc&) {
    // Short enough to need no memory.
    return {Code::kOutOfMemory, "out of memory"};
  }
}

// The two may be the same.
void Overwrite(const Tensor& target, const Tensor& source) {
  if (target.data_ != source.data_ && source.count() > 0)
    std::memmove(target.data_, source.data_, nnacl::ByteSize(source));
}

}  // namespace

Trainer::Trainer(std::shared_ptr<const Model> model, const SessionOptions& options, const nnacl::Kernels& kernels)
    : model_(std::move(model)), context_(*model_, options, kernels) {
  for (size_t i = 0; i < layout_.tensors(); ++i) {
    const Tensor& first = layout_.First(i);
    Overwrite(layout_.TensorIn(weights_.Get(), i), first);
    model_->file->Evict({first.data<std::byte>(), nnacl::ByteSize(first)});
  }
}

Status Trainer::Set(std::string_view name, double value) {
  if (name == "epochs") {
    if (!(value >= 0 && value <= INT32_MAX) || value != std::floor(value))
      return Error(Code::kInvalidArgument, "epochs must be a whole number from 0 to ", INT32_MAX);
    epochs_ = static_cast<uint32_t>(value);
    return {};
  }
  LINNET_ASSIGN(const Setting setting, optimizer_.Find(name));
  LINNET_TRY(Optimizer::Check(setting, value));
  optimizer_.settings[setting] = value;
  if (setting == kSeed) context_.random_state_ = static_cast<uint64_t>(value);
  return {};
}

Result<double> Trainer::Get(std::string_view name) const {
  if (name == "epochs") return static_cast<double>(epochs_);
  LINNET_ASSIGN(const Setting setting, optimizer_.Find(name));
  return optimizer_.settings[setting];
}

void Trainer::ProvideWeights(Executor& executor) {
  if (context_.pool.Revive()) Trim();
  const size_t first = executor.graph().inputs.size() - layout_.tensors();
  for (size_t i = 0; i < layout_.tensors(); ++i) executor.input(first + i) = layout_.TensorIn(weights_.span(), i);
}

Status Trainer::RunParts(Executor& executor, size_t inputs, Callback<int64_t> before,
                         Callback<int64_t, Status&> after) {
  LINNET_ASSIGN(const int64_t parts, batch_.CountParts(inputs));
  ProvideWeights(executor);
  for (int64_t part = 0; part < parts; ++part) {
    before(part);
    Status status = context_.Run(
        [&](Status& result) {
          result = batch_.Provide(executor, inputs, part);
          if (result.ok()) result = executor.Run();
        },
        /*is_resumed=*/part > 0);
    if (status.ok()) after(part, status);
    LINNET_TRY(status);
  }
  return {};
}

Status Trainer::Collect(Gradients& target) {
  const int64_t labels = gradient_.input(model_->inputs.size() - 1).count();
  if (labels == 0) return Error(Code::kInvalidInput, "the batch is empty");
  LINNET_ASSIGN(target.loss(), LossIn(gradient_.output(0)));
  for (size_t i = 0; i < layout_.tensors(); ++i) {
    const Tensor &found = gradient_.output(1 + i), place = layout_.TensorIn(target.numbers(), i);
    if (!IsPlainFloats(found) || !nnacl::SameShape(found, place)) return Damaged();
    Overwrite(place, found);
  }
  return target.Accept(static_cast<double>(labels));
}

Status Trainer::Differentiate(Gradients& mean) {
  const auto target = [&](int64_t part) -> Gradients& { return part == 0 ? mean : of_part_; };
  // The plan writes each gradient straight into its place.
  const auto lend = [&](int64_t part) {
    for (size_t i = 0; i < layout_.tensors(); ++i) {
      const Tensor place = layout_.TensorIn(target(part).numbers(), i);
      gradient_.SlotOf(gradient_.graph().outputs[1 + i])->lent = {static_cast<std::byte*>(place.data_),
                                                                  nnacl::ByteSize(place)};
    }
  };
  return RunParts(gradient_, model_->inputs.size(), lend, [&](int64_t part, Status& status) {
    status = Collect(target(part));
    if (status.ok() && part > 0) mean.Merge(mean, of_part_);
  });
}

Status Trainer::Accumulate(float& loss) {
  Gradients& mean = pending_.labels() == 0 ? pending_ : of_batch_;
  const uint64_t random_state = context_.random_state_;
  // Other devices wait for this one's share of the update, whatever happens here.
  const bool had_failed = has_failed_, is_joined = context_.all_reduce_ != nullptr;
  has_failed_ = is_joined;
  pending_steps_ += is_joined ? 1 : 0;
  if (Status status = WithoutThrowing([&] { return Differentiate(mean); }); !status.ok()) {
    mean.Clear();
    context_.random_state_ = random_state;
    return status;
  }
  has_failed_ = had_failed;
  pending_steps_ += is_joined ? 0 : 1;
  loss = mean.loss();
  std::ranges::copy(mean.statistics(), statistics().begin());
  if (&mean != &pending_) pending_.Merge(pending_, mean);
  return {};
}

Status Trainer::Step(float& loss) {
  // A step that lacks the memory for its update must not count.
  optimizer_.Moments();
  if (static_cast<double>(pending_steps_) + 1 < optimizer_.settings[kAccumulation]) return Accumulate(loss);
  const std::span earlier_statistics = earlier_statistics_.Get();
  std::ranges::copy(statistics(), earlier_statistics.begin());
  const uint64_t random_state = context_.random_state_;
  Status status = context_.all_reduce_ ? StepWithOthers(loss) : StepAlone(loss);
  if (status.ok()) return status;
  std::ranges::copy(earlier_statistics, statistics().begin());
  context_.random_state_ = random_state;
  return status;
}

// The gradients of earlier steps stay as they are until the weights have moved.
Status Trainer::StepAlone(float& loss) {
  Gradients& mean = pending_.labels() == 0 ? pending_ : of_batch_;
  Status status = WithoutThrowing([&]() -> Status {
    LINNET_TRY(Differentiate(mean));
    loss = mean.loss();
    std::ranges::copy(mean.statistics(), statistics().begin());
    if (&mean != &pending_) mean.Merge(pending_, mean);
    return MoveAlong(mean);
  });
  mean.Clear();
  if (!status.ok()) return status;
  if (&mean != &pending_) std::ranges::copy(mean.numbers(), pending_.numbers().begin());
  pending_.Restore(0);
  pending_steps_ = 0;
  return status;
}

// The other devices wait for this one's share of the update, even if it has failed.
Status Trainer::StepWithOthers(float& loss) {
  const Status accumulated = Accumulate(loss), updated = Update();
  return accumulated.ok() ? updated : accumulated;
}

Status Trainer::Update() {
  // Whatever needs memory comes first.
  optimizer_.Moments();
  if (context_.pool.Revive()) Trim();
  context_.cancellation.Begin();
  if (context_.all_reduce_) {
    pending_steps_ = 0;
    std::ranges::copy(statistics(), pending_.statistics().begin());
    LINNET_TRY(pending_.ShareWithOthers(std::exchange(has_failed_, false)));
  }
  if (pending_.labels() == 0) return {};
  // A mean over all devices cannot be shared a second time.
  if (context_.all_reduce_) pending_.Clear();
  LINNET_TRY(MoveAlong(pending_));
  pending_.Clear();
  pending_steps_ = 0;
  if (context_.all_reduce_) std::ranges::copy(pending_.statistics(), statistics().begin());
  return {};
}

// The summarizer hears first, so that it can still cancel.
Status Trainer::MoveAlong(Gradients& gradients) {
  LINNET_ASSIGN(const nnacl::Update update, optimizer_.Plan(weights_.span(), gradients.numbers(), gradients.Norm()));
  LINNET_TRY(Summarize("loss", gradients.loss()));
  LINNET_TRY(Summarize("learning_rate", optimizer_.settings[kLearningRate]));
  LINNET_TRY(Summarize("gradient_norm", gradients.Norm()));
  optimizer_.Move(context_, update);
  epochs_ = 0;
  return {};
}

Status Trainer::Summarize(std::string_view tag, double value) {
  const auto number = static_cast<float>(value);
  const Tensor scalar = nnacl::MakeTensor(DataType_Float32, {}, &number);
  if (!context_.summarize_) return {};
  if (context_.summarize_(&context_, {tag.data(), tag.size()}, &scalar) != NNACL_OK)
    return Error(Code::kInternal, "the application's summarizer failed, so the weights stay as they were");
  return context_.cancellation.is_stopped() ? context_.cancellation.Failure() : Status();
}

Status Trainer::KeepOutput(const Executor& executor, int64_t part) {
  const Tensor& found = executor.output(0);
  if (found.dtype() == DataType_Handle || found.dtype() == DataType_String || found.format_ != Format_Plain)
    return Damaged();
  if (part == 0) {
    std::swap(output_, earlier_output_);
    output_.Store(found);
    return {};
  }
  nnacl::Shape shape = nnacl::ShapeOf(output_.tensor);
  if (shape.empty()) shape.push_back(1);
  shape[0] += shape[0] / part;
  const size_t size = nnacl::ByteSize(found), used = nnacl::ByteSize(output_.tensor);
  if (used != size * part || !nnacl::IsValidShape(shape))
    return Error(Code::kInvalidInput, "the parts of the batch give outputs of different shapes");
  output_.tensor = nnacl::MakeTensor(found.dtype(), shape, output_.storage.Extend(used, used + size));
  std::copy_n(found.data<std::byte>(), size, output_.storage.data() + used);
  return {};
}

Status Trainer::Evaluate(float& loss) {
  has_output_ = false;
  double mean = 0;
  LINNET_TRY(RunParts(
      evaluation_, model_->inputs.size(), [](int64_t) {},
      [&](int64_t part, Status& status) {
        Result<float> found = LossIn(evaluation_.output(1));
        status = found.ok() ? KeepOutput(evaluation_, part) : found.status();
        if (status.ok()) mean = (mean * static_cast<double>(part) + *found) / static_cast<double>(part + 1);
      }));
  loss = static_cast<float>(mean);
  has_output_ = true;
  return {};
}

Status Trainer::Predict() {
  has_output_ = false;
  LINNET_TRY(RunParts(
      prediction_, model_->inputs.size() - 1, [](int64_t) {},
      [&](int64_t part, Status& status) { status = KeepOutput(prediction_, part); }));
  has_output_ = true;
  return {};
}

Result<linnet_tensor> Trainer::Output() const {
  if (!has_output_)
    return Error(Code::kInvalidArgument, "there is no output until an evaluation or a prediction succeeds");
  return Shown(output_.tensor);
}

Result<linnet_tensor> Trainer::GetWeight(size_t index) const {
  LINNET_TRY(CheckIndex("weight", index, layout_.tensors()));
  return Shown(layout_.TensorIn(weights_.span(), index));
}

Result<linnet_tensor> Trainer::GetGradient(size_t index) {
  LINNET_TRY(CheckIndex("gradient", index, layout_.trained_tensors()));
  return Shown(layout_.TensorIn(pending_.numbers(), index));
}

Result<Tensor> Trainer::Checked(const char* role, size_t index, size_t count, const linnet_tensor& tensor) {
  LINNET_TRY(CheckIndex(role, index, count));
  linnet_value_info declared = model_->variables[index];
  declared.rank = layout_.First(index).rank();
  std::ranges::copy(nnacl::ShapeOf(layout_.First(index)), declared.shape);
  LINNET_ASSIGN(const Tensor value, CheckedState(role, tensor, declared));
  if (!std::all_of(value.data<float>(), value.data<float>() + value.count(),
                   [](float number) { return std::isfinite(number); }))
    return Error(Code::kNotFinite, role, " ", Quoted(declared.name), " is not finite");
  return value;
}

Status Trainer::SetWeight(size_t index, const linnet_tensor& tensor) {
  LINNET_ASSIGN(const Tensor value, Checked("weight", index, layout_.tensors(), tensor));
  Overwrite(layout_.TensorIn(weights_.span(), index), value);
  return {};
}

Status Trainer::SetGradient(size_t index, const linnet_tensor& tensor) {
  LINNET_ASSIGN(const Tensor value, Checked("gradient", index, layout_.trained_tensors(), tensor));
  // It may be a stale gradient, which is about to be cleared.
  Slot copy(context_.allocator);
  copy.Store(value);
  pending_.Touch();
  Overwrite(layout_.TensorIn(pending_.numbers(), index), copy.tensor);
  return {};
}

void Trainer::Trim() {
  context_.Trim();
  for (Executor* executor : {&evaluation_, &gradient_, &prediction_}) executor->Trim();
  of_batch_.Release();
  of_part_.Release();
}

}  // namespace linnet
