// The workers of a build without pthreadpool, on std::thread.
#ifndef RUNTIME_DISPATCH_STANDARD_THREADS_H_
#define RUNTIME_DISPATCH_STANDARD_THREADS_H_

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "runtime/dispatch/workers.h"

namespace linnet {

class StandardThreads {
 public:
  // The caller counts as one. At the system's limit there are fewer.
  explicit StandardThreads(int threads) {
    workers_.reserve(threads - 1);
    try {
      for (int thread = 1; thread < threads; ++thread) workers_.emplace_back([this, thread] { Serve(thread); });
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): those that have started do the work.
    }
  }
  StandardThreads(const StandardThreads&) = delete;
  StandardThreads& operator=(const StandardThreads&) = delete;
  ~StandardThreads() {
    is_closing_ = true;
    Announce();
    for (std::thread& worker : workers_) worker.join();
  }

  int threads() const { return static_cast<int>(workers_.size()) + 1; }

  void OnEveryThread(Callback<int> function, Workers::Afterwards afterwards) {
    const std::scoped_lock turn(turn_);
    function_ = function;
    afterwards_ = afterwards;
    busy_ = threads() - 1;
    Announce();
    function(0);
    Await([this] { return busy_ == 0; });
  }

 private:
  using Clock = std::chrono::steady_clock;
  // It bridges the small steps between two shared calls of a run. After a longer gap, waking up hardly counts.
  static constexpr std::chrono::milliseconds kSpinTime{1};

  void Announce() {
    const std::scoped_lock lock(mutex_);
    ++calls_;
    announced_.notify_all();
  }

  void Serve(int thread) {
    bool spins = false;
    for (uint32_t served = 0;; ++served) {
      const auto is_called = [&] { return calls_ != served; };
      if (spins) Await([&, end = Clock::now() + kSpinTime] { return is_called() || Clock::now() > end; });
      if (!is_called()) {
        std::unique_lock lock(mutex_);
        announced_.wait(lock, is_called);
      }
      if (is_closing_) return;
      spins = afterwards_ == Workers::Afterwards::kSpin;
      function_(thread);
      --busy_;
    }
  }

  std::mutex turn_, mutex_;
  std::condition_variable announced_;
  // Counting a call publishes the fields below it.
  std::atomic<uint32_t> calls_ = 0;
  Callback<int> function_;
  Workers::Afterwards afterwards_ = Workers::Afterwards::kSleep;
  bool is_closing_ = false;
  std::atomic<int> busy_ = 0;
  std::vector<std::thread> workers_;
};

}  // namespace linnet

#endif  // RUNTIME_DISPATCH_STANDARD_THREADS_H_
