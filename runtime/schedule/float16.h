// Rewrites a schedule so that tensors stay float16 from layer to layer.
#ifndef RUNTIME_SCHEDULE_FLOAT16_H_
#define RUNTIME_SCHEDULE_FLOAT16_H_

#include <functional>

#include "runtime/schedule/schedule.h"

namespace linnet {

// Constants of float32, or whole panels of bfloat16.
struct KnownFloats {
  const std::byte* data;
  int64_t count;
  DataType dtype = DataType_Float32;
};

// The largest magnitude among some constants, or NaN. `is_stored` says that they lie in the model.
using MagnitudeFinder = std::function<float(const KnownFloats& floats, bool is_stored)>;

// A step that does much arithmetic narrows its operands if need be. Any other works in float16 only if its operands are
// so already. A step stays in float32 if it has no such kernel, or a constant that float16 cannot hold. The segment's
// inputs and outputs keep their type.
void NarrowToFloat16(Schedule& schedule, const ScheduleRequest& request, const KernelTraits& kernels,
                     const MagnitudeFinder& find_magnitude);

}  // namespace linnet

#endif  // RUNTIME_SCHEDULE_FLOAT16_H_
