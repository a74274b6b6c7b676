// Rules of gradients, losses and optimisers.

#include "nnacl/ops/training/training.h"

#include "converter/ir/invocation.h"
#include "converter/rules/common.h"

namespace linnet::converter {
namespace {

Sizes LikelihoodShape(const Draft& draft) {
  return draft.Get(nnacl::kLossReduction) == nnacl::LossReduction::kNone ? draft.inputs[1].shape() : Sizes();
}

// Each output is the next value of the input of its name.
Shapes UpdatedShapes(const Draft& draft) {
  const nnacl::Operator& op = OperatorOf(draft.type);
  Shapes shapes;
  for (size_t i = 0; i < draft.output_count; ++i) {
    const auto* input = std::ranges::find(op.inputs, std::string_view(op.output(i).name), &nnacl::Operand::name);
    shapes.push_back(draft.input(input - op.inputs.begin()).shape());
  }
  return shapes;
}

const RuleTable kTrainingFamilyRules{
    {{PrimType_NLLLoss}, {.shapes = ForAllOutputs<LikelihoodShape>}},
    {{PrimType_Conv2DBackpropFilterFusion}, {.shapes = ShapeFromInput<2>, .takes_unknown_ranks = true}},
    {{PrimType_StridedSliceGrad, PrimType_ResizeGrad}, {.shapes = ShapeFromInput<1>, .takes_unknown_ranks = true}},
    {{PrimType_SGD, PrimType_ApplyMomentum, PrimType_Adam, PrimType_AdamWeightDecay, PrimType_CenteredRMSProp},
     {.shapes = UpdatedShapes}},
};

}  // namespace
}  // namespace linnet::converter
