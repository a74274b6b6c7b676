// How many threads a call is worth, and how its work is cut into tasks.
#ifndef RUNTIME_DISPATCH_COST_MODEL_H_
#define RUNTIME_DISPATCH_COST_MODEL_H_

#include "nnacl/core/tensor.h"
#include "nnacl/drivers/index.h"
#include "runtime/dispatch/target.h"

namespace linnet {

// Work is counted in cycles of one vector lane, as in Operator::cycles. A multiply-add is one.
inline int ThreadsFor(double work, const Target& target) {
  const double shares = work / target.kernels->lanes / target.cycles_per_thread;
  // A handover takes longer with each thread that contends for it, so n threads need n - 1 shares each.
  int threads = 1;
  while (threads < target.threads && shares >= (threads + 1) * threads) ++threads;
  return threads;
}

inline int64_t MinTasks(int threads, const Target& target) {
  return threads == 1 ? 1 : threads * target.tasks_per_thread;
}

// Waking the workers and seeing them off again costs about as much as sixty handovers.
inline bool RepaysWaking(double shared_work, const Target& target) { return ThreadsFor(shared_work / 60, target) > 1; }

using nnacl::drivers::Partition;

}  // namespace linnet

#endif  // RUNTIME_DISPATCH_COST_MODEL_H_
