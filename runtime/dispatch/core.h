// The kind of core that a thread is on. A wrong answer costs only speed, since all tiles give the same bits.
#ifndef RUNTIME_DISPATCH_CORE_H_
#define RUNTIME_DISPATCH_CORE_H_

#include "base/port/cpus.h"

namespace linnet {

// The scheduler may move a thread at any time. Asking traps into the kernel for about a microsecond, so the answer
// serves for some calls, which together take a thousand times as long.
inline bool IsOnInOrderCore() {
  constexpr unsigned kCallsPerAnswer = 1024;
  thread_local unsigned calls = 0;
  thread_local bool is_in_order = false;
  if (calls++ % kCallsPerAnswer == 0) is_in_order = IsInOrderCore(CurrentCoreId());
  return is_in_order;
}

}  // namespace linnet

#endif  // RUNTIME_DISPATCH_CORE_H_
