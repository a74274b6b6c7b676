// Lays the parts of a Concat within its result, so that their writers leave it nothing to copy.
#ifndef RUNTIME_SCHEDULE_JOINS_H_
#define RUNTIME_SCHEDULE_JOINS_H_

#include "runtime/schedule/schedule.h"

namespace linnet {

// It comes after FindLifetimes. A part that is one run of the result always moves there. One that is some channels of
// each pixel moves if its writer and all its readers can follow the result's strides.
void JoinInPlace(Schedule& schedule, const ScheduleRequest& request, const KernelTraits& kernels);

}  // namespace linnet

#endif  // RUNTIME_SCHEDULE_JOINS_H_
