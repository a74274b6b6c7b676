// Ensembles of decision trees. Several trees are walked side by side and without branches, so no step waits for
// another.
#include "nnacl/ops/nn/trees.h"

#include <bit>
#include <cmath>

#include "runtime/providers/native/native.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

// Keys are in the order of the numbers, with one key for both zeros. NaN's lies above all, and so on a circle also
// below.
constexpr uint32_t kKeyOfZero = 0x8000'0000, kKeyOfNan = UINT32_MAX;

uint32_t KeyOf(float x) {
  const uint32_t bits = std::bit_cast<uint32_t>(x), magnitude = bits & ~kKeyOfZero;
  return std::isnan(x) ? kKeyOfNan : bits == magnitude ? kKeyOfZero + magnitude : kKeyOfZero - magnitude;
}

// Its tables, checked once. A leaf is a node that leads to itself.
struct Forest {
  struct Node {
    // The second child is for the keys from `first` to `first + span`, which may wrap round.
    uint32_t first, span;
    int32_t feature;
    std::array<int32_t, 2> children;
  };

  // Null if anything is amiss, or if a branch's relations are no arc of that circle.
  static std::shared_ptr<const Forest> Of(const nnacl::Call& call) {
    auto forest = std::make_shared<Forest>();
    return forest->ReadNodes(call) && forest->AllWalksEnd() && HasValidLeaves(call) ? forest : nullptr;
  }

  std::vector<Node> nodes;
  std::vector<int32_t> roots;
  int32_t first_leaf = 0, last_feature = 0;

 private:
  static bool HasValidLeaves(const nnacl::Call& call) {
    const auto all_below = [&](size_t input, int64_t limit) {
      return std::ranges::all_of(std::span(call.input(input).data<int32_t>(), call.input(input).count()),
                                 [&](int32_t index) { return index >= 0 && index < limit; });
    };
    return all_below(nnacl::kTreeLeaves, call.input(nnacl::kTreeTargets).count() + 1) &&
           all_below(nnacl::kTreeTargets, call.output().dim(1));
  }

  static bool SetArc(Node& node, int32_t relations, float threshold) {
    const uint32_t key = KeyOf(threshold);
    // Where the keys of each relation start, in the order of their bits.
    const uint32_t starts[]{0, key, key + 1, kKeyOfNan};
    const auto holds = [&](int i) { return (relations >> i % 4 & 1) != 0; };
    int arcs = 0;
    uint32_t end = 0;
    for (int i = 0; i < 4; ++i) {
      if (holds(i) == holds(i + 3)) continue;
      (holds(i) ? node.first : end) = starts[i];
      arcs += holds(i);
    }
    node.span = end - node.first - 1;
    return arcs == 1 && !std::isnan(threshold);
  }

  bool ReadNodes(const nnacl::Call& call) {
    const int64_t branches = call.input(nnacl::kTreeThresholds).count(),
                  count = branches + call.input(nnacl::kTreeLeaves).count() - 1;
    bool is_valid = count < INT32_MAX;
    const auto node_of = [&](int32_t child) {
      is_valid = is_valid && (child >= 0 ? child < branches : branches + ~child < count);
      return static_cast<int32_t>(child >= 0 ? child : branches + ~child);
    };
    first_leaf = static_cast<int32_t>(branches);
    for (int32_t i = 0; is_valid && i < count; ++i) {
      Node& node = nodes.emplace_back(Node{.children = {i, i}});
      if (i >= branches) continue;
      const nnacl::TreeBranch& branch = call.input(nnacl::kTreeBranches).data<nnacl::TreeBranch>()[i];
      node = {.feature = branch.feature, .children = {node_of(branch.if_false), node_of(branch.if_true)}};
      is_valid = is_valid && branch.feature >= 0 &&
                 SetArc(node, branch.relations, call.input(nnacl::kTreeThresholds).data<float>()[i]);
      last_feature = std::max(last_feature, branch.feature);
    }
    for (int64_t i = 0; i < call.input(nnacl::kTreeRoots).count(); ++i)
      roots.push_back(node_of(call.input(nnacl::kTreeRoots).data<int32_t>()[i]));
    return is_valid;
  }

  // False for a cycle, and for a tree that is too deep to be checked on the stack.
  bool AllWalksEnd() const {
    std::vector<int32_t> heights(nodes.size());
    return std::ranges::all_of(roots, [&](int32_t root) { return HeightOf(root, kMaxDepth, heights) <= kMaxDepth; });
  }

