// The threads behind one or more sessions.
#ifndef RUNTIME_DISPATCH_WORKERS_H_
#define RUNTIME_DISPATCH_WORKERS_H_

#include <thread>

#include "base/port/system.h"
#include "base/port/threads.h"
#include "runtime/libraries.h"

struct pthreadpool;

namespace linnet {

#if LINNET_PTHREADPOOL
using WorkerPool = pthreadpool;
#else
using WorkerPool = class StandardThreads;
#endif

// A borrowed callable, which unlike std::function never allocates.
template <typename... Arguments>
class Callback {
 public:
  Callback() = default;
  template <typename Function>
  Callback(const Function& function)
      : function_(&function), call_([](const void* erased, Arguments... arguments) {
          (*static_cast<const Function*>(erased))(arguments...);
        }) {}
  void operator()(Arguments... arguments) const { call_(function_, arguments...); }

 private:
  const void* function_ = nullptr;
  void (*call_)(const void*, Arguments...) = nullptr;
};

// Spins for a while, then keeps offering the CPU, in case the awaited thread is waiting for this very one.
template <typename Condition>
void Await(const Condition& condition) {
  for (int spins = 0; !condition(); spins += spins < kSpinsBeforeYield) {
    if (spins == kSpinsBeforeYield) YieldCpu();
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
  }
}

class Workers {
 public:
  enum class Afterwards { kSpin, kSleep };

  // The caller counts as one, and 0 means one for each CPU. On Apple's systems that is each performance core. At
  // the system's limit there are fewer. Throws std::bad_alloc. Tests give it another root for /sys.
  explicit Workers(int threads, bool big_cores = false, const std::string& system_root = "");
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  int threads() const { return threads_; }
  bool big_cores() const { return big_cores_; }

  // Whether some of them may be on little cores while others are on big ones.
  bool has_mixed_cores() const { return has_mixed_cores_; }
  // Whether they were started by another process, of which this is a fork.
  bool AreInherited() const { return pool_ && process_ != ProcessId(); }
  // Null for one thread.
  WorkerPool* handle() const { return pool_; }

  // Calls function(thread) on each thread, the caller's being 0, and at the caller's priority. A worker may be left
  // out, so the caller must never wait for one to begin. Callers on several threads take turns.
  void OnEveryThread(Callback<int> function, Afterwards afterwards);

 private:
  int threads_ = 1;
  bool big_cores_ = false, has_mixed_cores_ = false;
  int64_t process_ = 0;
  WorkerPool* pool_ = nullptr;
};

}  // namespace linnet

#endif  // RUNTIME_DISPATCH_WORKERS_H_
