// One parallel region of pthreadpool, which has an item for each thread.
#ifndef RUNTIME_DISPATCH_PARALLEL_REGION_H_
#define RUNTIME_DISPATCH_PARALLEL_REGION_H_

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>
#include <utility>

#include "runtime/dispatch/workers.h"

namespace linnet {

// With threads of its own, pthreadpool runs all items at once, and item 0 on the caller. On libdispatch, Apple's
// default, the caller gets any item, and other threads may never come.
//
// pthreadpool's caller spins for milliseconds until every worker has reported, and so starves a worker that shares its
// CPU. So the caller first waits here, where it yields, and no worker leaves in time to take over another's item. Once
// a worker has stayed away, that clears `all_come`, and nobody waits for one again.
class ParallelRegion {
 public:
  ParallelRegion(int threads, Callback<int> function, std::atomic<bool>& all_come)
      : threads_(threads), function_(function), all_come_(all_come) {}

  void RunItem(int item) { std::this_thread::get_id() == caller_ ? Lead(item) : Follow(item); }

 private:
  using Clock = std::chrono::steady_clock;
  // Far longer than a scheduler keeps a thread waiting.
  static constexpr std::chrono::seconds kPatience{1};
  // A longer one means that the whole process was stopped, as by a debugger or by Android's freezer.
  static constexpr std::chrono::milliseconds kLongestStep{20};
  static constexpr int kNoItem = -1;

  void Lead(int item) {
    // What is left over was meant for threads that have not come.
    if (is_over_) return;
    callers_item_ = item;
    ++arrived_;
    function_(0);
    Clock::duration waited{};
    Clock::time_point last = Clock::now();
    Await([&] {
      const Clock::time_point now = Clock::now();
      waited += std::min<Clock::duration>(now - std::exchange(last, now), kLongestStep);
      if (arrived_ < threads_ && waited > kPatience) all_come_ = false;
      return left_ == threads_ - 1 || !all_come_;
    });
    is_over_ = true;
  }

  void Follow(int item) {
    ++arrived_;
    if (item == 0) Await([this] { return callers_item_ != kNoItem; });
    function_(item == 0 ? callers_item_.load() : item);
    Await([this] { return arrived_ == threads_ || is_over_; });
    ++left_;
  }

  const int threads_;
  const Callback<int> function_;
  std::atomic<bool>& all_come_;
  const std::thread::id caller_ = std::this_thread::get_id();
  std::atomic<int> callers_item_ = kNoItem, arrived_ = 0, left_ = 0;
  std::atomic<bool> is_over_ = false;
};

}  // namespace linnet

#endif  // RUNTIME_DISPATCH_PARALLEL_REGION_H_
