#include "runtime/session/buffer_pool.h"

#include <algorithm>
#include <bit>

namespace linnet {
namespace {

uint32_t SizeClassOf(size_t size) { return std::bit_width(std::max(size, kBufferAlignment) - 1); }

}  // namespace

std::byte* BufferPool::Take(Reference& reference, size_t size) {
  Drop(reference);
  const uint32_t number = SizeClassOf(size);
  if (number >= classes_.size()) classes_.resize(number + 1);
  SizeClass& sizes = classes_[number];
  if (sizes.first_free == kNone) {
    if (sizes.used == sizes.entries.size()) sizes.entries.push_back({Buffer(allocator_)});
    sizes.entries[sizes.used].next_free = kNone;
    sizes.first_free = sizes.used++;
  }
  Entry& entry = sizes.entries[sizes.first_free];
  std::byte* memory = entry.buffer.Reserve(size);
  entry.references = 1;
  reference = {round_, number, std::exchange(sizes.first_free, entry.next_free)};
  return memory;
}

void BufferPool::Share(Reference& reference, Reference other) {
  if (Holds(other)) ++EntryOf(other).references;
  Drop(reference);
  reference = other;
}

void BufferPool::Drop(Reference& reference) {
  const Reference dropped = std::exchange(reference, {});
  if (Holds(dropped) && --EntryOf(dropped).references == 0)
    EntryOf(dropped).next_free = std::exchange(classes_[dropped.size_class].first_free, dropped.index);
}

std::byte* BufferPool::Extend(Reference& reference, size_t used, size_t size) {
  if (size > SIZE_MAX / 4) throw std::bad_alloc();
  const uint32_t number = SizeClassOf(size);
  if (Holds(reference) && reference.size_class >= number) return EntryOf(reference).buffer.data();
  Reference larger;
  std::byte* memory = Take(larger, size_t{1} << number);
  if (used > 0) std::copy_n(EntryOf(reference).buffer.data(), used, memory);
  Drop(reference);
  reference = larger;
  return memory;
}

void BufferPool::Reset() {
  ++round_;
  for (SizeClass& sizes : classes_) {
    sizes.used = 0;
    sizes.first_free = kNone;
  }
}

void BufferPool::Release() {
  classes_.clear();
  Reset();
}

}  // namespace linnet
