// What the two importers' targets share.
#ifndef TEST_FUZZ_CONVERSION_H_
#define TEST_FUZZ_CONVERSION_H_

#include "converter/converter.h"
#include "fuzz/exercise.h"

namespace linnet::fuzz {

inline void ConvertAndExercise(const std::string& source, converter::Options options, Dice& dice) {
  options.memory_limit = kMemoryLimit;
  options.optimize = !dice.OneIn(4);
  options.custom_ops = dice.OneIn(8);
  options.check = dice.OneIn(4);
  options.check_budget = 0.002;
  std::string file;
  if (!converter::ConvertToMemory(source, file, options).ok()) return;
  const bool loads = Exercise(as_bytes(std::span(file)), dice);
  Require(loads, StrCat("what the converter writes loads: ", linnet_last_error()));
}

}  // namespace linnet::fuzz

#endif  // TEST_FUZZ_CONVERSION_H_
