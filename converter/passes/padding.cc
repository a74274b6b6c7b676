// Moves explicit padding into the window of the convolution or pool that reads it.
#include <limits>

#include "converter/passes/axes.h"
#include "converter/passes/passes.h"
#include "converter/passes/quantized/int8.h"
#include "converter/passes/windows.h"
#include "nnacl/ops/tensor/pad.h"

namespace linnet::converter {
namespace {

bool IsNeverNegative(const Value& x) {
  const nnacl::Activation activation = x->producer ? ActivationOf(*x->producer) : nnacl::Activation();
  return activation.kind == nnacl::ActivationKind::kClamp && activation.alpha >= 0 && activation.beta >= 0;
}

// Whether the window treats its own padding, grown to `pads`, as it treated elements of that value.
bool PadsAlike(const Node& node, const Value& x, double fill, const Integers& pads) {
  if (node.type == PrimType_Conv2DFusion) return fill == 0;
  if (node.Get(nnacl::kCeilMode) || node.outputs.size() > 1) return false;
  const int rank = x.rank() - 2;
  const Integers kernel = WindowList(node, nnacl::kKernel, rank, 1);
  const Integers dilations = WindowList(node, nnacl::kDilations, rank, 1);
  for (int i = 0; i < rank; ++i) {
    // Each window must keep a tap within the input.
    if (std::max(pads[i], pads[rank + i]) >= kernel[i] || dilations[i] != 1) return false;
  }
  if (node.type == PrimType_MaxPoolFusion) {
    return fill == -std::numeric_limits<double>::infinity() || (fill == 0 && IsNeverNegative(x));
  }
  const Integers own = WindowList(node, nnacl::kPads, 2 * rank, 0);
  return fill == 0 && (node.Get(nnacl::kCountPadding) || own == Integers(own.size(), 0));
}

// Bytes that are padded with their zero point and then dequantised are floats that are padded with zeros.
Value PadAfterDequantizing(const Node& node) {
  const Node* pad =
      node.type == PrimType_Dequantize && IsPerTensor(node) ? MadeBy(node.input(0), PrimType_PadFusion) : nullptr;
  const auto number = [](const Value& operand) { return operand ? operand.scalar() : 0; };
  const auto is_window = [](const Use& use) {
    return use.index == 0 && use.node->type == PrimType_Conv2DFusion &&
           use.node->Get(nnacl::kPadMode) == nnacl::PadMode::kExplicit;
  };
  if (!pad || !number(pad->input(2)) || number(pad->input(2)) != number(node.input(2)) ||
      !pad->input(1).is_constant() || pad->Get(nnacl::kPadFill) != nnacl::PadFill::kConstant ||
      !std::ranges::all_of(node.output()->uses, is_window))
    return {};
  const Integers pads = pad->input(1).integers();
  const size_t rank = pads.size() / 2;
  if (rank < 3 || pads[0] != 0 || pads[rank - 1] != 0 || pads[rank] != 0 || pads.back() != 0 ||
      std::ranges::min(pads) < 0)
    return {};
  return Emit(PrimType_PadFusion, {RebuildWith(node, {{0, pad->input(0)}}), pad->input(1)});
}

Value AbsorbPadding(const Node& node) {
  const bool averages = node.type == PrimType_AvgPoolFusion;
  if (node.type != PrimType_Conv2DFusion && node.type != PrimType_MaxPoolFusion && !averages) return {};
  const Node* pad = MadeBy(node.input(0), PrimType_PadFusion);
  if (!pad || !pad->input(1).is_constant() || pad->Get(nnacl::kPadFill) != nnacl::PadFill::kConstant ||
      node.Get(nnacl::kPadMode) != nnacl::PadMode::kExplicit) {
    return {};
  }
  const Value& x = pad->input(0);
  const int rank = x.rank(), spatial = rank - 2;
  const Integers added = pad->input(1).integers();
  Integers pads = WindowList(node, nnacl::kPads, 2 * spatial, 0);
  if (std::ssize(added) != 2 * rank) return {};
  for (int i = 0; i < 2 * rank; ++i) {
    const int axis = i % rank;
    if (added[i] == 0) continue;
    if (axis == 0 || axis == rank - 1 || added[i] < 0 || added[i] > INT16_MAX) return {};
    pads[i / rank * spatial + axis - 1] += added[i];
  }
  const std::optional<double> fill = pad->input(2) ? pad->input(2).scalar() : 0;
  if (!fill || !PadsAlike(node, x, *fill, pads)) return {};
  Attributes changes{{nnacl::kPads, pads}};
  if (averages) changes.Set({nnacl::kCountPadding, true});
  return RebuildWith(node, {{0, x}}, changes);
}

}  // namespace

void FusePadding(Graph& graph) { Rewrite(graph, {PadAfterDequantizing, AbsorbPadding}); }

}  // namespace linnet::converter
