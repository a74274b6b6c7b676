// Activations, out of the nodes that XNNPACK has.
#ifndef RUNTIME_PROVIDERS_XNNPACK_ACTIVATION_H_
#define RUNTIME_PROVIDERS_XNNPACK_ACTIVATION_H_

#include "nnacl/ops/math/activation.h"
#include "runtime/providers/xnnpack/subgraph.h"

namespace linnet::xnnpack {

// What most XNNPACK nodes clamp their result to.
struct Bounds {
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();
};

// Whether XNNPACK has the nodes for it. Ask before unpacking any weights.
bool CanActivate(const nnacl::Activation& activation);

// The bounds of a clamp. Any other activation has none.
Bounds BoundsOf(const nnacl::Activation& activation);

// The largest magnitude of its results, given that of its operand.
double BoundAfter(const nnacl::Activation& activation, double bound);

// Applies what those bounds leave undone of an activation.
void ApplyActivation(Subgraph& graph, const nnacl::Activation& activation, Id x);

}  // namespace linnet::xnnpack

#endif  // RUNTIME_PROVIDERS_XNNPACK_ACTIVATION_H_
