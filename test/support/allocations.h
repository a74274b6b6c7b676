// Counts what the test program takes from operator new, and makes it fail.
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

// All that has not been freed yet.
int64_t HeldBytes();

// While it lives, the allocation after the `granted` ones fails. If the shortage `lasts`, so do all later ones.
class Shortage {
 public:
  Shortage(int64_t granted, bool lasts);
  Shortage(const Shortage&) = delete;
  Shortage& operator=(const Shortage&) = delete;
  ~Shortage();

  bool has_struck() const;
};

}  // namespace linnet::test

#endif  // TEST_SUPPORT_ALLOCATIONS_H_
