// The operators that run other graphs. Whoever runs a graph supplies the kernels of If and Loop.
#ifndef NNACL_OPS_CONTROL_CONTROL_FLOW_H_
#define NNACL_OPS_CONTROL_CONTROL_FLOW_H_

#include "nnacl/core/attribute.h"

namespace nnacl {

// If(condition, arguments...) -> results...
// Both bodies take all the arguments, and return the results.
inline constexpr Body kThenBody{"then", kRequired};
inline constexpr Body kElseBody{"else", kRequired};

// Loop(trips?, condition?, carried..., invariants...) -> carried..., stacked...
// The body takes (iteration, condition, carried..., invariants...), the first two as int64 and bool scalars, and
// returns (condition, carried..., slices...). Each stacked result has its slices along a new first axis. After no trips
// it has the shape [0], followed by the body's declared shape for the slice with 0 for each unknown size. Without a
// condition input, the body's condition is passed on but does not end the loop.
inline constexpr Body kLoopBody{"body", kRequired};
inline constexpr Int kCarriedCount{"carried", kRequired};

// PartialFusion(arguments...) -> function. The body takes those arguments, and then those of the Call.
inline constexpr Body kPartialBody{"body", kRequired};

}  // namespace nnacl

#endif  // NNACL_OPS_CONTROL_CONTROL_FLOW_H_
