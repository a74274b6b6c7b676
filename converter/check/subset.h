// A few slices of a tensor, which the reference kernels can compute where the whole would take too long.
#ifndef CONVERTER_CHECK_SUBSET_H_
#define CONVERTER_CHECK_SUBSET_H_

#include "converter/check/dry_run.h"

namespace linnet::converter {

// Some indices of one axis. The nodes before the tensor compute only those too, as far back as each index depends on no
// other: the rows of a product, the queries of attention, or the output channels of a convolution.
class Subset {
 public:
  // `nodes` compute `target`, in order. Empty if the whole takes no more than `work`, or if no axis can be thinned out.
  static std::optional<Subset> Choose(const Value& target, std::span<const Node* const> nodes, const DryRun& shapes,
                                      double work);

  // Of the whole target.
  Array Pick(const Array& whole) const { return Pick(whole, axis_); }

  bool Covers(const Node& node) const { return input_axes_.contains(&node); }
  // For such a node: its operands, given those that earlier nodes have computed.
  Arrays OperandsOf(const Node& node, Arrays computed) const;
  // And the shape of its result.
  Integers ShapeOf(const Node& node) const;

 private:
  Subset(const DryRun& shapes, int axis) : shapes_(&shapes), axis_(axis) {}

  // Returns the work of the nodes that it covers.
  double Spread(const Value& target, std::span<const Node* const> nodes);
  Array Pick(const Array& whole, int axis) const;

  const DryRun* shapes_;
  int axis_;
  Array indices_;
  // Of the covered nodes' results, and of each of their inputs that has one.
  std::unordered_map<const ValueInfo*, int> axes_;
  std::unordered_map<const Node*, std::vector<std::optional<int>>> input_axes_;
};

}  // namespace linnet::converter

#endif  // CONVERTER_CHECK_SUBSET_H_
