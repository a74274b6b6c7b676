// The attributes of a fused activation, and its reference formulas.
#ifndef NNACL_OPS_MATH_ACTIVATION_H_
#define NNACL_OPS_MATH_ACTIVATION_H_

#include "nnacl/core/activation.h"
#include "nnacl/core/call.h"

namespace nnacl {

// An operator that declares these three can take over an Activation node that follows it.
inline constexpr Choice<ActivationKind> kActivation{
    "activation", "none clamp leaky_relu hard_sigmoid hard_swish sigmoid swish tanh gelu gelu_tanh elu softplus mish"};
inline constexpr Float kAlpha{"alpha", 0};
inline constexpr Float kBeta{"beta", 0};

inline Activation ActivationOf(const Call& call) { return {call.Get(kActivation), call.Get(kAlpha), call.Get(kBeta)}; }

double Activate(const Activation& activation, double x);

}  // namespace nnacl

#endif  // NNACL_OPS_MATH_ACTIVATION_H_
