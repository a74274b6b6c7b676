// Computes values of a graph on the reference kernels, starting from whichever values are known.
#ifndef CONVERTER_CHECK_INTERPRETER_H_
#define CONVERTER_CHECK_INTERPRETER_H_

#include <random>
#include <unordered_map>
#include <unordered_set>

#include "converter/check/budget.h"
#include "converter/check/subset.h"

namespace linnet::converter {

// Empty for a value that must be computed.
using Known = std::function<std::optional<Array>(const Value&)>;

class Interpreter {
 public:
  Interpreter(Known known, Budget& budget) : known_(std::move(known)), budget_(budget) {}

  // From now on, scales each float that a node reads by 1 + size or 1 - size, as the seed decides. With
  // the seed 0 it is always 1 + size.
  void Perturb(double size, unsigned seed);

  // The nodes that Compute would run, in order.
  std::vector<const Node*> NodesFor(const Value& target);
  // From now on, the nodes that it covers compute only that subset. It is borrowed.
  void Restrict(const Subset* subset) { subset_ = subset; }

  // The tensor itself, or those in a list. Fails as a run would, and throws OverBudget.
  Arrays Compute(const Value& target);
  // A constant, or a value that has been computed.
  const Array& Get(const Value& value) const;
  // Runs every node of a main graph.
  void RunAll(const Graph& graph);

  // What has run: the nodes of the main graph, in order, and the bodies.
  const std::vector<const Node*>& nodes() const { return nodes_; }
  const std::unordered_set<const Graph*>& bodies() const { return bodies_; }
  bool met_random() const { return met_random_; }
  bool met_narrow_float() const;
  bool met_nan() const;

 private:
  bool IsAvailable(const Value& value);

  Array Operand(const Value& value);
  void Run(const Node& node);
  Arrays RunKernel(const Node& node);
  Arrays RunBody(const Graph& body, const Arrays& arguments);
  Arrays RunLoop(const Node& node);
  void Flatten(const Array& array, Arrays& leaves) const;

  Known known_;
  Budget& budget_;
  std::unordered_map<const ValueInfo*, Array> values_;
  std::vector<const Node*> nodes_;
  std::unordered_set<const Graph*> bodies_;
  Boxes boxes_;
  const Subset* subset_ = nullptr;
  double perturbation_ = 0;
  bool has_random_signs_ = false;
  std::minstd_rand signs_;
  bool met_random_ = false;
};

}  // namespace linnet::converter

#endif  // CONVERTER_CHECK_INTERPRETER_H_
