// Operators on float16 and the like compute in float32, between two Casts. This pass decides, for all the readers of a
// tensor at once, whether its rounding happens. It is left out if they only calculate with it, so that the Casts cancel
// and no longer part nodes that could fuse. It stays if one of them could tell: by comparing, storing or returning it.
#include <ranges>
#include <unordered_map>

#include "converter/ir/rewrite/patch.h"
#include "converter/passes/passes.h"
#include "nnacl/ops/common/minifloat.h"
#include "nnacl/ops/math/reduce.h"

namespace linnet::converter {
namespace {

// Where a tensor's elements must be rounded, if they belong to a narrow type.
enum class RoundingNeed : uint8_t {
  kNowhere,
  // After its only reader, which hands them on unchanged. So a ReLU stays next to its layer.
  kLater,
  kHere,
};

bool IsNarrow(const Value& value) { return nnacl::kMinifloats.contains(value.dtype()); }

bool IsWidening(const Node& node) {
  return node.type == PrimType_Cast && IsNarrow(node.input(0)) && node.output().dtype() == DataType_Float32;
}

// A rounding that the source model did not ask for with a Cast of its own.
bool IsImplicitRounding(const Node* node) {
  return node && node->narrows_result && IsNarrow(node->output()) && node->input(0).dtype() == DataType_Float32;
}

// It takes any type, and can as well work on the wide elements.
bool MovesElements(const Node& node) {
  constexpr std::array kMovers{PrimType_Concat,          PrimType_Stack,     PrimType_PadFusion, PrimType_TileFusion,
                               PrimType_Select,          PrimType_Gather,    PrimType_GatherD,   PrimType_GatherNd,
                               PrimType_ScatterElements, PrimType_ScatterNd, PrimType_Resize};
  return node.op().view || std::ranges::count(kMovers, node.type) > 0;
}

// Its results are elements of its operands, but for their signs. Rounding the one is rounding the other.
bool ChoosesElements(const Node& node) {
  constexpr std::array kChoosers{PrimType_Abs,     PrimType_Neg,  PrimType_Maximum,
                                 PrimType_Minimum, PrimType_Clip, PrimType_MaxPoolFusion};
  if (node.type == PrimType_Activation) return ActivationOf(node).kind == nnacl::ActivationKind::kClamp;
  if (node.type != PrimType_ReduceFusion) return std::ranges::count(kChoosers, node.type) > 0;
  const nnacl::ReduceMode mode = node.Get(nnacl::kReduceMode);
  return mode == nnacl::ReduceMode::kMax || mode == nnacl::ReduceMode::kMin;
}

// Rounding neither makes a NaN nor hides one, and attention's guard against NaN must fuse.
bool TestsForNan(const Node& node) {
  const auto source = [&](size_t index) {
    const Node* cast = node.input(index)->producer;
    return cast && IsWidening(*cast) ? cast->input(0) : node.input(index);
  };
  return node.type == PrimType_NotEqual && source(0) == source(1);
}

// Whether the last digit of an operand can change the whole result.
bool MakesDecisions(const Node& node) {
  constexpr std::array kSteps{PrimType_Floor, PrimType_Ceil,     PrimType_Round,     PrimType_Sign,
                              PrimType_Mod,   PrimType_FloorMod, PrimType_TopKFusion};
  if (node.type == PrimType_Quantize || TestsForNan(node)) return false;
  return std::ranges::count(kSteps, node.type) > 0 || std::ranges::any_of(node.outputs, [](const Value& output) {
           return !IsFloat(output.dtype()) && !output->uses.empty();
         });
}

class Roundings {
 public:
  explicit Roundings(const std::vector<Node*>& nodes) {
    for (const Node* node : std::views::reverse(nodes)) {
      for (const Value& output : node->outputs) {
        if (IsFloat(output.dtype())) SetNeed(output, NeedOfReaders(output));
      }
    }
  }

  void Apply(Node& node) {
    const Cursor cursor(node, node.origin);
    if (MovesElements(node) && IsNarrow(node.output()) && ShouldMoveWide(node)) return MoveWide(node);
    if (IsWidening(node)) {
      if (const Value wide = Unrounded(node.input(0))) ReplaceUses(node.output(), wide);
    } else if (node.type == PrimType_Shape) {
      if (const Value wide = Unrounded(node.input(0))) node.SetInput(0, wide);
    }
  }

