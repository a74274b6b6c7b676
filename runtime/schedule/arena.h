// Packs blocks of memory with known lifetimes into one arena.
#ifndef RUNTIME_SCHEDULE_ARENA_H_
#define RUNTIME_SCHEDULE_ARENA_H_

#include <cstddef>
#include <span>

namespace linnet {

struct Lifetime {
  size_t size;
  // The first and the last moment at which it is in use.
  int first;
  int last;
  size_t offset = 0;
};

// Gives aligned offsets such that blocks in use at one moment do not overlap, and returns the arena's size.
// Throws std::bad_alloc if that size overflows.
size_t AssignOffsets(std::span<Lifetime> blocks);

}  // namespace linnet

#endif  // RUNTIME_SCHEDULE_ARENA_H_
