// What makes a conversion give a training file.
#ifndef CONVERTER_TRAINING_OPTIONS_H_
#define CONVERTER_TRAINING_OPTIONS_H_

#include <cstdint>
#include <optional>
#include <string>

namespace linnet::converter {

struct Training {
  // An ECMAScript regular expression, which must match the whole name of an initializer.
  std::string trainable;
  // cross_entropy, mse, bce or smooth_l1.
  std::string loss = "cross_entropy";
  // sgd, momentum, adam, adamw or rmsprop.
  std::string optimizer = "sgd";
  // For cross_entropy. By default it is the last of up to three axes, and otherwise axis 1.
  std::optional<int64_t> class_axis;
  // Replaces the last layer with an untrained one that has so many outputs, and trains it.
  std::optional<int64_t> new_head;
  // In a step, batch norms use the statistics of the batch, and update their own.
  bool batch_norm = false;
  // In a step, all Dropout nodes drop. Without this, only those do that were exported for training.
  bool dropout = false;
};

}  // namespace linnet::converter

#endif  // CONVERTER_TRAINING_OPTIONS_H_
