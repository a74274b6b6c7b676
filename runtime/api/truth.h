// For bindings whose languages take any byte but 0 as true. Most kernels take only 1.
#ifndef RUNTIME_API_TRUTH_H_
#define RUNTIME_API_TRUTH_H_

#include <vector>

#include "linnet/linnet.h"

namespace linnet {

// For each input, whether all of its readers only ask if it is zero, so that its bytes need no check.
std::vector<bool> InputsThatTakeAnyTruth(const linnet_model& model);

}  // namespace linnet

#endif  // RUNTIME_API_TRUTH_H_
