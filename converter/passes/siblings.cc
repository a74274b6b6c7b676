// Merges layers that read the same input into one, whose result is then split into views.
#include "converter/ir/shorthand.h"
#include "converter/passes/axes.h"
#include "converter/passes/passes.h"
#include "converter/passes/shared_weights.h"
#include "nnacl/ops/common/attributes.h"

namespace linnet::converter {
namespace {

using Layers = std::vector<const Node*>;

// Exporters put a reshape, a transpose and perhaps a slice between a projection and its heads.
constexpr int kMaxViews = 4;

// Of one weight: more than a network has blocks, and few enough to look at them all for each.
constexpr size_t kMaxReaders = 64;

int64_t WidthOf(const Node& layer) { return layer.input(1).dim(0).value(); }

bool IsPlainLayer(const Node& node) {
  return (node.type == PrimType_FullConnection || node.type == PrimType_Conv2DFusion) &&
         MadeBy(node.output(), node.type) && node.input(1).is_constant() && node.input(1)->uses.size() <= kMaxReaders &&
         (!node.input(2) || node.input(2).is_constant()) && !node.input(3);
}

// Whether the joined weights would take the place of the separate ones. A shared weight must meet the same others at
// each of its readers, as in ALBERT, whose blocks all have the same projections.
bool JoinsWithoutCopies(const Layers& layers) {
  if (std::ranges::all_of(layers, [](const Node* layer) { return CanCopyForEachReader(layer->input(1)); })) return true;
  const auto inputs_of_readers = [](const Node* layer) {
    std::vector<const ValueInfo*> inputs;
    for (const Use& use : layer->input(1)->uses) inputs.push_back(use.node->input(0).get());
    std::ranges::sort(inputs);
    return inputs;
  };
  const std::vector<const ValueInfo*> first = inputs_of_readers(layers[0]);
  return std::ranges::adjacent_find(first) == first.end() &&
         std::ranges::all_of(layers, [&](const Node* layer) { return inputs_of_readers(layer) == first; });
}

// Whether two layers differ only in their weights, their biases and how many channels they make.
bool AreAlike(const Node& a, const Node& b) {
  if (a.type != b.type || !IsPlainLayer(a) || !IsPlainLayer(b) || &a.graph() != &b.graph()) return false;
  const Sizes &first = a.input(1).shape(), &second = b.input(1).shape();
  const Attributes any_groups{{nnacl::kGroups, 1}};
  return a.attributes.With(any_groups) == b.attributes.With(any_groups) &&
         std::equal(first.begin() + 1, first.end(), second.begin() + 1, second.end());
}

// `node`, then the other readers of its input that pass the same test. They come after it, or they would have taken it
// along already.
Layers SiblingsThat(const Node& node, bool (*test)(const Node&)) {
  Layers group{&node};
  if (!IsPlainLayer(node) || !test(node)) return group;
  for (const Use& use : node.input(0)->uses) {
    if (use.node != &node && use.index == 0 && AreAlike(node, *use.node) && test(*use.node)) group.push_back(use.node);
  }
  return group;
}

Patch Merge(const Layers& layers, const Value& x, const Attributes& changes = {}) {
  if (layers.size() < 2 || !JoinsWithoutCopies(layers)) return {};
  Values results, weights, biases;
  Integers widths;
  bool has_bias = false;
  for (const Node* layer : layers) {
    const Value& bias = layer->input(2);
    results.push_back(layer->output());
    weights.push_back(layer->input(1));
    widths.push_back(WidthOf(*layer));
    biases.push_back(bias ? bias : Value(Array::Allocate(x.dtype(), {&widths.back(), 1})));
    has_bias = has_bias || bias;
  }
  const Value joined = Concat(weights, 0);
  // Weights with different kinds of encoding stay apart.
  const auto is_encoded = [](const Value& weight) { return weight->encoding != nullptr; };
  if (!joined.is_constant() || (!joined->encoding && !joined->derivation && std::ranges::any_of(weights, is_encoded)))
    return {};
  const Value y = Rebuild(*layers[0], {x, joined, has_bias ? Concat(biases, 0) : Value()}, changes).front();
  return {results, Split(y, widths, -1)};
}

// Whether all readers take columns of a wider matrix as they are.
bool IsReadInPlace(const Value& value, int views) {
  return std::ranges::all_of(value->uses, [&](const Use& use) {
    const Node& reader = *use.node;
    if (reader.type == PrimType_NONE) return false;
    if (!reader.op().view) return (reader.op().input(use.index).flags & nnacl::kStrided) != 0;
    return views > 0 &&
           std::ranges::all_of(reader.outputs, [&](const Value& view) { return IsReadInPlace(view, views - 1); });
  });
}

// Queries, keys and values. One wide product reads its input once, and gives the threads more to share.
Patch MergeProjections(const Node& node) {
  if (node.type != PrimType_FullConnection) return {};
  return Merge(SiblingsThat(node, [](const Node& layer) { return IsReadInPlace(layer.output(), kMaxViews); }),
               node.input(0));
}

// activation(x a) * (x b)
Patch MergeGatedUnit(const Node& node) {
  if (node.type != PrimType_FullConnection) return {};
  Value half = node.output();
  if (HasOneUse(half) && half->uses[0].node->type == PrimType_Activation) half = half->uses[0].node->output();
  if (!HasOneUse(half) || half->uses[0].node->type != PrimType_MulFusion) return {};
  Value other = half->uses[0].node->input(1 - half->uses[0].index);
  if (HasOneUse(other) && MadeBy(other, PrimType_Activation)) other = other->producer->input(0);
  const bool fits = HasOneUse(other) && AreAlike(node, *other->producer) && other->producer->input(0) == node.input(0);
  return fits ? Merge({&node, other->producer}, node.input(0)) : Patch();
}

// The heads of a detector. A layer with one channel takes as long as one with a whole panel of them.
Patch MergeNarrowLayers(const Node& node) {
  if (node.type != PrimType_Conv2DFusion) return {};
  const Layers layers = SiblingsThat(
      node, [](const Node& layer) { return layer.Get(nnacl::kGroups) == 1 && WidthOf(layer) < nnacl::kPanelWidth; });
  int64_t width = 0;
  for (const Node* layer : layers) width += WidthOf(*layer);
  return nnacl::CeilDiv(width, nnacl::kPanelWidth) < std::ssize(layers) ? Merge(layers, node.input(0)) : Patch();
}

// Depthwise convolutions of all parts of a tensor are one of the whole.
Patch MergeDepthwiseParts(const Node& node) {
  if (node.type != PrimType_Split || node.output().axis(node.Get(nnacl::kAxis)) != node.output().rank() - 1) return {};
  Layers layers;
  int64_t channels = 0;
  for (const Value& part : node.outputs) {
    if (!HasOneUse(part) || part->uses[0].node->type != PrimType_Conv2DFusion) return {};
    const Node& layer = *layers.emplace_back(part->uses[0].node);
    if (!AreAlike(*layers[0], layer) || layer.Get(nnacl::kGroups) != WidthOf(layer) || part.dim(-1) != WidthOf(layer))
      return {};
    channels += WidthOf(layer);
  }
  return Merge(layers, node.input(0), {{nnacl::kGroups, channels}});
}

}  // namespace

void MergeSiblings(Graph& graph) {
  Rewrite(graph, {MergeGatedUnit, MergeProjections, MergeNarrowLayers}, Revisit::kNo);
  Rewrite(graph, {MergeDepthwiseParts});
}

}  // namespace linnet::converter
