#include "converter/import/onnx/ops/fused_activation.h"

#include <limits>

#include "converter/ir/shorthand.h"

namespace linnet::converter {

Value FusedActivation(const std::string& name, const std::vector<float>& parameters, const Value& x) {
  using Kind = nnacl::ActivationKind;
  const auto parameter = [&](size_t index) {
    if (index >= parameters.size()) Fail("activation ", name, " lacks a parameter");
    return parameters[index];
  };
  if (name.empty()) return x;
  if (name == "Relu") return Activate(x, {Kind::kClamp, 0, std::numeric_limits<float>::infinity()});
  if (name == "Clip") return Activate(x, {Kind::kClamp, parameter(0), parameter(1)});
  if (name == "LeakyRelu") return Activate(x, {Kind::kLeakyRelu, parameter(0)});
  if (name == "HardSigmoid") return Activate(x, {Kind::kHardSigmoid, parameter(0), parameter(1)});
  if (name == "HardSwish") return Activate(x, {Kind::kHardSwish, 1.0F / 6, 0.5F});
  if (name == "Sigmoid") return Activate(x, {Kind::kSigmoid});
  if (name == "Tanh") return Activate(x, {Kind::kTanh});
  if (name == "Elu") return Activate(x, {Kind::kElu, parameter(0), 1});
  if (name == "Selu") return Activate(x, {Kind::kElu, parameter(0), parameter(1)});
  if (name == "Softplus") return Activate(x, {Kind::kSoftplus});
  if (name == "Softsign") return x / (Emit(PrimType_Abs, {x}) + 1);
  if (name == "ThresholdedRelu") return Select(Greater(x, parameter(0)), x, 0);
  Unsupported("activation ", Quoted(name), " is not known");
}

}  // namespace linnet::converter
