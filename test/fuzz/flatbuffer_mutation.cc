// Mutates .lnt, .ms and .tflite files. libFuzzer's own changes mostly move bytes, which the verifier refuses at once.
#include "fuzz/wild.h"

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity, unsigned seed) {
  linnet::fuzz::Dice dice(seed);
  if (dice.OneIn(16)) return LLVMFuzzerMutate(data, size, capacity);
  linnet::fuzz::OverwriteNumber({data, size}, dice);
  return size;
}
