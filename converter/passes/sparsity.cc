// Tells the layers after a ReLU that they may skip its zeros.
#include <cmath>

#include "converter/passes/axes.h"
#include "converter/passes/passes.h"
#include "nnacl/ops/nn/linear.h"

namespace linnet::converter {
namespace {

// A maximum or a mean of several elements is seldom zero, so pools are not looked through.
bool HasManyZeros(const Value& x, int steps = 4) {
  const Node* node = x->producer;
  if (!node || steps == 0) return false;
  if (const nnacl::Activation activation = ActivationOf(*node); activation.kind != nnacl::ActivationKind::kNone)
    return activation.kind == nnacl::ActivationKind::kClamp && activation.alpha == 0;
  const auto has_them = [&](const Value& operand) { return HasManyZeros(operand, steps - 1); };
  // Squeeze and excitation, or a mask.
  if (node->type == PrimType_MulFusion) return std::ranges::any_of(node->inputs(), has_them);
  // Only the ends are asked, so that no model makes this slow.
  if (node->type == PrimType_Concat) return has_them(node->inputs().front()) && has_them(node->inputs().back());
  return (node->op().view || node->type == PrimType_PadFusion) && has_them(node->input(0));
}

bool IsFinite(const Value& weight) {
  return weight.is_constant() && !weight->derivation && weight.dtype() == DataType_Float32 &&
         std::ranges::all_of(std::span(weight.tensor().data<float>(), weight.tensor().count()),
                             [](float x) { return std::isfinite(x); });
}

Value MarkSparseInput(const Node& node) {
  const bool is_layer =
      node.type == PrimType_FullConnection || (node.type == PrimType_Conv2DFusion && node.Get(nnacl::kGroups) == 1);
  return is_layer && HasManyZeros(node.input(0)) && IsFinite(node.input(nnacl::kLayerWeight))
             ? RebuildWith(node, {}, {{nnacl::kSparseInput, true}})
             : Value();
}

}  // namespace

void MarkSparseInputs(Graph& graph) { Rewrite(graph, {MarkSparseInput}, Revisit::kNo); }

}  // namespace linnet::converter
