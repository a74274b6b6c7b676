// Any bytes as an ONNX model, converted for inference or for training.
#include "fuzz/conversion.h"

void linnet::fuzz::Fuzz(Bytes input) {
  constexpr const char* kLosses[]{"cross_entropy", "mse", "bce", "smooth_l1"};
  constexpr const char* kOptimizers[]{"sgd", "momentum", "adam", "adamw", "rmsprop"};
  Dice dice(input);
  converter::Options options;
  if (dice.OneIn(4)) {
    options.training = {.trainable = ".*",
                        .loss = dice.Among(kLosses),
                        .optimizer = dice.Among(kOptimizers),
                        .batch_norm = dice.OneIn(2),
                        .dropout = dice.OneIn(2)};
    if (dice.OneIn(8)) options.training->new_head = 3;
  } else {
    options.auto_state = dice.OneIn(8);
  }
  ConvertAndExercise(WriteScratch("model.onnx", input), options, dice);
}
