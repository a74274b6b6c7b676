// Places blocks in the arena. Each goes into the lowest gap, so an arrangement is an order of the blocks, and some
// order gives the best one. A seeded search climbs towards that.
#include <numeric>
#include <random>

#include "converter/emit/standalone/memory.h"
#include "runtime/schedule/arena.h"

namespace linnet::standalone {
namespace {

// Beyond this, the runtime's own method takes over, whose time is linear.
constexpr size_t kMaxBlocks = 2000;

class OffsetSearch {
 public:
  // `leads` has, for an output and an input, how far before the input the output must start.
  OffsetSearch(std::span<const Lifetime> blocks, const std::map<std::pair<int, int>, size_t>& leads)
      : blocks_(blocks), neighbours_(blocks.size()) {
    const auto reach = [&](int lower, int upper) {
      const auto lead = leads.find({lower, upper});
      return static_cast<int64_t>(lead == leads.end() ? blocks[lower].size : lead->second);
    };
    for (int a = 0; a < std::ssize(blocks); ++a) {
      for (int b = 0; b < std::ssize(blocks); ++b) {
        if (a != b && blocks[a].first <= blocks[b].last && blocks[b].first <= blocks[a].last)
          neighbours_[a].push_back({b, reach(a, b), reach(b, a)});
      }
      cost_ += 1 + std::ssize(neighbours_[a]);
    }
  }

  std::vector<int64_t> Run(int64_t effort) const {
    std::vector<int> order(blocks_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](int block) { return blocks_[block].size; });
    Arrangement best = Arrange(order);
    std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed): the output must repeat.
    for (int64_t tries = std::min<int64_t>(effort / cost_, 400 * std::ssize(order)); tries > 0; --tries) {
      // A block goes to another place in the order. Equal results are taken too, or the search would soon be stuck.
      std::vector<int> other = order;
      const auto from = other.begin() + static_cast<ptrdiff_t>(random() % other.size()),
                 to = other.begin() + static_cast<ptrdiff_t>(random() % other.size());
      from < to ? std::rotate(from, from + 1, to + 1) : std::rotate(to, from, from + 1);
      Arrangement tried = Arrange(other);
      if (tried.score > best.score) continue;
      best = std::move(tried);
      order = std::move(other);
    }
    return best.offsets;
  }

 private:
  // A block may start at least `below` bytes before its neighbour does, or at least `above` after.
  struct Neighbour {
    int block;
    int64_t below, above;
  };

  struct Arrangement {
    std::vector<int64_t> offsets;
    // The size, and how many blocks reach it.
    std::pair<int64_t, int> score;
  };

  Arrangement Arrange(std::span<const int> order) const {
    Arrangement result{std::vector<int64_t>(blocks_.size(), -1), {}};
    std::vector<std::pair<int64_t, int64_t>> forbidden;
    for (const int block : order) {
      forbidden.clear();
      for (const auto& [other, below, above] : neighbours_[block]) {
        if (const int64_t start = result.offsets[other]; start >= 0)
          forbidden.emplace_back(start - below, start + above);
      }
      std::ranges::sort(forbidden);
      int64_t offset = 0;
      for (const auto& [after, before] : forbidden) offset = offset > after ? std::max(offset, before) : offset;
      const int64_t end = (result.offsets[block] = offset) + static_cast<int64_t>(blocks_[block].size);
      if (end >= result.score.first) result.score = {end, end == result.score.first ? result.score.second + 1 : 1};
    }
    return result;
  }

  const std::span<const Lifetime> blocks_;
  std::vector<std::vector<Neighbour>> neighbours_;
  // Of one arrangement.
  int64_t cost_ = 1;
};

}  // namespace

void PlaceBuffers(Program& program, size_t alignment, int64_t effort) {
  const std::vector<Span> spans = LifetimesOf(program);
  std::vector<Lifetime> blocks;
  std::vector<size_t*> places;
  const auto add = [&](size_t size, Span span, size_t& place) {
    blocks.push_back({nnacl::RoundUp(size, alignment), span.first, span.last});
    places.push_back(&place);
    return static_cast<int>(blocks.size()) - 1;
  };
  std::vector<int> block_of(spans.size());
  for (size_t i = 0; i < spans.size(); ++i) {
    Buffer& buffer = program.buffers[i];
    if (buffer.kind == Buffer::Kind::kArena && spans[i].last >= 0 && buffer.size > 0)
      block_of[i] = add(buffer.size, spans[i], buffer.place);
  }
  std::map<std::pair<int, int>, size_t> leads;
  for (int i = 0; i < std::ssize(program.calls); ++i) {
    Call& call = program.calls[i];
    if (call.scratch_size > 0) add(call.scratch_size, {i, i}, call.scratch_offset);
    if (call.overlap)
      leads[{block_of[call.overlap->output], block_of[call.overlap->input]}] =
          nnacl::RoundUp(call.overlap->lead, alignment);
  }
  if (blocks.size() > kMaxBlocks) {
    AssignOffsets(blocks);
  } else {
    const std::vector<int64_t> offsets = OffsetSearch(blocks, leads).Run(effort);
    for (size_t i = 0; i < blocks.size(); ++i) blocks[i].offset = offsets[i];
  }
  program.arena_size = program.state_size;
  for (size_t i = 0; i < blocks.size(); ++i) {
    *places[i] = program.state_size + blocks[i].offset;
    program.arena_size = std::max(program.arena_size, *places[i] + blocks[i].size);
  }
}

}  // namespace linnet::standalone
