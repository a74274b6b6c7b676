#include "converter/ir/builder.h"
#include "converter/ir/constants/content.h"
#include "converter/ir/hash.h"
#include "converter/passes/passes.h"

namespace linnet::converter {
namespace {

struct NodeHash {
  size_t operator()(const Node* node) const {
    uint64_t hash = node->type;
    for (const Value& input : node->inputs()) hash = Mix(hash, reinterpret_cast<uintptr_t>(input.get()));
    for (const Attribute& attribute : node->attributes) {
      hash = Mix(Mix(hash, BytesHash()(as_bytes(std::span(attribute.ints)))),
                 BytesHash()(as_bytes(std::span(attribute.floats))));
    }
    return hash;
  }
};

struct SameNode {
  bool operator()(const Node* a, const Node* b) const {
    return a->type == b->type && a->inputs() == b->inputs() && a->attributes == b->attributes &&
           a->outputs.size() == b->outputs.size();
  }
};

class Merger {
 public:
  void Visit(Graph& graph) {
    std::vector<const Node*> added;
    for (Node& node : graph.nodes()) {
      if (node.erased()) continue;
      MergeConstants(node);
      for (const auto& body : node.bodies) Visit(*body);
      if (node.type == PrimType_NONE || node.op().impure || Fold(node)) continue;
      if (const auto [first, is_new] = available_.insert(&node); is_new) {
        added.push_back(&node);
      } else {
        Replace(node, (*first)->outputs);
      }
    }
    // Nothing after a body can read what it computes.
    for (const Node* node : added) available_.erase(node);
  }

 private:
  static void Replace(Node& node, const Values& outputs) {
    for (size_t i = 0; i < outputs.size(); ++i) ReplaceUses(node.output(i), outputs[i]);
    node.Erase();
  }

  static bool Fold(Node& node) {
    if (!std::ranges::all_of(node.inputs(), [](const Value& input) { return !input || input.is_constant(); }))
      return false;
    const Cursor cursor(node, node.origin);
    const Values outputs = EmitMany(node.type, node.inputs(), node.attributes, node.outputs.size());
    if (!outputs[0].is_constant()) return false;
    Replace(node, outputs);
    return true;
  }

  void MergeConstants(const Node& node) {
    for (const Value& input : node.inputs()) {
      if (!input.is_constant() || canonical_.contains(input.get())) continue;
      const Value& first = pool_.Canonical(input);
      canonical_.insert(first.get());
      ReplaceUses(input, first);
    }
  }

  ConstantPool pool_;
  // So that a weight is hashed once, however many nodes read it.
  std::unordered_set<const ValueInfo*> canonical_;
  std::unordered_set<const Node*, NodeHash, SameNode> available_;
};

}  // namespace

void MergeDuplicates(Graph& graph) { Merger().Visit(graph); }

}  // namespace linnet::converter
