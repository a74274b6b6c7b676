#include "nnacl/ops/nn/trees.h"

#include <cmath>

#include "nnacl/core/operator.h"

namespace nnacl {
namespace {

bool IsIndex(int64_t index, int64_t size) { return index >= 0 && index < size; }

Status InferTrees(const Call& call) {
  const Tensor& x = call.input(kTreeFeatures);
  if (x.rank() != 2) return call.Fail("the input has shape {}, and not [rows,features]", x);
  if (call.input(kTreeBranches).count() != 4 * call.input(kTreeThresholds).count() ||
      call.input(kTreeTargets).count() != call.input(kTreeWeights).count()) {
    return call.Fail("its tables differ in length");
  }
  return call.SetShape({x.dim(0), call.Get(kTargetCount)});
}

// The tables are checked as they are read, since a walk sees only a small part of them.
template <typename T>
Status AddTree(const Call& call, int32_t node, Aggregate aggregate, std::span<const T> row, std::span<T> totals) {
  const int64_t branch_count = call.input(kTreeThresholds).count();
  for (int64_t depth = 0; node >= 0; ++depth) {
    if (node >= branch_count || depth == branch_count) return call.Fail("branch {} is missing or in a cycle", node);
    const TreeBranch& branch = call.input(kTreeBranches).data<TreeBranch>()[node];
    if (!IsIndex(branch.feature, std::ssize(row))) {
      return call.Fail("a tree reads feature {} of the input {}", branch.feature, call.input(kTreeFeatures));
    }
    const T value = row[branch.feature], threshold = call.input(kTreeThresholds).data<T>()[node];
    const Relation relation = value < threshold    ? kBelow
                              : value > threshold  ? kAbove
                              : value == threshold ? kSame
                                                   : kUnordered;
    node = (branch.relations & relation) != 0 ? branch.if_true : branch.if_false;
  }
  if (~node >= call.input(kTreeLeaves).count() - 1) return call.Fail("leaf {} is missing", ~node);
  const int32_t* leaf = call.input(kTreeLeaves).data<int32_t>() + ~node;
  const std::span targets(call.input(kTreeTargets).data<int32_t>(), call.input(kTreeTargets).count());
  for (int32_t i = leaf[0]; i < leaf[1]; ++i) {
    if (!IsIndex(i, std::ssize(targets)) || !IsIndex(targets[i], std::ssize(totals))) {
      return call.Fail("leaf {} has no valid target", ~node);
    }
    totals[targets[i]] = Aggregated(aggregate, totals[targets[i]], call.input(kTreeWeights).data<T>()[i]);
  }
  return NNACL_OK;
}

Status RunTrees(const Call& call) {
  const Tensor& x = call.input(kTreeFeatures);
  Tensor& y = call.output();
  const Aggregate aggregate = call.Get(kAggregate);
  return WithType<kFloats>(x.dtype(), [&]<typename T>(T) {
    // fmin and fmax pass over a NaN, so it can mark the targets that have no weight yet.
    const std::span totals(y.data<T>(), y.count());
    std::ranges::fill(totals, aggregate == Aggregate::kSum ? 0 : NAN);
    // Tree by tree, which keeps one tree in the cache for the whole batch.
    for (const int32_t root : std::span(call.input(kTreeRoots).data<int32_t>(), call.input(kTreeRoots).count())) {
      for (int64_t row = 0; row < x.dim(0); ++row) {
        // A walk is mostly far shorter than it can be.
        if (call.Stopped(1 + (call.input(kTreeThresholds).count() + call.input(kTreeWeights).count()) / 4096))
          return NNACL_OK;
        NNACL_TRY(AddTree<T>(call, root, aggregate, std::span(x.data<T>() + row * x.dim(1), x.dim(1)),
                             totals.subspan(row * y.dim(1), y.dim(1))));
      }
    }
    if (aggregate != Aggregate::kSum)
      std::ranges::replace_if(
          totals, [](T total) { return std::isnan(total); }, 0);
    return NNACL_OK;
  });
}

NNACL_OPERATOR(TreeEnsemble, InferTrees, RunTrees,
               .summary = "Combines the weights of the leaves that each row reaches in some decision trees.",
               .types = kFloats,
               .inputs = {{"x"},
                          {"roots", 0, DataType_Int32},
                          {"branches", 0, DataType_Int32},
                          {"thresholds"},
                          {"leaves", 0, DataType_Int32},
                          {"targets", 0, DataType_Int32},
                          {"weights"}},
               .outputs = {{"y"}}, .attributes = {kTargetCount, kAggregate}, .cycles = 4096);

}  // namespace
}  // namespace nnacl
