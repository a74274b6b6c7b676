// Shares the tasks of a call among threads.
#ifndef RUNTIME_DISPATCH_THREAD_POOL_H_
#define RUNTIME_DISPATCH_THREAD_POOL_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "runtime/dispatch/cancellation.h"
#include "runtime/dispatch/workers.h"

namespace linnet {

class ThreadPool {
 public:
  // Each session has a pool of its own, but its workers may serve others too.
  explicit ThreadPool(std::shared_ptr<Workers> workers) : workers_(std::move(workers)), ranges_(workers_->threads()) {}
  explicit ThreadPool(int threads) : ThreadPool(std::make_shared<Workers>(threads)) {}

  int threads() const { return workers_->threads(); }
  bool has_mixed_cores() const { return workers_->has_mixed_cores(); }

  // Calls task(index, thread) for each index below `tasks`, with `thread` below `threads`. Tasks do not throw,
  // and have the caller's floating-point mode.
  template <typename Task>
  void For(int64_t tasks, int threads, const Task& task) {
    if ((threads > 1 || cancellation) && tasks > 1) return Share(tasks, threads, task);
    if (cancellation && cancellation->is_stopped()) return;
    for (int64_t index = 0; index < tasks; ++index) task(index, 0);
  }

  // In a task that may be long, before about that many operations: whether to leave them out.
  bool Stopped(int64_t operations) const { return cancellation && cancellation->Poll(operations); }

  // Runs one inference on the calling thread, and leaves the workers asleep.
  //
  // With `enlist`, the whole inference is one parallel region, in which the workers stand by and join each For as they
  // can. So the caller never waits for a worker to wake. LendWorkers must not be called inside it.
  void Run(bool enlist, Callback<> inference);

  // Calls `work`, and sets has_overflowed if a floating-point result overflows in it, on any thread.
  void WatchForOverflow(Callback<> work);

  // For a library that drives pthreadpool itself.
  WorkerPool* LendWorkers();

  // In the child of a fork, which has none of its parent's threads, starts others and returns true. What was lent
  // before is then of no use.
  bool Revive();

  // While it is set, For leaves out the remaining tasks of a run that has been stopped.
  Cancellation* cancellation = nullptr;
  std::atomic<bool> has_overflowed = false;

 private:
  using Task = Callback<int64_t, int>;

  // Each thread starts on a range of its own, so that it keeps the same rows from layer to layer, and then helps the
  // rest.
  struct alignas(64) Range {
    std::atomic<int64_t> next;
    int64_t end;
  };
  static constexpr uint64_t kNoJob = 0, kDismissed = UINT64_MAX;

  void Share(int64_t tasks, int threads, Task task);
  void Work(int thread);
  bool IsStopped(int thread) const {
    return cancellation && (thread == 0 ? cancellation->Check() : cancellation->is_stopped());
  }
  void AwaitWorkers();
  void StandBy(int thread);

  std::shared_ptr<Workers> workers_;
  std::vector<Range> ranges_;
  bool enlisted_ = false, watches_overflow_ = false;
  // Whether the latest inference shared any work. One that does not is not worth waking the workers for.
  bool shared_ = true;
  uint64_t jobs_ = 0;

  // The number of the job that workers may join, and what it is.
  alignas(64) std::atomic<uint64_t> open_job_ = kNoJob;
  Task task_;
  int job_threads_ = 0;
  uint32_t job_float_mode_ = 0;
  alignas(64) std::atomic<int> joined_ = 0;
};

}  // namespace linnet

#endif  // RUNTIME_DISPATCH_THREAD_POOL_H_
