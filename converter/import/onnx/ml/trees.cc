// The tree ensembles of ai.onnx.ml. Both of its encodings become the tables of nnacl/ops/nn/trees.h.
#include "nnacl/ops/nn/trees.h"

#include <cmath>
#include <map>

#include "converter/import/onnx/ml/scores.h"
#include "converter/ir/formulas.h"

namespace linnet::converter {
namespace {

using nnacl::kAbove;
using nnacl::kBelow;
using nnacl::kSame;
using nnacl::kUnordered;
using Reals = std::vector<double>;

// In the order of TreeEnsemble's numbers.
constexpr std::pair<std::string_view, int32_t> kComparisons[] = {
    {"BRANCH_LEQ", kBelow | kSame}, {"BRANCH_LT", kBelow}, {"BRANCH_GTE", kAbove | kSame},
    {"BRANCH_GT", kAbove},          {"BRANCH_EQ", kSame},  {"BRANCH_NEQ", kBelow | kAbove | kUnordered},
};
constexpr int64_t kEqual = 4, kMember = 6;

enum class Aggregation { kAverage, kSum, kMin, kMax };

int32_t CheckedIndex(int64_t index, int64_t size, const char* role) {
  if (index < 0 || index >= std::min<int64_t>(size, INT32_MAX)) Fail(role, " ", index, " is out of range");
  return static_cast<int32_t>(index);
}

template <typename List>
List WithLength(List list, size_t length, std::string_view name) {
  if (list.size() != length) Fail(name, " has ", list.size(), " values, but needs ", length);
  return list;
}

Integers ReadColumn(OnnxNode& node, const std::string& name, size_t length) {
  return WithLength(node.Ints(name), length, name);
}

// A list of floats, which may also come as a tensor of another precision.
Value ReadReals(OnnxNode& node, const std::string& name) {
  const Value floats = Constant(node.Floats(name)), tensor = node.Tensor(name + "_as_tensor");
  return tensor ? tensor : floats;
}

Value Table(const std::vector<int32_t>& entries) {
  return Constant(DataType_Int32, {std::ssize(entries)}, entries.data());
}

class Forest {
 public:
  Forest(OnnxNode& node, const Value& thresholds, int64_t target_count)
      : x_(FeatureRows(node)),
        target_count_(target_count),
        source_thresholds_(thresholds.numbers()),
        features_(ReadColumn(node, "nodes_featureids", size())),
        missing_is_true_(node.Ints("nodes_missing_value_tracks_true")) {
    if (!missing_is_true_.empty()) WithLength(missing_is_true_, size(), "nodes_missing_value_tracks_true");
    node.Ignore("nodes_hitrates");
    if (thresholds.dtype() == DataType_Float64) x_ = Cast(x_, DataType_Float64);
  }

  // The number of nodes in the source's lists.
  size_t size() const { return source_thresholds_.size(); }
  int32_t branch_count() const { return static_cast<int32_t>(branches_.size()); }

  void AddRoot(int32_t root) { roots_.push_back(root); }

  // For the source's node `index`.
  void AddBranch(size_t index, int64_t mode, int32_t if_true, int32_t if_false, std::optional<double> threshold = {}) {
    int32_t relations = kComparisons[CheckedIndex(mode, std::ssize(kComparisons), "the mode")].second;
    if (!missing_is_true_.empty() && missing_is_true_[index] != 0) relations |= kUnordered;
    const int32_t feature = CheckedIndex(features_[index], x_.static_dim(1).value_or(INT32_MAX), "feature");
    branches_.push_back({feature, relations, if_true, if_false});
    thresholds_.push_back(threshold.value_or(source_thresholds_[index]));
  }

  // The weights that follow are this leaf's.
  void AddLeaf() { leaves_.push_back(leaves_.back()); }

  void AddWeight(int64_t target, double weight) {
    targets_.push_back(CheckedIndex(target, target_count_, "target"));
    weights_.push_back(weight);
    ++leaves_.back();
  }

  Value Scores(Aggregation aggregation) const {
    using nnacl::Aggregate;
    const Aggregate aggregate = aggregation == Aggregation::kMin   ? Aggregate::kMin
                                : aggregation == Aggregation::kMax ? Aggregate::kMax
                                                                   : Aggregate::kSum;
    const Value scores = Emit(PrimType_TreeEnsemble,
                              {x_, Table(roots_), Constant(DataType_Int32, {branch_count(), 4}, branches_.data()),
                               Cast(Constant(thresholds_), x_.dtype()), Table(leaves_), Table(targets_),
                               Cast(Constant(weights_), x_.dtype())},
                              {{nnacl::kTargetCount, target_count_}, {nnacl::kAggregate, aggregate}});
    return aggregation == Aggregation::kAverage ? scores / std::max<size_t>(roots_.size(), 1) : scores;
  }

