// Checks the parts of a training file that only a trainer reads.
#ifndef RUNTIME_TRAINING_CHECK_H_
#define RUNTIME_TRAINING_CHECK_H_

#include "runtime/model/model.h"

namespace linnet {

// Its graphs take and give what schema/model.fbs says, and the pieces of its export lie within it.
Status CheckTraining(const Model& model);

}  // namespace linnet

#endif  // RUNTIME_TRAINING_CHECK_H_
