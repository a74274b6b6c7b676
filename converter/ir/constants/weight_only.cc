#include "converter/ir/constants/weight_only.h"

#include <cmath>

#include "converter/ir/rewrite/patch.h"
#include "nnacl/ops/quantized/weight_only.h"

namespace linnet::converter {
namespace {

Attributes LayoutOf(const QuantizedWeight& weight) {
  return {{nnacl::kScaleBlock, weight.block_size}, {nnacl::kZeroPoint, weight.zero_point}};
}

}  // namespace

QuantizedWeight QuantizedWeight::Packed() const {
  QuantizedWeight packed = *this;
  for (Value* part : {&packed.codes, &packed.scales, &packed.zero_points}) {
    if (*part) *part = Emit(PrimType_PackPanels, {*part});
  }
  return packed;
}

size_t QuantizedWeight::bytes() const {
  size_t total = 0;
  for (const Value& part : {codes, scales, zero_points}) total += part ? nnacl::ByteSize(part.tensor()) : 0;
  return total;
}

Value QuantizedWeight::Widened() const {
  return Emit(PrimType_WidenPanels, {codes, scales, zero_points}, LayoutOf(*this));
}

Value QuantizedWeight::Rows(const Value& indices) const {
  return Emit(PrimType_GatherWidened, {codes, scales, zero_points, indices}, LayoutOf(*this));
}

Value QuantizedWeight::Multiply(const Value& x, const Value& bias, const Value& residual,
                                const Attributes& activation) const {
  return Emit(PrimType_BlockedFullConnection, {x, codes, bias, residual, scales, zero_points},
              LayoutOf(*this).With(activation).With({{nnacl::kNarrowWeights, is_narrow}}));
}

bool TakesQuantizedWeight(const Node& node, size_t input) {
  const Value& weight = node.input(input);
  if (!weight.is_constant() || weight.dtype() != DataType_Float32 || weight.type().format != Format_Plain ||
      weight.rank() < 2 || weight.tensor().count() == 0 || (node.op().input(input).flags & nnacl::kPanels) == 0) {
    return false;
  }
  // A small table is more likely to hold sizes or anchors than weights.
  constexpr int64_t kMinTableSize = 1 << 14;
  if (node.type == PrimType_Gather)
    return weight.axis(node.Get(nnacl::kAxis)) == 0 && weight.tensor().count() >= kMinTableSize;
  return node.op().input(input).types.empty();
}

Values WithQuantizedWeight(const Node& node, size_t input, const QuantizedWeight& weight) {
  if (node.type == PrimType_Gather) return {weight.Rows(node.input(1))};
  Values inputs = node.inputs();
  inputs[input] = weight.Widened();
  return Rebuild(node, std::move(inputs));
}

Value AsFloat16(const Value& constant) {
  // Halfway between the largest float16 and the next power of two.
  constexpr float kOverflows = 65520;
  const std::span numbers(constant.tensor().data<float>(), constant.tensor().count());
  const auto overflows = [](float number) { return std::isfinite(number) && std::abs(number) >= kOverflows; };
  return std::ranges::any_of(numbers, overflows) ? Value() : Cast(constant, DataType_Float16);
}

}  // namespace linnet::converter
