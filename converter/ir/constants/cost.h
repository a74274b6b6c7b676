// What calls cost on the reference kernels, in operations of about a nanosecond.
#ifndef CONVERTER_IR_CONSTANTS_COST_H_
#define CONVERTER_IR_CONSTANTS_COST_H_

#include "nnacl/core/call.h"

namespace linnet::converter {

// Of setting a call up.
inline constexpr double kWorkOfCall = 2000;

// Of a call whose rule has run.
double WorkOf(const nnacl::Call& call);

}  // namespace linnet::converter

#endif  // CONVERTER_IR_CONSTANTS_COST_H_
