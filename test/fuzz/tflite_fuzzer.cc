// Any bytes as a TFLite model.
#include "fuzz/conversion.h"

void linnet::fuzz::Fuzz(Bytes input) {
  Dice dice(input);
  ConvertAndExercise(WriteScratch("model.tflite", input), {}, dice);
}
