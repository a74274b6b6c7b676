#include "support/allocations.h"

#include <malloc.h>

#include <atomic>
#include <cstddef>
#include <cstdlib>

namespace {

std::atomic<int64_t> count, held, peak;
// The values of `count` at which an allocation fails.
std::atomic<int64_t> first_failure = INT64_MAX, last_failure = 0;

void* AllocateOrNull(size_t size, size_t alignment) {
  void* memory = nullptr;
  if (const int64_t number = count++; number >= first_failure && number <= last_failure) return nullptr;
  if (posix_memalign(&memory, alignment, size) != 0) return nullptr;
  const int64_t now = held += static_cast<int64_t>(malloc_usable_size(memory));
  if (now > peak) peak = now;
  return memory;
}

void* Allocate(size_t size, size_t alignment) {
  void* memory = AllocateOrNull(size, alignment);
  if (!memory) throw std::bad_alloc();
  return memory;
}

void Free(void* memory) {
  held -= static_cast<int64_t>(malloc_usable_size(memory));
  std::free(memory);
}

}  // namespace

// The array forms call these.
void* operator new(size_t size) { return Allocate(size, alignof(std::max_align_t)); }
void* operator new(size_t size, std::align_val_t alignment) { return Allocate(size, static_cast<size_t>(alignment)); }
void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return AllocateOrNull(size, alignof(std::max_align_t));
}
void operator delete(void* memory) noexcept { Free(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept { Free(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { Free(memory); }
void operator delete(void* memory, size_t /*size*/, std::align_val_t /*alignment*/) noexcept { Free(memory); }

namespace linnet::test {

Allocations AllocationsOf(const std::function<void()>& action) {
  const int64_t count_before = count, held_before = peak = held.load();
  action();
  return {count - count_before, peak - held_before};
}

int64_t HeldBytes() { return held; }

Shortage::Shortage(int64_t granted, bool lasts) {
  last_failure = lasts ? INT64_MAX : count + granted;
  first_failure = count + granted;
}

Shortage::~Shortage() { first_failure = INT64_MAX; }

bool Shortage::has_struck() const { return count > first_failure; }

}  // namespace linnet::test
