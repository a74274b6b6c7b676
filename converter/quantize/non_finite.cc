#include "converter/quantize/non_finite.h"

#include <numeric>
#include <unordered_map>

#include "converter/ir/shorthand.h"
#include "converter/passes/axes.h"
#include "nnacl/ops/nn/linear.h"

namespace linnet::converter {
namespace {

// How the inputs reach a tensor.
struct Exposure {
  // Whether a NaN of an input can get here without passing a tensor that is checked.
  bool is_unchecked = false;
  // The checked tensors that it depends on.
  std::set<size_t> checks;
};

// The earliest tensor that is finite only if `value` is. That is often the input itself, which is small and stays alive
// anyway, and whose check keeps no two layers from being fused.
Value SourceOf(Value value) {
  for (const Node* node = value->producer; node; node = value->producer) {
    const bool is_layer = node->type == PrimType_Conv2DFusion || node->type == PrimType_FullConnection;
    const bool has_one_source = is_layer && node->input(nnacl::kLayerWeight).is_constant() &&
                                (!node->input(nnacl::kLayerBias) || node->input(nnacl::kLayerBias).is_constant()) &&
                                !node->input(nnacl::kLayerResidual);
    if (!has_one_source && node->type != PrimType_Transpose && !IsReshape(node)) break;
    value = node->input(0);
  }
  return value;
}

Integers AxesAfterFirst(const Value& x) {
  Integers axes(x.rank() - 1);
  std::iota(axes.begin(), axes.end(), 1);
  return axes;
}

// Zero or NaN, in a shape that broadcasts to `output`.
Value ZeroIfFinite(const Value& x, const Value& output) {
  const bool is_batch = x.has_rank() && output.has_rank() && x.rank() > 1 && output.rank() > 0 &&
                        x.dim(0) == output.dim(0) && x.dim(0) != 1;
  const Value sum = Reduce(nnacl::ReduceMode::kSum, x, is_batch ? IntVector(AxesAfterFirst(x)) : IntVector());
  const Value zero = sum * 0;
  return is_batch && output.rank() > 1 ? Unsqueeze(zero, AxesAfterFirst(output)) : zero;
}

// A KV cache is appended to in place, which any node after the Concat would prevent.
bool IsAppendedTo(const Value& output) {
  const Node* concat = MadeBy(output, PrimType_Concat);
  return concat && !concat->input(0)->producer && !concat->input(0).is_constant() && !output.static_shape();
}

}  // namespace

void PropagateNonFinite(Graph& graph, const RoundedOperands& rounded) {
  if (rounded.empty()) return;
  Values checked;
  std::unordered_map<const ValueInfo*, Exposure> exposures;
  for (const Value& input : graph.inputs) exposures[input.get()].is_unchecked = IsFloat(input.dtype());
  for (const Node& node : graph.nodes()) {
    if (node.erased()) continue;
    for (size_t i = 0; i < node.inputs().size(); ++i) {
      if (!rounded.contains({&node, i})) continue;
      Exposure& exposure = exposures[node.input(i).get()];
      if (!std::exchange(exposure.is_unchecked, false)) continue;
      const Value source = SourceOf(node.input(i));
      const size_t index = std::ranges::find(checked, source) - checked.begin();
      if (index == checked.size()) checked.push_back(source);
      exposure.checks.insert(index);
    }
    Exposure all;
    for (const Value& operand : node.type == PrimType_Shape ? Values() : OperandsOf(node)) {
      const Exposure& exposure = exposures[operand.get()];
      all.is_unchecked |= exposure.is_unchecked;
      all.checks.insert(exposure.checks.begin(), exposure.checks.end());
    }
    for (const Value& output : node.outputs) exposures[output.get()] = all;
  }

  Values outputs = graph.outputs();
  for (Value& output : outputs) {
    if (!IsFloat(output.dtype()) || IsAppendedTo(output)) continue;
    Value zero;
    for (const size_t index : exposures[output.get()].checks) {
      const Value next = ZeroIfFinite(checked[index], output);
      zero = zero ? zero + next : next;
    }
    if (!zero) continue;
    const Value marked = output - Cast(zero, output.dtype());
    marked->type.shape = output.type().shape;
    output = marked;
  }
  graph.SetOutputs(outputs);
}

}  // namespace linnet::converter
