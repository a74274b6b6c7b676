#include "runtime/dispatch/thread_pool.h"

#include <exception>
#include <new>
#include <thread>
#include <utility>

namespace linnet {
namespace {

// Spins for some microseconds, then keeps offering the CPU, in case the awaited thread is waiting for this very one.
template <typename Condition>
void Await(const Condition& condition) {
  constexpr int kSpins = 2000;
  for (int spins = 0; !condition(); spins += spins < kSpins) {
    if (spins == kSpins) std::this_thread::yield();
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
  }
}

}  // namespace

ThreadPool::ThreadPool(int threads) : ranges_(threads) {
  if (threads == 1) return;
  pool_ = pthreadpool_create(threads);
  if (!pool_) throw std::bad_alloc();
  // New workers spin, as they do after any call that lacks this flag.
  OnEveryThread([](int) {}, PTHREADPOOL_FLAG_YIELD_WORKERS);
}

ThreadPool::~ThreadPool() { pthreadpool_destroy(pool_); }

void ThreadPool::Run(bool enlist, Callback<> inference) {
  if (!pool_) return inference();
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
    OnEveryThread(take_part, PTHREADPOOL_FLAG_YIELD_WORKERS);
    enlisted_ = false;
  } else {
    run();
    if (shared_) OnEveryThread([](int) {}, PTHREADPOOL_FLAG_YIELD_WORKERS);
  }
  if (failure) std::rethrow_exception(failure);
}

pthreadpool_t ThreadPool::Lend() {
  shared_ = true;
  return pool_;
}

void ThreadPool::Share(int64_t tasks, int threads, Task task) {
  shared_ = true;
  task_ = task;
  job_threads_ = threads;
  for (int thread = 0; thread < threads; ++thread) {
    ranges_[thread].next.store(tasks * thread / threads, std::memory_order_relaxed);
    ranges_[thread].end = tasks * (thread + 1) / threads;
  }
  if (!enlisted_) return OnEveryThread([this](int thread) { Work(thread); }, 0);
  open_job_.store(++jobs_, std::memory_order_release);
  Work(0);
  // Every task is taken by now. A worker either joined before this store, and is awaited, or sees it and stays out.
  open_job_ = kNoJob;
  Await([this] { return joined_ == 0; });
}

void ThreadPool::Work(int thread) {
  if (thread >= job_threads_) return;
  for (int turn = 0; turn < job_threads_; ++turn) {
    Range& range = ranges_[(thread + turn) % job_threads_];
    while (range.next.load(std::memory_order_relaxed) < range.end) {
      const int64_t index = range.next.fetch_add(1, std::memory_order_relaxed);
      if (index < range.end) task_(index, thread);
    }
  }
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

// pthreadpool's caller spins for milliseconds until every worker has reported, and so starves a worker that shares its
// CPU. So the caller first waits here, where it yields, and no worker leaves in time to take over another's item.
void ThreadPool::OnEveryThread(Callback<int> function, uint32_t flags) {
  const size_t workers = ranges_.size() - 1;
  std::atomic<size_t> arrived = 0, left = 0;
  const auto take_part = [&](size_t thread) {
    ++arrived;
    function(static_cast<int>(thread));
    Await([&] { return thread == 0 ? left == workers : arrived > workers; });
    ++left;
  };
  Callback<size_t> erased = take_part;
  const auto call = [](void* callback, size_t item) { (*static_cast<Callback<size_t>*>(callback))(item); };
  pthreadpool_parallelize_1d(pool_, call, &erased, ranges_.size(), flags);
}

}  // namespace linnet
