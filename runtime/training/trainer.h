// One user of a training file: its weights, gradients and optimiser, and the graphs that run on them.
#ifndef RUNTIME_TRAINING_TRAINER_H_
#define RUNTIME_TRAINING_TRAINER_H_

#include <memory>
#include <optional>
#include <string>

#include "runtime/training/batch.h"
#include "runtime/training/gradients.h"
#include "runtime/training/optimizer.h"

namespace linnet {

// linnet/trainer.h states the contracts.
class Trainer {
 public:
  // The model has passed CheckTraining.
  Trainer(std::shared_ptr<const Model> model, const SessionOptions& options, const nnacl::Kernels& kernels);

  Status Set(std::string_view name, double value);
  Result<double> Get(std::string_view name) const;
  Batch& batch() { return batch_; }

  Status Step(float& loss);
  Status Accumulate(float& loss);
  Status Update();

  Status Evaluate(float& loss);
  Status Predict();
  Result<linnet_tensor> Output() const;

  Result<linnet_tensor> GetWeight(size_t index) const;
  Result<linnet_tensor> GetGradient(size_t index);
  Status SetWeight(size_t index, const linnet_tensor& tensor);
  Status SetGradient(size_t index, const linnet_tensor& tensor);

  // In checkpoint.cc and export.cc.
  Status Save(const std::string& path);
  Status Load(const std::string& path);
  Status Export(const std::string& path);

  void Trim();

  uint64_t updates() const { return optimizer_.updates; }
  const Layout& layout() const { return layout_; }
  Context& context() { return context_; }
  const Context& context() const { return context_; }

 private:
  // Gives the graph the weights, and runs it on each part of so many inputs. `before` and `after` get the part's
  // number.
  Status RunParts(Executor& executor, size_t inputs, Callback<int64_t> before, Callback<int64_t, Status&> after);
  void ProvideWeights(Executor& executor);
  Status Differentiate(Gradients& mean);
  Status StepAlone(float& loss);
  Status StepWithOthers(float& loss);
  Status MoveAlong(Gradients& gradients);
  std::span<float> statistics() { return weights_.span().subspan(layout_.trained_size()); }
  Status Collect(Gradients& target);
  Status KeepOutput(const Executor& executor, int64_t part);
  Result<Tensor> Checked(const char* role, size_t index, size_t count, const linnet_tensor& tensor);
  Status Summarize(std::string_view tag, double value);

  std::shared_ptr<const Model> model_;
  Context context_;
  const Layout layout_{*model_};
  Floats weights_{context_.allocator, layout_.size()};
  // From before a step, for when it fails.
  Floats earlier_statistics_{context_.allocator, layout_.size() - layout_.trained_size()};
  Optimizer optimizer_{model_->training->optimizer(), context_.allocator, layout_.trained_size()};
  Batch batch_{context_};
  // Of all batches since the last update, of one batch, and of one part. Each is used only if the one before is taken.
  Gradients pending_{context_, layout_}, of_batch_{context_, layout_}, of_part_{context_, layout_};
  uint64_t pending_steps_ = 0;
  // The setting "epochs", which only the caller counts.
  uint32_t epochs_ = 0;
  // Since the last update, which other devices have yet to hear of.
  bool has_failed_ = false;
  Executor evaluation_{context_, model_->graphs[0]};
  Executor gradient_{context_, model_->graphs[model_->training->gradient_graph()]};
  Executor prediction_{context_, model_->graphs[model_->training->prediction_graph()]};
  // Two take turns, since an output may be the next input.
  Slot output_{context_.allocator}, earlier_output_{context_.allocator};
  bool has_output_ = false;
};

}  // namespace linnet

#endif  // RUNTIME_TRAINING_TRAINER_H_
