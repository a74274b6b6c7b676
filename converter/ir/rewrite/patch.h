// Rewrites a graph by rules. A rule only builds replacements; Rewrite alone puts them in place.
#ifndef CONVERTER_IR_REWRITE_PATCH_H_
#define CONVERTER_IR_REWRITE_PATCH_H_

#include "converter/ir/builder.h"
#include "converter/ir/rewrite/pattern.h"

namespace linnet::converter {

// Values, and equal ones to take their places. An empty patch changes nothing.
struct Patch {
  Values before, after;
};

// A rule looks at one node, with a cursor just before it. It may replace that node's results, and those of later nodes
// of the same graph. What it builds and does not use is erased. It does not apply if it asks for a rank that is
// unknown.
class Rule {
 public:
  // These two replace the node's first result, unless they return an empty value.
  Rule(Pattern pattern, Match::Accept build);
  Rule(Value (*build)(const Node&));
  Rule(std::function<Patch(const Node&)> build) : build_(std::move(build)) {}
  Rule(Patch (*build)(const Node&)) : build_(build) {}

  Patch operator()(const Node& node) const { return build_(node); }

 private:
  std::function<Patch(const Node&)> build_;
};

// Whether the nodes that a rule makes are offered to the rules in turn.
enum class Revisit : bool { kNo, kYes };

// Applies the first rule that fits to each node in order, bodies included, in time linear in the size of the graph.
// Replacements inherit names, shapes and source tensors, and nodes that fall out of use are erased. New nodes record
// the pass that the caller's cursor names.
void Rewrite(Graph& graph, const std::vector<Rule>& rules, Revisit revisit = Revisit::kYes);

// For rules: a node like `node`, with other inputs and some other attributes.
Values Rebuild(const Node& node, Values inputs, const Attributes& changes = {});
// The same, with other values for only some of its inputs.
Value RebuildWith(const Node& node, std::initializer_list<std::pair<size_t, Value>> inputs,
                  const Attributes& changes = {});

}  // namespace linnet::converter

#endif  // CONVERTER_IR_REWRITE_PATCH_H_
