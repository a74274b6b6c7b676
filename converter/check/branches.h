// A run shows only the tensors of its main graph, and a merged decoder has all of its own inside one If.
#ifndef CONVERTER_CHECK_BRANCHES_H_
#define CONVERTER_CHECK_BRANCHES_H_

#include "converter/ir/graph.h"
#include "converter/ir/invocation.h"

namespace linnet::converter {

// Of branches and loops, at any depth.
size_t BodyCount(const Graph& graph);

// A graph in which each If whose condition is cheap to compute has given way to the branch that these inputs take.
class TakenPath {
 public:
  // It borrows a graph without any If, and copies another.
  TakenPath(Graph& graph, const Arrays& inputs);

  Graph& graph() const { return copy_ ? *copy_ : original_; }
  size_t inlined_branches() const { return inlined_branches_; }

 private:
  Graph& original_;
  std::unique_ptr<Graph> copy_;
  size_t inlined_branches_ = 0;
};

}  // namespace linnet::converter

#endif  // CONVERTER_CHECK_BRANCHES_H_
