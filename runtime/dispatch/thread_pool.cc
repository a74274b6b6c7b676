#include "runtime/dispatch/thread_pool.h"

#include <exception>
#include <utility>

#include "runtime/dispatch/float_mode.h"

namespace linnet {

using Afterwards = Workers::Afterwards;

void ThreadPool::Run(bool enlist, Callback<> inference) {
  if (threads() == 1) return inference();
  // An exception must neither unwind through pthreadpool nor leave the workers spinning.
  std::exception_ptr failure;
  const auto run = [&] {
    try {
      inference();
    } catch (...) {
      failure = std::current_exception();
    }
  };
  enlisted_ = std::exchange(shared_, false) && enlist;
  if (enlisted_) {
    open_job_ = kNoJob;
    const auto take_part = [&](int thread) {
      if (thread != 0) return StandBy(thread);
      run();
      open_job_ = kDismissed;
    };
    workers_->OnEveryThread(take_part, Afterwards::kSleep);
    enlisted_ = false;
  } else {
    run();
    if (shared_) workers_->OnEveryThread([](int) {}, Afterwards::kSleep);
  }
  if (failure) std::rethrow_exception(failure);
}

void ThreadPool::WatchForOverflow(Callback<> work) {
  const bool callers_flag = ExchangeOverflowFlag(false);
  watches_overflow_ = true;
  work();
  watches_overflow_ = false;
  if (ExchangeOverflowFlag(callers_flag)) has_overflowed = true;
}

WorkerPool* ThreadPool::LendWorkers() {
  shared_ = true;
  return workers_->handle();
}

bool ThreadPool::Revive() {
  if (!workers_->AreInherited()) return false;
  workers_ = std::make_shared<Workers>(workers_->threads(), workers_->big_cores());
  return true;
}

void ThreadPool::Share(int64_t tasks, int threads, Task task) {
  if (threads == 1) {
    for (int64_t index = 0; index < tasks && !IsStopped(0); ++index) task(index, 0);
    return;
  }
  shared_ = true;
  task_ = task;
  job_threads_ = threads;
  job_float_mode_ = FloatMode();
  for (int thread = 0; thread < threads; ++thread) {
    ranges_[thread].next.store(tasks * thread / threads, std::memory_order_relaxed);
    ranges_[thread].end = tasks * (thread + 1) / threads;
  }
  if (!enlisted_) {
    const auto take_part = [this](int thread) {
      ++joined_;
      Work(thread);
      --joined_;
      if (thread == 0) AwaitWorkers();
    };
    return workers_->OnEveryThread(take_part, Afterwards::kSpin);
  }
  open_job_.store(++jobs_, std::memory_order_release);
  Work(0);
  // Every task is taken by now. A worker either joined before this store, and is awaited, or sees it and stays out.
  open_job_ = kNoJob;
  AwaitWorkers();
}

// Only the caller looks for a stop, so it goes on looking while a worker has a long task.
void ThreadPool::AwaitWorkers() {
  constexpr int64_t kOperationsPerSpin = 256;
  Await([this] {
    if (joined_ == 0) return true;
    if (cancellation && !cancellation->is_stopped()) cancellation->Stopped(kOperationsPerSpin);
    return false;
  });
}

void ThreadPool::Work(int thread) {
  if (thread >= job_threads_) return;
  const ScopedFloatMode mode(job_float_mode_);
  const bool watches_overflow = thread != 0 && watches_overflow_;
  if (watches_overflow) ExchangeOverflowFlag(false);
  for (int turn = 0; turn < job_threads_; ++turn) {
    Range& range = ranges_[(thread + turn) % job_threads_];
    while (range.next.load(std::memory_order_relaxed) < range.end && !IsStopped(thread)) {
      const int64_t index = range.next.fetch_add(1, std::memory_order_relaxed);
      if (index < range.end) task_(index, thread);
    }
  }
  if (watches_overflow && ExchangeOverflowFlag(false)) has_overflowed = true;
}

void ThreadPool::StandBy(int thread) {
  for (uint64_t done = kNoJob, job = kNoJob;; done = job) {
    Await([&] {
      job = open_job_.load(std::memory_order_relaxed);
      return job != kNoJob && job != done;
    });
    if (job == kDismissed) return;
    ++joined_;
    if (open_job_ == job) Work(thread);
    --joined_;
  }
}

}  // namespace linnet
