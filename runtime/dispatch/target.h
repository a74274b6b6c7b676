// What kernels are chosen and sized for: the CPU and the threads.
#ifndef RUNTIME_DISPATCH_TARGET_H_
#define RUNTIME_DISPATCH_TARGET_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/port/cpus.h"
#include "base/status.h"
#include "nnacl/kernels/kernels.h"
#include "runtime/dispatch/thread_pool.h"

namespace linnet {

class PreparedConstants;
class Provider;

// The tiers that this CPU can run, narrowest first.
std::vector<const nnacl::Kernels*> AvailableTiers();

#ifdef __wasm__
// An engine refuses a whole module for one unknown instruction, so a module has a single tier. That is simd128, unless
// the module has its own definition of this.
const nnacl::Kernels* LinkedTier();
#endif

// The widest of them that LINNET_ISA allows.
Result<const nnacl::Kernels*> ChooseTier();

// Whether any of them uses the CPU's vector unit.
bool HasVectorTier();

// The bytes of data cache that one core has for itself.
struct Caches {
  int64_t l1 = 32 << 10;
  int64_t l2 = 256 << 10;
};

Caches DetectCaches();

struct Target {
  const nnacl::Kernels* kernels;
  Caches caches;
  int threads;
  ThreadPool* pool;
  // A little core takes three or four times as long as a big one. With that many tasks for each thread, the big one
  // takes over the rest, and hardly waits. Cores of one kind are best served by the fewest tasks.
  int tasks_per_thread = pool->has_mixed_cores() ? 4 : 1;
  bool has_separate_adders = HasSeparateAdders(), has_only_in_order_cores = HasOnlyInOrderCores();
  // For a kernel that hands some runs over: the next provider.
  Provider* fallback = nullptr;
  PreparedConstants* prepared = nullptr;
  // Handing over a task and hearing back moves a few cache lines between cores. A second thread repays that with about
  // half a microsecond of work, since a call that it leaves out moves its half of the operands too.
  double cycles_per_thread = 2'000;
  // For `linnet compile`: whether only kernels with a driver are of use, and whether scratch memory costs more than
  // time.
  bool is_standalone = false, saves_memory = false;
};

}  // namespace linnet

#endif  // RUNTIME_DISPATCH_TARGET_H_