 private:
  RoundingNeed NeedOf(const Value& value) const {
    const auto found = needs_.find(value.get());
    return found == needs_.end() ? RoundingNeed::kNowhere : found->second;
  }

  void SetNeed(const Value& value, RoundingNeed need) {
    if (need != RoundingNeed::kNowhere) needs_[value.get()] = need;
  }

  RoundingNeed NeedOfReader(const Node& reader, const Value& value) const {
    using enum RoundingNeed;
    if (reader.type == PrimType_NONE) return IsNarrow(value) ? kHere : kNowhere;
    if (MakesDecisions(reader)) return kHere;
    RoundingNeed after = kNowhere;
    for (const Value& output : reader.outputs) after = std::max(after, NeedOf(output));
    if (IsImplicitRounding(&reader)) return std::min(after, kLater);
    if (IsWidening(reader)) return after;
    if (!IsNarrow(value)) {
      if (reader.type == PrimType_Cast && IsNarrow(reader.output())) return kLater;
      return MovesElements(reader) || ChoosesElements(reader) ? after : kNowhere;
    }
    if (!MovesElements(reader) || reader.output().dtype() != value.dtype()) return kHere;
    // What joins a narrow KV cache is rounded first, so that the cache need not be widened and rounded again.
    return reader.op().view ? std::min(after, kLater) : after;
  }

  RoundingNeed NeedOfReaders(const Value& value) const {
    RoundingNeed need = RoundingNeed::kNowhere;
    size_t readers = 0;
    for (const auto& [reader, index] : value->uses) {
      if (reader->type != PrimType_NONE && (reader->op().input(index).flags & nnacl::kShapeOnly) != 0) continue;
      need = std::max(need, NeedOfReader(*reader, value));
      ++readers;
    }
    return readers > 1 && need != RoundingNeed::kNowhere ? RoundingNeed::kHere : need;
  }

  // The float32 tensor that all readers take in place of `value`, if any.
  Value Unrounded(const Value& value) const {
    const bool is_skipped = value && IsImplicitRounding(value->producer) && NeedOf(value) != RoundingNeed::kHere;
    return is_skipped ? value->producer->input(0) : Value();
  }

  bool ShouldMoveWide(const Node& node) const {
    if (std::ranges::any_of(node.inputs(), [&](const Value& input) { return static_cast<bool>(Unrounded(input)); }))
      return true;
    // Fusions look through views, so a rounded tensor is widened before those. But not all of a cache for one slice.
    const Value& x = node.input(0);
    const auto is_read_wide = [&](const Value& output) { return NeedOf(output) == RoundingNeed::kNowhere; };
    return node.op().view && !x.is_constant() && std::ranges::all_of(node.outputs, is_read_wide) &&
           (node.type != PrimType_StridedSlice || IsImplicitRounding(x->producer));
  }

  void MoveWide(const Node& node) {
    const DataType narrow = node.output().dtype();
    Values inputs = node.inputs();
    for (Value& input : inputs) {
      if (input && input.dtype() == narrow) input = Unrounded(input) ? Unrounded(input) : Cast(input, DataType_Float32);
    }
    Node& wide = Cursor::Current().Insert(node.type, inputs, node.attributes);
    for (const Value& output : node.outputs) {
      wide.AddOutput(Value(Type{DataType_Float32, output.type().shape}));
      const Value rounded = Cast(wide.outputs.back(), narrow);
      rounded->producer->narrows_result = true;
      SetNeed(rounded, NeedOf(output));
      ReplaceUses(output, rounded);
    }
  }

  // No value is freed during the pass, so no address is used twice.
  std::unordered_map<const ValueInfo*, RoundingNeed> needs_;
};

}  // namespace

void KeepFloatsWide(Graph& graph) {
  std::vector<Node*> nodes;
  ForEachNode(graph, [&](Node& node) { nodes.push_back(&node); });
  if (std::ranges::none_of(nodes, IsImplicitRounding)) return;
  Roundings roundings(nodes);
  for (Node* node : nodes) roundings.Apply(*node);
  // The roundings that are left are part of what the model means.
  ForEachNode(graph, [](Node& node) { node.narrows_result = false; });
}

}  // namespace linnet::converter
