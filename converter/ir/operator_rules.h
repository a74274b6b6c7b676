// What the converter must know of an operator beyond its declaration. Each file in converter/rules ends with a table:
//   const RuleTable kSignalRules{{{PrimType_Dft}, {.shapes = DftShape}}};
#ifndef CONVERTER_IR_OPERATOR_RULES_H_
#define CONVERTER_IR_OPERATOR_RULES_H_

#include <functional>
#include <optional>
#include <vector>

#include "converter/ir/graph.h"

namespace linnet::converter {

// A node that is about to be made.
struct Draft {
  PrimType type;
  Values inputs;
  Attributes attributes;
  size_t output_count;

  // Empty for an operand that is left out.
  Value input(size_t index) const { return index < inputs.size() ? inputs[index] : Value(); }
  template <typename Declared>
  auto Get(const Declared& declared) const {
    return attributes.Get(declared);
  }
};

// The shapes of a node's first outputs. It is empty where even the ranks are unknown.
using Shapes = std::vector<Sizes>;

// Two sizes that must be equal for a node to run.
struct SizeConstraint {
  Dim left, right;
  // Whether the node also runs if one of them is 1.
  bool broadcasts = false;
};

// Those that are not known to hold.
struct SizeConstraints {
  enum class Match : bool { kEqual, kBroadcast };

  void Require(const Dim& left, const Dim& right, Match match = Match::kEqual);
  // Aligned at their ends, as in NumPy, and without the last `skipped` axes.
  void Align(const Sizes& a, const Sizes& b, Match match, size_t skipped = 0);

  std::vector<SizeConstraint> list;
};

// Asks which axis of each input runs parallel to `axis` of the result: index i there is all that index i here reads.
struct ParallelAxes {
  // Answers for an input that is broadcast to the result.
  void Broadcast(size_t input);

  const Node& node;
  // With concrete shapes. An operand that is left out is null.
  std::vector<const nnacl::Tensor*> inputs;
  const nnacl::Tensor& y;
  int axis;
  // The answer. It starts without any.
  std::vector<std::optional<int>> axes;
};

// A node that is being rebuilt to work on transposed data: axis i of the new data is axis order[i] of the old.
struct Reordering {
  const Node& node;
  const Integers& order;
  // The data among them is transposed already, and the attribute `axis` will follow by itself.
  Values inputs;
  // The axes that the node names, as it had them. A result of lower rank lacks them.
  Integers named_axes;
};

// Any rule may be left out. Then the declaration decides: an elementwise operator broadcasts and works in any order,
// kLikeInput keeps a shape, and a view moves the elements of shape tensors.
struct OperatorRules {
  // For every size that the inputs may have. It fails on what is wrong for all sizes.
  Shapes (*shapes)(const Draft& draft) = nullptr;
  // Whether `shapes` is also asked where an input's rank is unknown.
  bool takes_unknown_ranks = false;
  // Says what the handles of a result refer to, or gives the type of what is taken from a list.
  void (*describe_items)(const Draft& draft, Type& result) = nullptr;
  // Sets the elements of results that are computed from shapes. They start as unknown.
  void (*elements)(const Draft& draft, const Values& outputs) = nullptr;
  // What it demands of its operands' sizes. They all have ranks.
  void (*constraints)(const Node& node, SizeConstraints& constraints) = nullptr;
  // Whether it can work on data that is stored in that order of axes, and how its other operands then change.
  bool (*works_in_order)(const Node& node, const Integers& order) = nullptr;
  bool (*reorder)(Reordering& change) = nullptr;
  // Lets the self-check compute a few slices of a large result.
  void (*parallel_axes)(ParallelAxes& query) = nullptr;
  // The multiplications, or the like, that go into one element of the first output.
  double (*depth)(const nnacl::Call& call) = nullptr;
};

struct RuleTable {
  struct Row {
    std::initializer_list<PrimType> types;
    OperatorRules rules;
  };

  RuleTable(std::initializer_list<Row> rows) noexcept;
};

// With the defaults filled in.
OperatorRules RulesOf(PrimType type);

// These apply the rules.
Shapes SymbolicShapes(const Draft& draft);
// The node's own shape rule may demand more. Its bodies are not looked at.
std::vector<SizeConstraint> SizeConstraintsOf(const Node& node);
bool WorksInOrder(const Node& node, const Integers& order);

// Rules that the defaults share with the tables.
Shapes BroadcastShapes(const Draft& draft);
// For an operator that only moves elements.
void MoveElements(const Draft& draft, const Values& outputs);
inline bool InAnyOrder(const Node& /*node*/, const Integers& /*order*/) { return true; }

}  // namespace linnet::converter

#endif  // CONVERTER_IR_OPERATOR_RULES_H_
