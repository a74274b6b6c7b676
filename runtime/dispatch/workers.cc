#include "runtime/dispatch/workers.h"

#include "runtime/libraries.h"

#if LINNET_PTHREADPOOL
#include <pthreadpool.h>

#include <algorithm>
#include <atomic>
#include <new>

#include "linnet/linnet.h"
#include "runtime/dispatch/cpus.h"
#include "schema/system.h"

namespace linnet {

Workers::Workers(int threads, bool big_cores) : threads_(threads) {
  if (threads == 1) return;
  const std::vector<int> cpus = big_cores ? BigCores(AllowedCpus()) : AllowedCpus();
  if (threads == 0) threads_ = std::min(WithinQuota(static_cast<int>(cpus.size())), LINNET_MAX_THREADS);
  if (threads_ == 1) return;
  pool_ = pthreadpool_create(threads_);
  if (!pool_) throw std::bad_alloc();
  // New workers spin until a call tells them to sleep.
  const auto settle = [&](int thread) {
    if (big_cores && thread != 0) PinThread(cpus);
  };
  OnEveryThread(settle, Afterwards::kSleep);
}

Workers::~Workers() { pthreadpool_destroy(pool_); }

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
  const auto call = [](void* callback, size_t item) { (*static_cast<Callback<size_t>*>(callback))(item); };
  pthreadpool_parallelize_1d(pool_, call, &erased, threads_,
                             afterwards == Afterwards::kSleep ? PTHREADPOOL_FLAG_YIELD_WORKERS : 0);
}

}  // namespace linnet

#else

namespace linnet {

Workers::Workers(int /*threads*/, bool /*big_cores*/) {}
Workers::~Workers() = default;
void Workers::OnEveryThread(Callback<int> function, Afterwards /*afterwards*/) { function(0); }

}  // namespace linnet

#endif
