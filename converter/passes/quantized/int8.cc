#include "converter/passes/quantized/int8.h"

#include <numeric>

#include "converter/passes/passes.h"
#include "nnacl/ops/quantized/quantize.h"

namespace linnet::converter {
namespace {

// More than any exporter puts between two layers, or spells an activation with.
constexpr int kMaxChainLength = 12;

Value AllBytes(DataType dtype) {
  std::array<uint8_t, UINT8_MAX + 1> bytes{};
  std::iota(bytes.begin(), bytes.end(), 0);
  return Constant(dtype, {std::ssize(bytes)}, bytes.data());
}

// int8 numbers plus 128. Without any, that of a zero.
Value Raised(const Value& x) {
  constexpr int kOffset = 128;
  return x ? Cast(Cast(x, DataType_Int32) + kOffset, DataType_UInt8) : Scalar(DataType_UInt8, kOffset);
}

// The same for a tensor, by making it unsigned at its source.
Value Unsigned(const Value& x, int depth = kMaxChainLength) {
  const Node* node = depth > 0 ? x->producer : nullptr;
  Value raised;
  if (node && node->type == PrimType_Quantize && IsPerTensor(*node)) {
    raised = RebuildWith(*node, {{2, Raised(node->input(2))}}, {{nnacl::kTo, DataType_UInt8}});
  } else if (node && PicksElements(*node)) {
    raised = PickFrom(*node, x, Unsigned(node->input(0), depth - 1));
  } else {
    return Emit(PrimType_TableLookup, {x, Raised(AllBytes(DataType_Int8))});
  }
  // The self-check starts from these, so that a tie which went the other way does not spread.
  if (const std::optional<SourceTensor>& source_tensor = x->source_tensor; source_tensor && raised->producer)
    raised->source_tensor = {source_tensor->id, source_tensor->perm, true};
  return raised;
}

Value DequantizeUnsigned(const Node& node) {
  if (node.type != PrimType_Dequantize || node.input(0).dtype() != DataType_Int8 || !IsPerTensor(node)) return {};
  return RebuildWith(node, {{0, Unsigned(node.input(0))}, {2, Raised(node.input(2))}});
}

// Evaluates a function of one tensor of bytes, for each of the 256.
class Tabulation {
 public:
  // Empty unless `value` is such a function.
  Value Of(const Value& value) {
    if (value.is_constant()) return value.tensor().count() == 1 ? Reshape(value, Integers{}) : Value();
    const Node* node = value->producer;
    const bool is_table = node && node->type == PrimType_TableLookup && node->input(1).is_constant();
    if (nnacl::kInt8Types.contains(value.dtype()) && !(is_table && HasOneUse(value))) {
      if (!source_) source_ = value;
      return source_ == value ? AllBytes(value.dtype()) : Value();
    }
    if (!node || --budget_ < 0) return {};
    const bool is_function = node->op().fusion == nnacl::Fusion::kElementwise || is_table ||
                             (node->type == PrimType_Dequantize && IsPerTensor(*node));
    if (!is_function || node->op().impure) return {};
    Values inputs = node->inputs();
    for (Value& input : std::span(inputs).first(is_table ? 1 : inputs.size())) {
      if (input && !(input = Of(input))) return {};
    }
    return Rebuild(*node, std::move(inputs)).front();
  }

  const Value& source() const { return source_; }

 private:
  Value source_;
  int budget_ = 2 * kMaxChainLength;
};

std::optional<Stored> StoredAs(const Value& real, DataType dtype, int depth) {
  const Node* node = depth > 0 ? real->producer : nullptr;
  if (node && node->type == PrimType_Dequantize && node->input(0).dtype() == dtype && IsPerTensor(*node))
    return Stored{node->input(0), node->input(1), node->input(2)};
  std::optional<Stored> stored =
      node && PicksElements(*node) ? StoredAs(node->input(0), dtype, depth - 1) : std::nullopt;
  // A negative scale would turn a maximum into a minimum.
  if (!stored || (!node->op().view && !(stored->scale.scalar().value_or(0) > 0))) return std::nullopt;
  stored->bytes = PickFrom(*node, real, stored->bytes);
  return stored;
}

}  // namespace

bool IsPerTensor(const Node& node) {
  const auto is_single = [](const Value& operand) { return operand.has_rank() && Product(operand.shape()) == 1; };
  return is_single(node.input(1)) && (!node.input(2) || is_single(node.input(2)));
}

bool PicksElements(const Node& node) {
  return node.op().view || (node.type == PrimType_MaxPoolFusion && node.outputs.size() == 1);
}

Value PickFrom(const Node& node, const Value& picked, const Value& x) {
  Values inputs = node.inputs();
  inputs[0] = x;
  Value result = Rebuild(node, std::move(inputs))[std::ranges::find(node.outputs, picked) - node.outputs.begin()];
  if (result->producer) result->type.shape = picked.type().shape;
  return result;
}

std::optional<Stored> StoredAs(const Value& real, DataType dtype) { return StoredAs(real, dtype, kMaxChainLength); }

Value AsTableLookup(const Node& quantize, const Value& real) {
  Tabulation tabulation;
  const Value results = tabulation.Of(real), &source = tabulation.source();
  if (!results || !source || source.rank() != real.rank()) return {};
  const Value table = RebuildWith(quantize, {{0, results}});
  if (!table.is_constant()) return {};
  const bool changes = table.dtype() != source.dtype() || table.integers() != AllBytes(source.dtype()).integers();
  return changes ? Emit(PrimType_TableLookup, {source, table}) : source;
}

void MakeInt8Unsigned(Graph& graph) { Rewrite(graph, {DequantizeUnsigned}, Revisit::kNo); }

void DequantizeForEachReader(Graph& graph) {
  ForEachNode(graph, [](Node& node) {
    const auto takes_it_over = [&](const Use& use) {
      const PrimType type = use.node->type;
      return type != PrimType_NONE && &use.node->graph() == &node.graph() &&
             (use.node->op().fusion == nnacl::Fusion::kElementwise || type == PrimType_ReduceFusion ||
              type == PrimType_Resize || type == PrimType_AvgPoolFusion || type == PrimType_Quantize ||
              type == PrimType_Softmax);
    };
    if (node.type != PrimType_Dequantize || node.input(0).is_constant() || !IsPerTensor(node) ||
        !(nnacl::kInt8Types | DataType_Int16).contains(node.input(0).dtype()) ||
        !std::ranges::all_of(node.output()->uses, takes_it_over))
      return;
    while (node.output()->uses.size() > 1) {
      const auto [reader, index] = node.output()->uses.back();
      const Cursor cursor(*reader, node.origin);
      reader->SetInput(index, Rebuild(node, node.inputs()).front());
    }
  });
}

}  // namespace linnet::converter
