// Stands in for libFuzzer in other builds: gives each file on the command line to the target.
#include <iostream>

#include "fuzz/fuzzer.h"

size_t LLVMFuzzerMutate(uint8_t* /*data*/, size_t size, size_t /*capacity*/) { return size; }

int main(int count, char** words) {
  for (const char* path : std::span(words, count).subspan(1)) {
    std::cout << path << '\n' << std::flush;
    const std::string input = linnet::fuzz::ReadFile(path);
    LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(input.data()), input.size());
  }
}
