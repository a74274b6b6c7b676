// Tells a run when to stop: on request, at its deadline, or when the application says so.
#ifndef RUNTIME_DISPATCH_CANCELLATION_H_
#define RUNTIME_DISPATCH_CANCELLATION_H_

#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>

#include "base/status.h"
#include "linnet/linnet.h"
#include "runtime/dispatch/float_mode.h"

namespace linnet {

class Cancellation {
 public:
  // The operations between two looks, which take about a millisecond in a reference kernel. So a small run reads no
  // clock.
  static constexpr int64_t kInterval = 1 << 20;

  // What counts for a piece of work whose operations nobody has counted.
  static constexpr int64_t kUnmeasured = kInterval / 32;

  // 0 milliseconds mean no deadline.
  Cancellation(uint64_t milliseconds, linnet_interrupter interrupter, void* user_data)
      : milliseconds_(milliseconds), interrupter_(interrupter), user_data_(user_data) {}

  // These two are for any thread.
  void Cancel() { reason_.store(Reason::kCancelled, std::memory_order_relaxed); }
  bool is_stopped() const { return reason_.load(std::memory_order_relaxed) != Reason::kNone; }

  void Begin();

  // Counts work, and now and then looks. Once it is true, it stays so until the next run begins.
  bool Stopped(int64_t operations) { return (operations_left_ -= operations) <= 0 && Check(); }
  bool Check();
  // Stopped, for any thread. Only the one that began the run counts and looks.
  bool Poll(int64_t operations) { return std::this_thread::get_id() == caller_ ? Stopped(operations) : is_stopped(); }

  Status Failure() const;

 private:
  using Clock = std::chrono::steady_clock;
  enum class Reason { kNone, kCancelled, kLate };

  const uint64_t milliseconds_;
  const linnet_interrupter interrupter_;
  void* const user_data_;
  std::atomic<Reason> reason_ = Reason::kNone;
  int64_t operations_left_ = kInterval;
  Clock::time_point start_;
  std::thread::id caller_;
  uint32_t callers_float_mode_ = FloatMode();
};

}  // namespace linnet

#endif  // RUNTIME_DISPATCH_CANCELLATION_H_
