// How many threads a call is worth, and how its work is cut into tasks.
#ifndef RUNTIME_DISPATCH_COST_MODEL_H_
#define RUNTIME_DISPATCH_COST_MODEL_H_

#include <algorithm>

#include "nnacl/core/tensor.h"
#include "runtime/dispatch/target.h"

namespace linnet {

// Work is counted in cycles of one vector lane, as in Operator::cycles. A multiply-add is one.
inline int ThreadsFor(double work, const Target& target) {
  const double cycles = work / target.kernels->lanes;
  return static_cast<int>(std::clamp<double>(cycles / target.cycles_per_thread, 1, target.threads));
}

inline int64_t MinTasks(int threads, const Target& target) {
  return threads == 1 ? 1 : threads * target.tasks_per_thread;
}

// Waking the workers and seeing them off again costs about as much as ten handovers.
inline bool RepaysWaking(double shared_work, const Target& target) { return ThreadsFor(shared_work / 10, target) > 1; }

// Cuts a range into nearly equal parts, at multiples of `grain`.
class Partition {
 public:
  Partition() = default;
  // As many as `parts`, if the size allows.
  Partition(int64_t size, int64_t parts, int64_t grain = 1)
      : size_(size),
        grain_(grain),
        grains_(nnacl::CeilDiv(size, grain)),
        parts_(std::min(std::max<int64_t>(parts, 1), grains_)) {}

  // A few parts for each thread, so that one that starts late or runs slowly is made up for.
  static Partition ForThreads(int64_t size, int threads, int64_t grain = 1) {
    return {size, threads == 1 ? 1 : 4 * int64_t{threads}, grain};
  }

  int64_t parts() const { return parts_; }
  int64_t begin(int64_t part) const { return std::min(grains_ * part / parts_ * grain_, size_); }
  int64_t end(int64_t part) const { return begin(part + 1); }
  int64_t largest() const { return std::min(nnacl::CeilDiv(grains_, parts_) * grain_, size_); }

 private:
  int64_t size_ = 0, grain_ = 1, grains_ = 0, parts_ = 0;
};

}  // namespace linnet

#endif  // RUNTIME_DISPATCH_COST_MODEL_H_
