// The tables and attributes of TreeEnsemble.
#ifndef NNACL_OPS_NN_TREES_H_
#define NNACL_OPS_NN_TREES_H_

#include <cmath>

#include "nnacl/core/attribute.h"

namespace nnacl {

// TreeEnsemble(x [N, features], roots, branches [B, 4], thresholds [B], leaves [L + 1], targets, weights) -> [N,
// targets] Leaf i gives the weights from leaves[i] up to leaves[i + 1] to their targets. A root or a child is the index
// of a branch, or the bitwise complement of that of a leaf.

enum TreeInput : size_t {
  kTreeFeatures,
  kTreeRoots,
  kTreeBranches,
  kTreeThresholds,
  kTreeLeaves,
  kTreeTargets,
  kTreeWeights
};

// How a feature compares with a threshold. kUnordered is for NaN.
enum Relation : int32_t { kBelow = 1, kSame = 2, kAbove = 4, kUnordered = 8 };

struct TreeBranch {
  int32_t feature;
  // The set of relations that lead to `if_true`.
  int32_t relations;
  int32_t if_true, if_false;
};

enum class Aggregate { kSum, kMin, kMax };

template <typename T>
T Aggregated(Aggregate aggregate, T total, T weight) {
  return aggregate == Aggregate::kSum   ? total + weight
         : aggregate == Aggregate::kMin ? std::fmin(total, weight)
                                        : std::fmax(total, weight);
}

inline constexpr Int kTargetCount{"targets", kRequired};
// A target that gets no weight is 0.
inline constexpr Choice<Aggregate> kAggregate{"aggregate", "sum min max"};

}  // namespace nnacl

#endif  // NNACL_OPS_NN_TREES_H_