  int32_t HeightOf(int32_t node, int32_t room, std::vector<int32_t>& heights) const {
    if (node >= first_leaf || heights[node] > 0) return heights[node];
    heights[node] = kMaxDepth + 1;
    if (room == 0) return heights[node];
    return heights[node] = 1 + std::max(HeightOf(nodes[node].children[0], room - 1, heights),
                                        HeightOf(nodes[node].children[1], room - 1, heights));
  }

  static constexpr int32_t kMaxDepth = 200;
};

class TreeEnsemble final : public NativeKernel {
 public:
  TreeEnsemble(const Step& step, std::shared_ptr<const Forest> forest, const Target& target)
      : NativeKernel(
            "trees", target,
            kWorkOfWalk * static_cast<double>(step.inputs[0]->dim(0)) * static_cast<double>(forest->roots.size())),
        call_(step.call()),
        forest_(std::move(forest)) {
    flops = work;
    Reserve(band_ * features_);
  }

  nnacl::Status Run(const Workspace& workspace) override {
    return ForRanges(workspace, call_.input(0).dim(0), [&](int64_t begin, int64_t end, float* scratch) {
      for (int64_t row = begin; row < end; row += band_)
        RunBand(row, std::min(band_, end - row), reinterpret_cast<uint32_t*>(scratch));
    });
  }

 private:
  static constexpr double kWorkOfWalk = 256;
  static constexpr int64_t kSideBySide = 8;

  // A few trees stay in L1 while a band of rows goes through them.
  void RunBand(int64_t first, int64_t rows, uint32_t* keys) const {
    const int64_t width = call_.input(0).dim(1), targets = call_.output().dim(1), trees = std::ssize(forest_->roots);
    for (int64_t row = 0; row < rows; ++row) {
      const float* x = ElementsOf(call_.inputs[0]) + (first + row) * width;
      std::transform(x, x + features_, keys + row * features_, KeyOf);
    }
    // fmin and fmax pass over a NaN, so it can mark the targets that have no weight yet.
    const std::span totals(call_.output().data<float>() + first * targets, rows * targets);
    std::ranges::fill(totals, aggregate_ == nnacl::Aggregate::kSum ? 0 : NAN);
    for (int64_t tree = 0; tree < trees; tree += kSideBySide) {
      for (int64_t row = 0; row < rows; ++row)
        AddTrees(tree, std::min(kSideBySide, trees - tree), keys + row * features_, &totals[row * targets]);
    }
    for (float& total : totals) total = aggregate_ != nnacl::Aggregate::kSum && std::isnan(total) ? 0 : total;
  }

  void AddTrees(int64_t first, int64_t count, const uint32_t* keys, float* totals) const {
    const Forest::Node* nodes = forest_->nodes.data();
    std::array<int32_t, kSideBySide> at;
    for (int64_t i = 0; i < kSideBySide; ++i) at[i] = forest_->roots[first + std::min(i, count - 1)];
    for (int32_t lowest = -1; lowest < forest_->first_leaf;) {
      lowest = INT32_MAX;
      _Pragma("GCC unroll 8") for (int32_t& index : at) {
        const Forest::Node& node = nodes[index];
        index = node.children[keys[node.feature] - node.first <= node.span];
        lowest = std::min(lowest, index);
      }
    }
    const int32_t *leaves = call_.input(nnacl::kTreeLeaves).data<int32_t>(),
                  *targets = call_.input(nnacl::kTreeTargets).data<int32_t>();
    const float* weights = ElementsOf(call_.inputs[nnacl::kTreeWeights]);
    for (const int32_t index : std::span(at).first(count)) {
      const int32_t* leaf = leaves + (index - forest_->first_leaf);
      for (int32_t i = leaf[0]; i < leaf[1]; ++i)
        totals[targets[i]] = Aggregated(aggregate_, totals[targets[i]], weights[i]);
    }
  }

  const nnacl::Call call_;
  const std::shared_ptr<const Forest> forest_;
  const nnacl::Aggregate aggregate_ = call_.Get(nnacl::kAggregate);
  const int64_t features_ = forest_->last_feature + 1, band_ = CeilDiv(4096, features_);
};

std::unique_ptr<Kernel> BindTrees(std::span<const Step> steps, const Target& target) {
  const nnacl::Call call = steps[0].call();
  const auto tables = call.inputs.subspan(1);
  if (!std::ranges::all_of(tables, &Tensor::data_)) return nullptr;
  auto forest = target.prepared->Find(call, tables, [&] { return Forest::Of(call); });
  if (!forest || forest->last_feature >= call.input(0).dim(1)) return nullptr;
  return std::make_unique<TreeEnsemble>(steps[0], std::move(forest), target);
}

LINNET_KERNEL(TreeEnsemble, DataType_Float32, Format_Plain, BindTrees);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
