// A beam search for the order of calls that keeps the fewest bytes in use.
#include "converter/emit/standalone/memory.h"

namespace linnet::standalone {
namespace {

constexpr size_t kBeamWidth = 16, kChoicesPerStep = 8;
// The search takes time with the square of this.
constexpr int kMaxCalls = 2000;

// Some calls of a run, in an order in which they can go first.
struct Prefix {
  std::vector<int> order;
  std::vector<bool> is_done;
  // Counted from what is in use before the run.
  int64_t in_use = 0, peak = 0;
};

class OrderSearch {
 public:
  OrderSearch(const Program& program, const std::vector<Span>& lifetimes, int begin, int end)
      : program_(program),
        lifetimes_(lifetimes),
        begin_(begin),
        calls_(std::span(program.calls).subspan(begin, end - begin)),
        before_(calls_.size()),
        buffers_(calls_.size()) {
    for (int i = 0; i < std::ssize(calls_); ++i) {
      buffers_[i] = calls_[i].writes;
      for (const Place& place : calls_[i].operands) buffers_[i].insert(place.buffer);
      buffers_[i].erase(Place::kNone);
      for (const int buffer : buffers_[i]) {
        for (const int earlier : users_[buffer]) {
          if (calls_[i].writes.contains(buffer) || calls_[earlier].writes.contains(buffer))
            before_[i].push_back(earlier);
        }
        users_[buffer].push_back(i);
      }
    }
  }

  Prefix AsItIs() const {
    Prefix prefix{.is_done = std::vector<bool>(calls_.size())};
    for (int i = 0; i < std::ssize(calls_); ++i) Extend(prefix, i);
    return prefix;
  }

  Prefix Best() const {
    std::vector<Prefix> beam{{.is_done = std::vector<bool>(calls_.size())}};
    for (size_t step = 0; step < calls_.size(); ++step) {
      std::vector<Prefix> longer;
      for (const Prefix& prefix : beam) {
        for (size_t i = 0, choices = 0; i < calls_.size() && choices < kChoicesPerStep; ++i) {
          if (prefix.is_done[i] ||
              !std::ranges::all_of(before_[i], [&](int earlier) { return prefix.is_done[earlier]; }))
            continue;
          Extend(longer.emplace_back(prefix), static_cast<int>(i));
          ++choices;
        }
      }
      std::ranges::stable_sort(longer, {}, [](const Prefix& prefix) { return std::pair(prefix.peak, prefix.in_use); });
      beam.clear();
      for (Prefix& prefix : longer) {
        if (beam.size() < kBeamWidth && std::ranges::count(beam, prefix.is_done, &Prefix::is_done) == 0)
          beam.push_back(std::move(prefix));
      }
    }
    return beam.front();
  }

 private:
  void Extend(Prefix& prefix, int call) const {
    int64_t freed = 0;
    for (const int buffer : buffers_[call]) {
      if (program_.buffers[buffer].kind != Buffer::Kind::kArena) continue;
      const std::vector<int>& users = users_.at(buffer);
      const int64_t done = std::ranges::count_if(users, [&](int user) { return prefix.is_done[user]; });
      const auto size = static_cast<int64_t>(program_.buffers[buffer].size);
      if (done == 0 && lifetimes_[buffer].first >= begin_) prefix.in_use += size;
      if (done + 1 == std::ssize(users) && lifetimes_[buffer].last < begin_ + std::ssize(calls_)) freed += size;
    }
    prefix.peak = std::max(prefix.peak, prefix.in_use + static_cast<int64_t>(calls_[call].scratch_size));
    prefix.in_use -= freed;
    prefix.order.push_back(call);
    prefix.is_done[call] = true;
  }

  const Program& program_;
  const std::vector<Span>& lifetimes_;
  const int begin_;
  const std::span<const Call> calls_;
  // For each call, those that must come first, and its buffers; and for each buffer, its calls.
  std::vector<std::vector<int>> before_;
  std::vector<std::set<int>> buffers_;
  std::map<int, std::vector<int>> users_;
};

}  // namespace

void OrderForLeastMemory(Program& program, double share) {
  const std::vector<Span> lifetimes = LifetimesOf(program);
  std::vector<Call>& calls = program.calls;
  for (int begin = 0, end = 0; begin < std::ssize(calls); begin = std::max(end, begin + 1)) {
    end = begin;
    while (end < std::ssize(calls) && end - begin < kMaxCalls && calls[end].kind == Call::Kind::kPlain) ++end;
    const OrderSearch search(program, lifetimes, begin, end);
    const Prefix best = search.Best();
    if (static_cast<double>(best.peak) >= share * static_cast<double>(search.AsItIs().peak)) continue;
    std::vector<Call> ordered;
    for (const int index : best.order) ordered.push_back(std::move(calls[begin + index]));
    std::ranges::move(ordered, calls.begin() + begin);
  }
}

}  // namespace linnet::standalone
