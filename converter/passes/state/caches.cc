#include "converter/passes/state/caches.h"

#include "converter/ir/invocation.h"
#include "converter/ir/rewrite/patch.h"
#include "converter/ir/shorthand.h"
#include "converter/passes/masks.h"
#include "converter/passes/passes.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/nn/attention.h"

namespace linnet::converter {
namespace {

// Computes a value that follows from the numbers of an attention's queries and keys.
class MaskTrial {
 public:
  MaskTrial(const Node& attention, int64_t queries, int64_t keys)
      : attention_(attention), queries_(queries), keys_(keys) {}

  // Empty if it needs anything else.
  Value Of(const Value& value, int depth = 0) {
    constexpr int kMaxDepth = 100;
    if (!value || value.is_constant()) return value;
    const auto [known, is_new] = results_.try_emplace(value.get());
    Value& result = known->second;
    const Node* node = value->producer;
    if (!is_new || !node || !node->bodies.empty() || node->op().impure || depth > kMaxDepth) return result;
    if (const std::optional<Integers> elements = NumbersOf(value->elements), shape = value.static_shape();
        elements && shape)
      return result = Cast(Constant(DataType_Int64, *shape, elements->data()), value.dtype());
    Values inputs;
    for (const Value& input : node->inputs()) {
      if (input && !inputs.emplace_back(Of(input, depth + 1))) return {};
      if (!input) inputs.emplace_back();
    }
    const Arrays outputs = Evaluate(node->type, Samples(inputs), node->attributes, node->outputs.size());
    return result = Value(outputs[std::ranges::find(node->outputs, value) - node->outputs.begin()]);
  }

 private:
  std::optional<int64_t> NumberOf(const Dim& size) const {
    for (const int64_t keys : {0, 1}) {
      for (const int64_t queries : {0, 1, -1}) {
        const Dim rest = size - attention_.input(1).dim(2) * keys - attention_.input(0).dim(2) * queries;
        if (rest.is_static()) return rest.value() + keys * keys_ + queries * queries_;
      }
    }
    return std::nullopt;
  }

  std::optional<Integers> NumbersOf(const std::optional<Sizes>& sizes) const {
    Integers numbers;
    for (const Dim& size : sizes.value_or(Sizes{Dim::Unknown()})) {
      const std::optional<int64_t> number = NumberOf(size);
      if (!number) return std::nullopt;
      numbers.push_back(*number);
    }
    return numbers;
  }

  const Node& attention_;
  const int64_t queries_, keys_;
  std::unordered_map<const ValueInfo*, Value> results_;
};

struct MaskKind {
  bool hides_nothing = true, hides_future = true;
};

// The trial with the most keys shows a window, or chunks, of any size that a run can meet.
MaskKind KindOfMask(const Node& attention, int64_t context) {
  // The mildest bias with which models hide a key; and the most keys that a trial is worth.
  constexpr double kHidden = -1e4;
  constexpr int64_t kMaxContext = 1 << 21;
  if (context > kMaxContext) return {false, false};
  const Dim &new_tokens = attention.input(0).dim(2), past = attention.input(1).dim(2) - new_tokens;
  MaskKind kind{.hides_future = past.is_never_negative()};
  for (const auto& [count, before] : {std::pair<int64_t, int64_t>(1, 0), {5, 0}, {1, 6}, {4, 7}, {2, context - 2}}) {
    const int64_t queries = new_tokens.is_static() ? new_tokens.value() : count,
                  keys = std::min(before + queries, context);
    const Value mask = past.is_static() || queries > keys
                           ? Value()
                           : MaskTrial(attention, queries, keys).Of(attention.input(nnacl::kAttentionMask));
    if (!mask || mask.rank() < 2) return {false, false};
    kind.hides_future =
        kind.hides_future && mask.dim(-2) == queries && mask.dim(-1) == keys && HidesJustFuture(mask, kHidden);
    kind.hides_nothing =
        kind.hides_nothing && std::ranges::all_of(mask.numbers(), [](double bias) { return bias == 0; });
  }
  return kind;
}

bool ReadsOnlyShape(const Use& use) {
  return use.node->type != PrimType_NONE && (use.node->op().input(use.index).flags & nnacl::kShapeOnly) != 0;
}

bool TakesNarrow(const Use& use) {
  return use.node->type != PrimType_NONE && (use.node->op().input(use.index).flags & nnacl::kMayBeNarrow) != 0;
}

// A float16 model widens all of its cache for each token.
void SkipWidening(const Value& present) {
  for (const Use& use : std::vector(present->uses)) {
    if (use.node->type != PrimType_Cast || use.node->output().dtype() != DataType_Float32) continue;
    for (const Use& reader : std::vector(use.node->output()->uses)) {
      if (TakesNarrow(reader)) reader.node->SetInput(reader.index, present);
    }
  }
}

class CacheNarrower {
 public:
  CacheNarrower(Model& model, std::vector<StatePair>& pairs) : model_(model), pairs_(pairs) {}

