// Counts what the test program takes from operator new.
#ifndef TEST_SUPPORT_ALLOCATIONS_H_
#define TEST_SUPPORT_ALLOCATIONS_H_

#include <cstdint>
#include <functional>

namespace linnet::test {

struct Allocations {
  int64_t count;
  // The most bytes that were held at once, beyond those held before.
  int64_t peak_bytes;
};

// On all threads, while `action` runs.
Allocations AllocationsOf(const std::function<void()>& action);

}  // namespace linnet::test

#endif  // TEST_SUPPORT_ALLOCATIONS_H_
