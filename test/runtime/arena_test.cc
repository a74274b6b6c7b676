#include "runtime/schedule/arena.h"

#include <catch2/catch.hpp>
#include <random>

#include "base/memory.h"

namespace linnet {
namespace {

bool Collide(const Lifetime& a, const Lifetime& b) {
  const bool same_time = a.first <= b.last && b.first <= a.last;
  return same_time && std::max(a.offset, b.offset) < std::min(a.offset + a.size, b.offset + b.size);
}

TEST_CASE("Blocks in use at one moment never overlap") {
  // The larger counts span several batches, and with long lives their survivors are merged.
  const int count = GENERATE(1, 7, 100, 1500), longest = GENERATE(0, 5, 2000);
  std::mt19937 random(count + longest);
  std::vector<Lifetime> blocks;
  for (int i = 0; i < count; ++i) {
    const int first = static_cast<int>(random() % count);
    blocks.push_back(
        {random() % (size_t{1} << random() % 20), first, first + static_cast<int>(random() % (longest + 1))});
  }
  const size_t size = AssignOffsets(blocks);
  int misplaced = 0, collisions = 0;
  for (auto block = blocks.begin(); block != blocks.end(); ++block) {
    misplaced += block->offset % kBufferAlignment != 0 || block->offset + block->size > size;
    for (auto other = blocks.begin(); other != block; ++other) collisions += Collide(*block, *other);
  }
  CHECK(misplaced == 0);
  CHECK(collisions == 0);
}

TEST_CASE("A chain of any length takes two blocks") {
  constexpr size_t kSize = 4096;
  std::vector<Lifetime> blocks(5000);
  for (int i = 0; i < std::ssize(blocks); ++i) blocks[i] = {kSize, i, i + 1};
  CHECK(AssignOffsets(blocks) == 2 * kSize);
}

TEST_CASE("An arena whose size overflows is refused") {
  std::vector<Lifetime> blocks(8, {SIZE_MAX / 4, 0, 0});
  CHECK_THROWS_AS(AssignOffsets(blocks), std::bad_alloc);
}

}  // namespace
}  // namespace linnet
