// The C API of trainers.
#include "linnet/trainer.h"
#include "runtime/api/boundary.h"
#include "runtime/training/check.h"
#include "runtime/training/trainer.h"

struct linnet_trainer : linnet::Trainer, linnet::OneAtATime {
  using Trainer::Trainer;
};

using linnet::Deliver;
using linnet::Guard;
using linnet::Status;

namespace {

linnet_status WithLoss(const char* function, linnet_trainer* trainer, Status (linnet::Trainer::*run)(float&),
                       float* loss) {
  float unwanted = 0;
  return Guard(function, trainer, {}, [&] { return (trainer->*run)(loss ? *loss : unwanted); });
}

}  // namespace

linnet_status linnet_options_set_collective(linnet_options* options, linnet_collective collective, void* user_data) {
  return Guard(__func__, {options}, [&] {
    options->collective = collective;
    options->collective_data = user_data;
  });
}

linnet_status linnet_options_set_summarizer(linnet_options* options, linnet_observer summarizer, void* user_data) {
  return Guard(__func__, {options}, [&] {
    options->summarizer = summarizer;
    options->summarizer_data = user_data;
  });
}

linnet_status linnet_trainer_create(const linnet_model* model, const linnet_options* options,
                                    linnet_trainer** trainer) {
  if (trainer) *trainer = nullptr;
  return Guard(__func__, {model, trainer}, [&]() -> Status {
    const linnet_options& settings = options ? *options : linnet_options();
    LINNET_TRY(linnet::CheckTraining(*model->model));
    LINNET_TRY(linnet::CheckRunnable(*model->model, settings));
    LINNET_ASSIGN(const nnacl::Kernels* kernels, linnet::ChooseTier());
    *trainer = new linnet_trainer(model->model, settings, *kernels);
    return {};
  });
}

void linnet_trainer_free(linnet_trainer* trainer) { delete trainer; }

linnet_status linnet_trainer_set(linnet_trainer* trainer, const char* setting, double value) {
  return Guard(__func__, trainer, {setting}, [&] { return trainer->Set(setting, value); });
}

linnet_status linnet_trainer_get(const linnet_trainer* trainer, const char* setting, double* value) {
  return Guard(__func__, trainer, {setting, value}, [&] { return Deliver(trainer->Get(setting), value); });
}

linnet_status linnet_trainer_set_input(linnet_trainer* trainer, size_t index, const linnet_tensor* tensor) {
  return Guard(__func__, trainer, {tensor}, [&] { return trainer->batch().Set(index, *tensor); });
}

linnet_status linnet_trainer_step(linnet_trainer* trainer, float* loss) {
  return WithLoss(__func__, trainer, &linnet::Trainer::Step, loss);
}

linnet_status linnet_trainer_accumulate(linnet_trainer* trainer, float* loss) {
  return WithLoss(__func__, trainer, &linnet::Trainer::Accumulate, loss);
}

linnet_status linnet_trainer_update(linnet_trainer* trainer) {
  return Guard(__func__, trainer, {}, [&] { return trainer->Update(); });
}

linnet_status linnet_trainer_evaluate(linnet_trainer* trainer, float* loss) {
  return WithLoss(__func__, trainer, &linnet::Trainer::Evaluate, loss);
}

linnet_status linnet_trainer_predict(linnet_trainer* trainer) {
  return Guard(__func__, trainer, {}, [&] { return trainer->Predict(); });
}

linnet_status linnet_trainer_output(const linnet_trainer* trainer, linnet_tensor* tensor) {
  return Guard(__func__, trainer, {tensor}, [&] { return Deliver(trainer->Output(), tensor); });
}

uint64_t linnet_trainer_update_count(const linnet_trainer* trainer) { return trainer ? trainer->updates() : 0; }

size_t linnet_trainer_gradient_count(const linnet_trainer* trainer) {
  return trainer ? trainer->layout().trained_tensors() : 0;
}

linnet_status linnet_trainer_get_weight(const linnet_trainer* trainer, size_t index, linnet_tensor* tensor) {
  return Guard(__func__, trainer, {tensor}, [&] { return Deliver(trainer->GetWeight(index), tensor); });
}

linnet_status linnet_trainer_set_weight(linnet_trainer* trainer, size_t index, const linnet_tensor* tensor) {
  return Guard(__func__, trainer, {tensor}, [&] { return trainer->SetWeight(index, *tensor); });
}

linnet_status linnet_trainer_get_gradient(linnet_trainer* trainer, size_t index, linnet_tensor* tensor) {
  return Guard(__func__, trainer, {tensor}, [&] { return Deliver(trainer->GetGradient(index), tensor); });
}

linnet_status linnet_trainer_set_gradient(linnet_trainer* trainer, size_t index, const linnet_tensor* tensor) {
  return Guard(__func__, trainer, {tensor}, [&] { return trainer->SetGradient(index, *tensor); });
}

linnet_status linnet_trainer_save(linnet_trainer* trainer, const char* path) {
  return Guard(__func__, trainer, {path}, [&] { return trainer->Save(path); });
}

linnet_status linnet_trainer_load(linnet_trainer* trainer, const char* path) {
  return Guard(__func__, trainer, {path}, [&] { return trainer->Load(path); });
}

linnet_status linnet_trainer_export(linnet_trainer* trainer, const char* path) {
  return Guard(__func__, trainer, {path}, [&] { return trainer->Export(path); });
}

linnet_status linnet_trainer_cancel(linnet_trainer* trainer) {
  return Guard(__func__, {trainer}, [&] { trainer->context().cancellation.Cancel(); });
}

linnet_status linnet_trainer_trim(linnet_trainer* trainer) {
  return Guard(__func__, trainer, {}, [&] { trainer->Trim(); });
}

size_t linnet_trainer_memory(const linnet_trainer* trainer) {
  return trainer ? trainer->context().allocator.bytes() : 0;
}

size_t linnet_trainer_profile_count(const linnet_trainer* trainer) {
  return trainer ? trainer->context().profile.size() : 0;
}

const linnet_profile_entry* linnet_trainer_profile(const linnet_trainer* trainer, size_t index) {
  return trainer ? linnet::ElementOrNull(trainer->context().profile, index) : nullptr;
}
