// The activations that an operator can apply to its result on the way out.
#ifndef NNACL_CORE_ACTIVATION_H_
#define NNACL_CORE_ACTIVATION_H_

namespace nnacl {

// These numbers are stored in files. NaN stays NaN in all of them.
enum class ActivationKind {
  kNone,
  kClamp,        // min(max(x, alpha), beta); ReLU has 0 and infinity
  kLeakyRelu,    // x < 0 ? alpha * x : x
  kHardSigmoid,  // clamp(alpha * x + beta, 0, 1)
  kHardSwish,    // x * clamp(alpha * x + beta, 0, 1)
  kSigmoid,
  kSwish,  // x * sigmoid(alpha * x)
  kTanh,
  kGelu,
  kGeluTanh,
  kElu,  // beta * (x < 0 ? alpha * expm1(x) : x)
  kSoftplus,
  kMish,
};

struct Activation {
  ActivationKind kind = ActivationKind::kNone;
  float alpha = 0;
  float beta = 0;
};

}  // namespace nnacl

#endif  // NNACL_CORE_ACTIVATION_H_
