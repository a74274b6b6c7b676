// Linnet's C++ API for training, header-only on top of trainer.h, which states the contracts.
#ifndef LINNET_TRAINER_HPP_
#define LINNET_TRAINER_HPP_

#include "linnet/linnet.hpp"
#include "linnet/trainer.h"

namespace linnet {
inline namespace api {

struct TrainerOptions {
  SessionOptions session = {};
  linnet_collective collective = nullptr;
  void* collective_data = nullptr;
  linnet_observer summarizer = nullptr;
  void* summarizer_data = nullptr;
};

// Belongs to one thread at a time.
class Trainer {
 public:
  static Expected<Trainer> Create(const Model& model, const TrainerOptions& options = {}) {
    linnet_trainer* handle = nullptr;
    const linnet_status status = options.session.With([&](linnet_options* settings) {
      linnet_options_set_collective(settings, options.collective, options.collective_data);
      linnet_options_set_summarizer(settings, options.summarizer, options.summarizer_data);
      return linnet_trainer_create(model.get(), settings, &handle);
    });
    return {status, Trainer(model, handle)};
  }

  Trainer() = default;

  const Model& model() const { return model_; }

  Outcome Set(const std::string& setting, double value) { return linnet_trainer_set(get(), setting.c_str(), value); }
  Expected<double> Get(const std::string& setting) const { return Fetch<double>(linnet_trainer_get, setting.c_str()); }

  // Each step reads the tensor's data in place.
  Outcome SetInput(size_t index, const TensorView& tensor) { return linnet_trainer_set_input(get(), index, &tensor); }
  Outcome SetInput(const std::string& name, const TensorView& tensor) {
    const Expected<size_t> index = model_.FindInput(name);
    return index ? SetInput(*index, tensor) : Outcome(index.status());
  }

  // These three give the loss.
  Expected<float> Step() { return Fetch<float>(linnet_trainer_step); }
  Expected<float> Accumulate() { return Fetch<float>(linnet_trainer_accumulate); }
  Expected<float> Evaluate() { return Fetch<float>(linnet_trainer_evaluate); }
  Outcome Update() { return linnet_trainer_update(get()); }
  Outcome Predict() { return linnet_trainer_predict(get()); }
  Expected<TensorView> Output() const { return Fetch<TensorView>(linnet_trainer_output); }

  uint64_t update_count() const { return linnet_trainer_update_count(get()); }
  size_t gradient_count() const { return linnet_trainer_gradient_count(get()); }

  // By the indices of the model's state.
  Expected<TensorView> GetWeight(size_t index) const { return Fetch<TensorView>(linnet_trainer_get_weight, index); }
  Expected<TensorView> GetGradient(size_t index) { return Fetch<TensorView>(linnet_trainer_get_gradient, index); }
  Outcome SetWeight(size_t index, const TensorView& tensor) { return linnet_trainer_set_weight(get(), index, &tensor); }
  Outcome SetGradient(size_t index, const TensorView& tensor) {
    return linnet_trainer_set_gradient(get(), index, &tensor);
  }

  Outcome Save(const std::string& path) { return linnet_trainer_save(get(), path.c_str()); }
  Outcome Load(const std::string& path) { return linnet_trainer_load(get(), path.c_str()); }
  Outcome Export(const std::string& path) { return linnet_trainer_export(get(), path.c_str()); }

  // From any thread.
  Outcome Cancel() { return linnet_trainer_cancel(get()); }
  Outcome Trim() { return linnet_trainer_trim(get()); }
  size_t memory() const { return linnet_trainer_memory(get()); }
  size_t profile_count() const { return linnet_trainer_profile_count(get()); }
  const linnet_profile_entry& profile(size_t index) const { return *linnet_trainer_profile(get(), index); }

  linnet_trainer* get() const { return handle_.get(); }

 private:
  struct Free {
    void operator()(linnet_trainer* trainer) const { linnet_trainer_free(trainer); }
  };

  Trainer(Model model, linnet_trainer* handle) : model_(std::move(model)), handle_(handle) {}

  template <typename T, typename Function, typename... Arguments>
  Expected<T> Fetch(Function function, Arguments... arguments) const {
    T value{};
    Outcome outcome = function(get(), arguments..., &value);
    return {std::move(outcome), value};
  }

  Model model_;
  std::unique_ptr<linnet_trainer, Free> handle_;
};

}  // namespace api
}  // namespace linnet

#endif  // LINNET_TRAINER_HPP_
