// The part of system.h that the C++ library gives on every system.
#include <cstdlib>
#include <random>

#include "base/port/system.h"

namespace linnet {

std::string EnvironmentVariable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

uint64_t RandomSeed() {
  std::random_device entropy;
  return uint64_t{entropy()} << 32 | entropy();
}

}  // namespace linnet
