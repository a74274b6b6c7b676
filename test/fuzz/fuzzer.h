// What the fuzz targets share. Each target defines Fuzz, and libFuzzer or replay.cc calls it.
#ifndef TEST_FUZZ_FUZZER_H_
#define TEST_FUZZ_FUZZER_H_

#include <random>
#include <string>

#include "base/port/system.h"

namespace linnet::fuzz {

void Fuzz(Bytes input);

inline constexpr uint64_t kMemoryLimit = 16 << 20;

class Dice {
 public:
  explicit Dice(size_t seed) : random_(seed) {}
  // So that an input always meets the same options.
  explicit Dice(Bytes input);

  size_t Below(size_t count) { return random_() % count; }
  bool OneIn(size_t count) { return Below(count) == 0; }
  template <typename List>
  auto& Among(List& list) {
    return std::begin(list)[Below(std::size(list))];
  }

 private:
  std::minstd_rand random_;
};

// Reports a finding unless the promise holds.
void Require(bool holds, std::string_view promise);

// Within a folder that only this process uses, so that a model can name no other file.
std::string ScratchPath(const char* name);
std::string WriteScratch(const char* name, Bytes bytes);

std::string ReadFile(const std::string& path);

inline std::string_view TextOf(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

}  // namespace linnet::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t capacity);

#endif  // TEST_FUZZ_FUZZER_H_
