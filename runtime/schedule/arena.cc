#include "runtime/schedule/arena.h"

#include <algorithm>
#include <cstdint>
#include <new>
#include <tuple>
#include <vector>

#include "base/memory.h"
#include "nnacl/core/tensor.h"

namespace linnet {
namespace {

// Placing a block looks at every block before it in its batch, so this bounds the time for a block.
constexpr size_t kBatch = 512;

size_t EndOf(const Lifetime& block) { return block.offset + nnacl::RoundUp(block.size, kBufferAlignment); }

// Puts the block into the lowest gap among the `placed` ones, which are in order of their offsets, and adds it to them.
void PlaceInLowestGap(Lifetime& block, std::vector<Lifetime>& placed) {
  block.offset = 0;
  for (const Lifetime& other : placed) {
    if (other.last < block.first || block.last < other.first) continue;
    if (EndOf(block) <= other.offset) break;
    block.offset = std::max(block.offset, EndOf(other));
  }
  if (block.size > SIZE_MAX / 4 || block.offset > SIZE_MAX / 4) throw std::bad_alloc();
  placed.insert(std::ranges::upper_bound(placed, block.offset, {}, &Lifetime::offset), block);
}

// Drops the blocks that end before `moment`. If too many are left, neighbours merge, which wastes space but bounds
// time.
void Retire(std::vector<Lifetime>& placed, int moment) {
  std::erase_if(placed, [&](const Lifetime& block) { return block.last < moment; });
  if (placed.size() <= kBatch) return;
  for (size_t i = 0; 2 * i < placed.size(); ++i) {
    const Lifetime low = placed[2 * i], high = placed[std::min(2 * i + 1, placed.size() - 1)];
    placed[i] = {std::max(EndOf(low), EndOf(high)) - low.offset, 0, std::max(low.last, high.last), low.offset};
  }
  placed.resize(nnacl::CeilDiv(placed.size(), 2));
}

// In order of time, or by size first. A heap takes a fifth of the code of std::stable_sort.
void Sort(std::span<Lifetime*> blocks, bool largest_first) {
  const auto precedes = [&](const Lifetime* a, const Lifetime* b) {
    return largest_first && a->size != b->size ? a->size > b->size : std::tie(a->first, a) < std::tie(b->first, b);
  };
  std::partial_sort(blocks.begin(), blocks.end(), blocks.end(), precedes);
}

}  // namespace

// Largest first comes close to the lower bound on real networks. Batches in order of time keep it linear.
size_t AssignOffsets(std::span<Lifetime> blocks) {
  std::vector<Lifetime*> order;
  for (Lifetime& block : blocks) order.push_back(&block);
  Sort(order, false);
  std::vector<Lifetime> placed;
  size_t size = 0;
  for (size_t start = 0; start < order.size(); start += kBatch) {
    const auto batch = std::span(order).subspan(start, std::min(kBatch, order.size() - start));
    Retire(placed, batch.front()->first);
    Sort(batch, true);
    for (Lifetime* block : batch) {
      PlaceInLowestGap(*block, placed);
      size = std::max(size, EndOf(*block));
    }
  }
  return size;
}

}  // namespace linnet