 private:
  Value x_;
  int64_t target_count_;
  Reals source_thresholds_;
  Integers features_, missing_is_true_;
  std::vector<int32_t> roots_, leaves_{0}, targets_;
  std::vector<nnacl::TreeBranch> branches_;
  Reals thresholds_, weights_;
};

// The older encoding names each node, be it a branch or a leaf, by its tree and its number there.
using NodeName = std::pair<int64_t, int64_t>;

std::vector<NodeName> ReadNames(OnnxNode& node, const std::string& prefix, size_t length) {
  const Integers trees = ReadColumn(node, prefix + "_treeids", length);
  const Integers numbers = ReadColumn(node, prefix + "_nodeids", length);
  std::vector<NodeName> names(length);
  for (size_t i = 0; i < length; ++i) names[i] = {trees[i], numbers[i]};
  return names;
}

// `prefix` starts the names of the lists of weights.
Forest ReadNamedNodes(OnnxNode& node, const std::string& prefix, int64_t target_count) {
  Forest forest(node, ReadReals(node, "nodes_values"), target_count);
  node.Ignore("nodes_hitrates_as_tensor");
  const std::vector<NodeName> names = ReadNames(node, "nodes", forest.size());
  const std::vector<std::string> modes = WithLength(node.Strings("nodes_modes"), forest.size(), "nodes_modes");
  std::map<NodeName, int32_t> references;
  int32_t branch_count = 0, leaf_count = 0;
  for (size_t i = 0; i < names.size(); ++i) {
    const int32_t reference = modes[i] == "LEAF" ? ~leaf_count++ : branch_count++;
    if (!references.emplace(names[i], reference).second)
      Fail("tree ", names[i].first, " has node ", names[i].second, " twice");
    if (i == 0 || names[i].first != names[i - 1].first) forest.AddRoot(reference);
  }
  const auto find = [&](const NodeName& name) {
    const auto found = references.find(name);
    if (found == references.end()) Fail("tree ", name.first, " has no node ", name.second);
    return found->second;
  };

  const Integers if_true = ReadColumn(node, "nodes_truenodeids", forest.size());
  const Integers if_false = ReadColumn(node, "nodes_falsenodeids", forest.size());
  for (size_t i = 0; i < names.size(); ++i) {
    if (modes[i] == "LEAF") continue;
    const auto* mode = std::ranges::find(kComparisons, modes[i], &std::pair<std::string_view, int32_t>::first);
    if (mode == std::end(kComparisons)) Fail("nodes_modes holds ", Quoted(modes[i]), ", which is unknown");
    forest.AddBranch(i, mode - kComparisons, find({names[i].first, if_true[i]}), find({names[i].first, if_false[i]}));
  }

  const Reals weights = ReadReals(node, prefix + "_weights").numbers();
  const Integers targets = ReadColumn(node, prefix + "_ids", weights.size());
  const std::vector<NodeName> owners = ReadNames(node, prefix, weights.size());
  std::vector<std::vector<size_t>> entries(leaf_count);
  for (size_t i = 0; i < owners.size(); ++i) {
    // Some exporters give weights to branches, where no walk ends.
    if (const int32_t owner = find(owners[i]); owner < 0) entries[~owner].push_back(i);
  }
  for (const std::vector<size_t>& leaf : entries) {
    forest.AddLeaf();
    for (const size_t i : leaf) forest.AddWeight(targets[i], weights[i]);
  }
  return forest;
}

Value WithBaseValues(OnnxNode& node, const Value& scores) {
  const Value base = ReadReals(node, "base_values");
  return base.tensor().count() == 0 ? scores : scores + Cast(base, scores.dtype());
}

Value ImportRegressor(OnnxNode& node) {
  const auto aggregation = node.Has("aggregate_function")
                               ? node.Choice<Aggregation>("aggregate_function", "AVERAGE SUM MIN MAX")
                               : Aggregation::kSum;
  const Value scores = ReadNamedNodes(node, "target", node.Int("n_targets", 1)).Scores(aggregation);
  return Cast(Transformed(WithBaseValues(node, scores), ReadPostTransform(node)), DataType_Float32);
}

Values ImportClassifier(OnnxNode& node) {
  const Value labels = ClassLabels(node, "classlabels_int64s");
  const PostTransform transform = ReadPostTransform(node);
  Value scores = WithBaseValues(node, ReadNamedNodes(node, "class", labels.tensor().count()).Scores(Aggregation::kSum));
  const Integers classes = node.Ints("class_ids");
  if (labels.tensor().count() == 2 && !classes.empty() &&
      std::ranges::count(classes, classes[0]) == std::ssize(classes)) {
    // With two labels, exporters keep only the score of the second. It is a probability or a margin.
    const Value score = Slice(scores, {classes[0]}, {classes[0] + 1}, {1});
    const bool is_probability = (transform == PostTransform::kNone || transform == PostTransform::kProbit) &&
                                std::ranges::min(ReadReals(node, "class_weights").numbers()) >= 0;
    scores = Concat({is_probability ? 1 - score : -score, score}, 1);
  }
  return {BestLabels(labels, scores), Cast(Transformed(scores, transform), DataType_Float32)};
}

// The members of each node's set, which is empty for the nodes that compare.
std::vector<Reals> ReadSets(OnnxNode& node, const Integers& modes) {
  const Value given = node.Tensor("membership_values");
  const Reals members = given ? given.numbers() : Reals();
  std::vector<Reals> sets(modes.size());
  size_t next = 0;
  for (size_t i = 0; i < modes.size(); ++i) {
    if (modes[i] != kMember) continue;
    if (next >= members.size()) Fail("membership_values has too few sets");
    for (; next < members.size() && !std::isnan(members[next]); ++next) sets[i].push_back(members[next]);
    ++next;
    if (sets[i].empty()) sets[i].push_back(NAN);  // It equals nothing.
  }
  return sets;
}

Value RequiredTensor(OnnxNode& node, const char* name) {
  if (!node.Has(name)) Fail("attribute ", name, " is missing");
  return node.Tensor(name);
}

Value ImportTreeEnsemble(OnnxNode& node) {
  Forest forest(node, RequiredTensor(node, "nodes_splits"), node.Int("n_targets"));
  const Reals weights = RequiredTensor(node, "leaf_weights").numbers();
  const Integers targets = ReadColumn(node, "leaf_targetids", weights.size());
  for (size_t i = 0; i < weights.size(); ++i) {
    forest.AddLeaf();
    forest.AddWeight(targets[i], weights[i]);
  }

  // A test of membership becomes a chain of tests of equality.
  const Integers modes = WithLength(RequiredTensor(node, "nodes_modes").integers(), forest.size(), "nodes_modes");
  const std::vector<Reals> sets = ReadSets(node, modes);
  std::vector<int32_t> starts{0};
  for (const Reals& set : sets) starts.push_back(starts.back() + std::max(static_cast<int32_t>(set.size()), 1));
  const auto branch = [&](int64_t index) { return starts[CheckedIndex(index, std::ssize(modes), "node")]; };
  const auto children = [&](const std::string& side) {
    const Integers is_leaf = ReadColumn(node, "nodes_" + side + "leafs", forest.size());
    std::vector<int32_t> references;
    for (const int64_t index : ReadColumn(node, "nodes_" + side + "nodeids", forest.size())) {
      references.push_back(is_leaf[references.size()] != 0 ? ~CheckedIndex(index, std::ssize(weights), "leaf")
                                                           : branch(index));
    }
    return references;
  };
  const std::vector<int32_t> if_true = children("true"), if_false = children("false");
  for (size_t i = 0; i < modes.size(); ++i) {
    if (modes[i] != kMember) forest.AddBranch(i, modes[i], if_true[i], if_false[i]);
    for (const double member : sets[i]) {
      const int32_t next = forest.branch_count() + 1;
      forest.AddBranch(i, kEqual, if_true[i], next < starts[i + 1] ? next : if_false[i], member);
    }
  }
  for (const int64_t root : node.Ints("tree_roots")) forest.AddRoot(branch(root));

  const auto aggregation =
      static_cast<Aggregation>(CheckedIndex(node.Int("aggregate_function", 1), 4, "aggregate_function"));
  const auto transform = static_cast<PostTransform>(CheckedIndex(node.Int("post_transform", 0), 5, "post_transform"));
  return Cast(Transformed(forest.Scores(aggregation), transform), node.input(0).dtype());
}

const Importers kTreesImporters{"ai.onnx.ml",
                                {
                                    {"TreeEnsemble", ImportTreeEnsemble},
                                    {"TreeEnsembleClassifier", ImportClassifier},
                                    {"TreeEnsembleRegressor", ImportRegressor},
                                }};

}  // namespace
}  // namespace linnet::converter