  // False if it is no cache that only attention reads.
  bool Narrow(StatePair pair, CacheType type) {
    const Value past = graph_.inputs[pair.input], present = graph_.outputs()[pair.output];
    Node* concat = MadeBy(present, PrimType_Concat);
    if (!concat || concat->inputs().size() != 2 || concat->input(0) != past || past.rank() != 4 ||
        past.axis(concat->Get(nnacl::kAxis)) != 2 || !past.static_dim(3) ||
        model_.interface.inputs[pair.input].default_value)
      return false;
    if (past.dtype() == DataType_Float16) SkipWidening(present);
    if (past.dtype() != DataType_Float32 || type == CacheType::kFloat32)
      return past.dtype() == (type == CacheType::kFloat32 ? DataType_Float32 : DataType_Float16) &&
             type != CacheType::kInt8;
    const auto is_result = [&](const Use& use) { return use.node == &graph_.result() && use.index == pair.output; };
    if (!std::ranges::all_of(past->uses, [&](const Use& use) { return use.node == concat || ReadsOnlyShape(use); }) ||
        !std::ranges::all_of(present->uses,
                             [&](const Use& use) { return is_result(use) || ReadsOnlyShape(use) || TakesNarrow(use); }))
      return false;
    const Cursor cursor(*concat, concat->origin);
    const Value rows = concat->input(1);
    constexpr float kMaxFloat16 = 65504;
    concat->SetInput(
        1, type == CacheType::kInt8
               ? Quantized(rows, pair)
               : Cast(Activate(rows, {nnacl::ActivationKind::kClamp, -kMaxFloat16, kMaxFloat16}), DataType_Float16));
    for (Type* own : {&past->type, &present->type, &model_.interface.inputs[pair.input].type,
                      &model_.interface.outputs[pair.output].type})
      own->dtype = concat->input(1).dtype();
    return true;
  }

 private:
  // Its scales become a cache too.
  Value Quantized(const Value& rows, const StatePair& pair) {
    constexpr double kMaxCode = 127, kMinScale = 1e-30;
    if (!model_.interface.variables.empty()) BadOption("a model with variables cannot have an int8 cache");
    const Value scales =
        Max(Reduce(nnacl::ReduceMode::kMax, Emit(PrimType_Abs, {rows}), {-1}, true) / kMaxCode, kMinScale);
    Port input = model_.interface.inputs[pair.input], output = model_.interface.outputs[pair.output];
    for (Port* port : {&input, &output}) {
      port->name += ".scales";
      port->alias.clear();
      if (port->type.shape) port->type.shape->back() = 1;
    }
    Type type = graph_.inputs[pair.input].type();
    type.shape->back() = 1;
    const Value past = graph_.inputs.emplace_back(type), present = Concat({past, scales}, 2);
    past->name = input.name;
    for (const Use& use : std::vector(graph_.outputs()[pair.output]->uses)) {
      if (TakesNarrow(use)) use.node->SetInput(use.index == 1 ? nnacl::kKeyScales : nnacl::kValueScales, present);
    }
    pairs_.push_back({model_.interface.inputs.size(), model_.interface.outputs.size(), pair.first_shape});
    pairs_.back().first_shape.back() = 1;
    model_.interface.inputs.push_back(std::move(input));
    model_.interface.outputs.push_back(std::move(output));
    graph_.result().SetInput(graph_.outputs().size(), present);
    return Cast(rows / scales + (nnacl::kCacheZeroPoint + 0.5), DataType_UInt8);
  }

  Model& model_;
  Graph& graph_ = *model_.graph;
  std::vector<StatePair>& pairs_;
};

}  // namespace

void DropPlainMasks(Graph& graph, int64_t context) {
  std::map<const ValueInfo*, MaskKind> kinds;
  for (Node* attention : AttentionsOf(graph)) {
    Node& node = *attention;
    if (!node.input(nnacl::kAttentionMask) || !node.input(0).has_rank() || !node.input(1).has_rank()) continue;
    const auto [entry, is_new] = kinds.try_emplace(node.input(nnacl::kAttentionMask).get(), MaskKind{false, false});
    try {
      if (is_new) entry->second = KindOfMask(node, context);
    } catch (const Failure&) {
      // The mask cannot be made for so many keys, and so it stays.
      continue;
    }
    if (!entry->second.hides_nothing && !entry->second.hides_future) continue;
    node.SetInput(nnacl::kAttentionMask, {});
    node.attributes.Set({nnacl::kMaxFill, 0.0});
    if (entry->second.hides_future) node.attributes.Set({nnacl::kCausal, true});
  }
  RemoveDeadCode(graph);
}

void NarrowCaches(Model& model, std::vector<StatePair>& pairs, CacheType type, bool is_required) {
  bool has_one = false;
  for (size_t i = 0, count = pairs.size(); i < count; ++i)
    has_one = CacheNarrower(model, pairs).Narrow(pairs[i], type) || has_one;
  if (is_required && !has_one)
    BadOption(
        "no state of the model is a KV cache that can have that type; it must be one that only fused attention reads");
  if (!pairs.empty()) RemoveDeadCode(*model.graph);
}

}  // namespace linnet::converter
