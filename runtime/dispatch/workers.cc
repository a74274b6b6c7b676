#include "runtime/dispatch/workers.h"

#include <algorithm>
#include <new>
#include <utility>

#include "base/port/cpus.h"
#include "base/port/threads.h"
#include "linnet/linnet.h"
#include "runtime/libraries.h"

#if LINNET_PTHREADPOOL
#include <pthreadpool.h>

#include "runtime/dispatch/parallel_region.h"
#else
#include "runtime/dispatch/standard_threads.h"
#endif

// ThreadSanitizer cannot see into pthreadpool, which orders the start and the end of a call for all its threads.
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#define LINNET_TELL_SANITIZER(event, address) __tsan_##event(address)
#else
#define LINNET_TELL_SANITIZER(event, address)
#endif

namespace linnet {
namespace {

// Each back end starts a pool, with fewer threads if it must, runs a function on it, and stops it.
#if LINNET_PTHREADPOOL
pthreadpool* StartPool(int& threads) {
  // pthreadpool_create would wait for ever for a thread that it failed to start.
  threads = 1 + SpareThreads(threads - 1);
  if (threads == 1) return nullptr;
  pthreadpool* pool = pthreadpool_create(threads);
  if (!pool) throw std::bad_alloc();
  return pool;
}

void RunOnPool(pthreadpool* pool, int threads, Callback<int> function, Workers::Afterwards afterwards) {
  // Only threads that are to be pinned are worth the wait that tells whether pthreadpool has any of its own.
  static std::atomic<bool> all_come = kCanPinThreads;
  ParallelRegion region(threads, function, all_come);
  // The start and the end have different addresses, or one worker's end would seem to precede another's start.
  const auto run_item = [](void* erased, size_t item) {
    LINNET_TELL_SANITIZER(acquire, erased);
    static_cast<ParallelRegion*>(erased)->RunItem(static_cast<int>(item));
    LINNET_TELL_SANITIZER(release, static_cast<void**>(erased) + 1);
  };
  LINNET_TELL_SANITIZER(release, &region);
  pthreadpool_parallelize_1d(pool, run_item, &region, threads,
                             afterwards == Workers::Afterwards::kSleep ? PTHREADPOOL_FLAG_YIELD_WORKERS : 0);
  LINNET_TELL_SANITIZER(acquire, reinterpret_cast<void**>(&region) + 1);
}

void StopPool(pthreadpool* pool) { pthreadpool_destroy(pool); }
#else
StandardThreads* StartPool(int& threads) {
  if (threads == 1) return nullptr;
  auto pool = std::make_unique<StandardThreads>(threads);
  threads = pool->threads();
  return threads == 1 ? nullptr : pool.release();
}

void RunOnPool(StandardThreads* pool, int /*threads*/, Callback<int> function, Workers::Afterwards afterwards) {
  pool ? pool->OnEveryThread(function, afterwards) : function(0);
}

void StopPool(StandardThreads* pool) { delete pool; }
#endif

}  // namespace

Workers::Workers(int threads, bool big_cores, const std::string& system_root)
    : threads_(threads), big_cores_(big_cores) {
  if (threads == 1) return;
  const std::vector<int> all = AllowedCpus(), big = BigCores(all, system_root);
  // Where threads cannot be pinned, they stay on the big cores as long as there are enough of those.
  const bool stays_big = kCanPinThreads ? big_cores : std::cmp_less_equal(threads, big.size());
  const std::vector<int>& cpus = stays_big ? big : all;
  has_mixed_cores_ = big.size() < cpus.size();
  if (threads == 0) threads_ = std::min(WithinQuota(static_cast<int>(cpus.size())), LINNET_MAX_THREADS);
  process_ = ProcessId();
  pool_ = StartPool(threads_);
  if (!pool_) return;
  // pthreadpool's new workers spin until a call tells them to sleep.
  const auto settle = [&](int thread) {
    if (big_cores && thread != 0) PinThread(cpus);
  };
  OnEveryThread(settle, Afterwards::kSleep);
}

// An inherited pool is left behind, since destroying it would wait for threads that are not there.
Workers::~Workers() {
  if (!AreInherited()) StopPool(pool_);
}

void Workers::OnEveryThread(Callback<int> function, Afterwards afterwards) {
  const auto as_the_caller = [function, priority = CurrentPriority()](int thread) {
    if (thread != 0) AdoptPriority(priority);
    function(thread);
  };
  RunOnPool(pool_, threads_, as_the_caller, afterwards);
}

}  // namespace linnet
