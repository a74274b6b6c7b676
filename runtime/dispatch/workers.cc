#include "runtime/dispatch/workers.h"

#include "runtime/libraries.h"

#if LINNET_PTHREADPOOL
#include <pthreadpool.h>

#include <algorithm>
#include <atomic>
#include <new>

#include "base/port/cpus.h"
#include "linnet/linnet.h"

// ThreadSanitizer cannot see into pthreadpool, which orders the start and the end of a call for all its threads.
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#define LINNET_TELL_SANITIZER(event, address) __tsan_##event(address)
#else
#define LINNET_TELL_SANITIZER(event, address)
#endif

namespace linnet {

Workers::Workers(int threads, bool big_cores, const std::string& system_root)
    : threads_(threads), big_cores_(big_cores) {
  if (threads == 1) return;
  const std::vector<int> all = AllowedCpus(), big = BigCores(all, system_root), &cpus = big_cores ? big : all;
  has_mixed_cores_ = big.size() < cpus.size();
  if (threads == 0) threads_ = std::min(WithinQuota(static_cast<int>(cpus.size())), LINNET_MAX_THREADS);
  // pthreadpool_create would wait for ever for a thread that it failed to start.
  threads_ = 1 + SpareThreads(threads_ - 1);
  if (threads_ == 1) return;
  process_ = ProcessId();
  pool_ = pthreadpool_create(threads_);
  if (!pool_) throw std::bad_alloc();
  // New workers spin until a call tells them to sleep.
  const auto settle = [&](int thread) {
    if (big_cores && thread != 0) PinThread(cpus);
  };
  OnEveryThread(settle, Afterwards::kSleep);
}

// An inherited pool is left behind, since destroying it would wait for threads that are not there.
Workers::~Workers() {
  if (!AreInherited()) pthreadpool_destroy(pool_);
}

// pthreadpool's caller spins for milliseconds until every worker has reported, and so starves a worker that shares its
// CPU. So the caller first waits here, where it yields, and no worker leaves in time to take over another's item.
void Workers::OnEveryThread(Callback<int> function, Afterwards afterwards) {
  const size_t workers = threads_ - 1;
  std::atomic<size_t> arrived = 0, left = 0;
  const auto take_part = [&](size_t thread) {
    ++arrived;
    function(static_cast<int>(thread));
    Await([&] { return thread == 0 ? left == workers : arrived > workers; });
    ++left;
  };
  Callback<size_t> erased = take_part;
  // The start and the end have different addresses, or one worker's end would seem to precede another's start.
  const auto call = [](void* callback, size_t item) {
    LINNET_TELL_SANITIZER(acquire, callback);
    (*static_cast<Callback<size_t>*>(callback))(item);
    LINNET_TELL_SANITIZER(release, static_cast<void**>(callback) + 1);
  };
  LINNET_TELL_SANITIZER(release, &erased);
  pthreadpool_parallelize_1d(pool_, call, &erased, threads_,
                             afterwards == Afterwards::kSleep ? PTHREADPOOL_FLAG_YIELD_WORKERS : 0);
  LINNET_TELL_SANITIZER(acquire, reinterpret_cast<void**>(&erased) + 1);
}

}  // namespace linnet

#else

namespace linnet {

Workers::Workers(int /*threads*/, bool /*big_cores*/, const std::string& /*system_root*/) {}
Workers::~Workers() = default;
void Workers::OnEveryThread(Callback<int> function, Afterwards /*afterwards*/) { function(0); }

}  // namespace linnet

#endif
