#include "runtime/dispatch/cancellation.h"

#include <utility>

namespace linnet {

void Cancellation::Begin() {
  reason_.store(Reason::kNone, std::memory_order_relaxed);
  operations_left_ = kInterval;
  if (milliseconds_ > 0) start_ = Clock::now();
  caller_ = std::this_thread::get_id();
  callers_float_mode_ = FloatMode();
}

bool Cancellation::Check() {
  if (milliseconds_ > 0 &&
      std::cmp_greater_equal((Clock::now() - start_) / std::chrono::milliseconds(1), milliseconds_))
    reason_.store(Reason::kLate, std::memory_order_relaxed);
  try {
    const ScopedFloatMode mode(callers_float_mode_);
    if (interrupter_ && !is_stopped() && interrupter_(user_data_) != 0) Cancel();
  } catch (...) {
    // It may be called from within a kernel, which no exception can pass.
    Cancel();
  }
  const bool stopped = is_stopped();
  operations_left_ = stopped ? 0 : kInterval;
  return stopped;
}

Status Cancellation::Failure() const {
  if (reason_ != Reason::kLate) return Error(Code::kCancelled, "the run was cancelled");
  return Error(Code::kCancelled, "the run passed its time limit of ", milliseconds_, " ms");
}

}  // namespace linnet
