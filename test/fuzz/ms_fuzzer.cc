// Any bytes as a MindSpore Lite model.
#include "fuzz/conversion.h"

void linnet::fuzz::Fuzz(Bytes input) {
  Dice dice(input);
  ConvertAndExercise(WriteScratch("model.ms", input), {}, dice);
}
