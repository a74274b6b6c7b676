/* Linnet's C API for training: adapt a model on the device, and export it for inference.
 *
 * It takes a training file, which `linnet convert --trainable` makes. That is a linnet_model like any other. Its last
 * input is "labels", its outputs are the source model's first and the loss, and its state is the weights that change.
 *
 * Errors and threads are as in linnet.h, with a trainer in the place of a session. Results do not depend on the number
 * of threads. A build without LINNET_TRAINING lacks these functions. */
#ifndef LINNET_TRAINER_H_
#define LINNET_TRAINER_H_

#include "linnet/linnet.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Joins this device to others. AllReduce nodes call it, and a trainer does once for each update. */
LINNET_API linnet_status linnet_options_set_collective(linnet_options* options, linnet_collective collective,
                                                       void* user_data);

/* Gets the tag and the tensor of each summary node. Just before each update it also gets the scalars "loss",
 * "learning_rate" and "gradient_norm", and may still cancel it. */
LINNET_API linnet_status linnet_options_set_summarizer(linnet_options* options, linnet_observer summarizer,
                                                       void* user_data);

typedef struct linnet_trainer linnet_trainer;

/* `options` may be null, and is not kept. The trainer keeps its model alive, and copies the weights that it trains. */
LINNET_API linnet_status linnet_trainer_create(const linnet_model* model, const linnet_options* options,
                                               linnet_trainer** trainer);
LINNET_API void linnet_trainer_free(linnet_trainer* trainer);

/* The settings may change at any time. They and their defaults are PyTorch's:
 *
 *   learning_rate      0.001, and for rmsprop 0.01
 *   momentum           0.9, which is also Adam's beta1; 0 for rmsprop; sgd has none
 *   beta2              0.999 for adam and adamw; 0.99 for rmsprop, where it is alpha
 *   epsilon            1e-8, for those three
 *   weight_decay       0, and for adamw 0.01
 *   max_gradient_norm  0. Above that, a longer gradient is shortened to this L2 norm
 *   accumulation       1: the steps that make one update
 *   seed               0. Setting it starts the random numbers of dropout anew
 *   epochs             0: the whole epochs behind the weights, for a checkpoint to keep. An update resets it */
LINNET_API linnet_status linnet_trainer_set(linnet_trainer* trainer, const char* setting, double value);
LINNET_API linnet_status linnet_trainer_get(const linnet_trainer* trainer, const char* setting, double* value);

/* As linnet_session_set_input. If the model's first axis is fixed, it also takes any multiple of that. */
LINNET_API linnet_status linnet_trainer_set_input(linnet_trainer* trainer, size_t index, const linnet_tensor* tensor);

/* Accumulates, and then updates if enough steps have come together. A failure leaves the trainer as it was.
 * `loss` may be null here and below. */
LINNET_API linnet_status linnet_trainer_step(linnet_trainer* trainer, float* loss);

/* Finds the loss of the inputs and its gradients. The trainer holds the mean over all labels since the last update. A
 * failure, such as LINNET_NOT_FINITE, leaves that mean and the weights as they were. */
LINNET_API linnet_status linnet_trainer_accumulate(linnet_trainer* trainer, float* loss);

/* Moves the weights along those gradients; without any it does nothing. With a collective it first takes the mean over
 * all devices, and if one of them has had a failure since the last update, none of them moves. */
LINNET_API linnet_status linnet_trainer_update(linnet_trainer* trainer);

/* These two run the model as the exported file would, and change nothing. The second needs no labels. */
LINNET_API linnet_status linnet_trainer_evaluate(linnet_trainer* trainer, float* loss);
LINNET_API linnet_status linnet_trainer_predict(linnet_trainer* trainer);
/* The model's first output in the latest of them. It is valid until the next begins. */
LINNET_API linnet_status linnet_trainer_output(const linnet_trainer* trainer, linnet_tensor* tensor);

/* The updates so far. */
LINNET_API uint64_t linnet_trainer_update_count(const linnet_trainer* trainer);

/* Weights have the indices and names of the model's state, and ONNX's layout, in float32. So many of the first have
 * gradients. The others are the running statistics of batch norms. */
LINNET_API size_t linnet_trainer_gradient_count(const linnet_trainer* trainer);

/* What the two getters show is valid until the next call that changes the trainer. The setters copy, and refuse numbers
 * that are not finite. Gradients can still be read after their update, and the first that is set then clears the
 * others. */
LINNET_API linnet_status linnet_trainer_get_weight(const linnet_trainer* trainer, size_t index, linnet_tensor* tensor);
LINNET_API linnet_status linnet_trainer_set_weight(linnet_trainer* trainer, size_t index, const linnet_tensor* tensor);
LINNET_API linnet_status linnet_trainer_get_gradient(linnet_trainer* trainer, size_t index, linnet_tensor* tensor);
LINNET_API linnet_status linnet_trainer_set_gradient(linnet_trainer* trainer, size_t index,
                                                     const linnet_tensor* tensor);

/* A checkpoint holds all that a run needs to go on bit for bit, the settings too. It is written whole or not at all.
 * One that is damaged or of another model is refused, and the trainer stays as it was. */
LINNET_API linnet_status linnet_trainer_save(linnet_trainer* trainer, const char* path);
LINNET_API linnet_status linnet_trainer_load(linnet_trainer* trainer, const char* path);

/* Writes the file that the converter would make of the source model with the present weights. */
LINNET_API linnet_status linnet_trainer_export(linnet_trainer* trainer, const char* path);

/* These do what their namesakes do for a session. The profile is of the latest pass through the model. */
LINNET_API linnet_status linnet_trainer_cancel(linnet_trainer* trainer);
LINNET_API linnet_status linnet_trainer_trim(linnet_trainer* trainer);
LINNET_API size_t linnet_trainer_memory(const linnet_trainer* trainer);
LINNET_API size_t linnet_trainer_profile_count(const linnet_trainer* trainer);
LINNET_API const linnet_profile_entry* linnet_trainer_profile(const linnet_trainer* trainer, size_t index);

#ifdef __cplusplus
}
#endif

#endif /* LINNET_TRAINER_H_ */
