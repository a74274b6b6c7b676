// The optimisers, each as a setting of one formula.
#ifndef NNACL_OPS_TRAINING_OPTIMIZERS_H_
#define NNACL_OPS_TRAINING_OPTIMIZERS_H_

#include "nnacl/core/call.h"
#include "nnacl/kernels/kernels.h"

namespace nnacl {

// The momentum looks one step ahead.
inline constexpr Flag kNesterov{"nesterov", false};
// SGD.
inline constexpr Float kDampening{"dampening", 0};
inline constexpr Float kWeightDecay{"weight_decay", 0};

// For a call of any of them, with its data. It writes the outputs that are no part of the update.
Update BeginUpdate(const Call& call);

// Sets the moving averages of Adam.
void UseAdam(float beta1, float beta2, Update& update);

}  // namespace nnacl

#endif  // NNACL_OPS_TRAINING_OPTIMIZERS_H_
