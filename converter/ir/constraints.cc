#include "converter/ir/constraints.h"

#include "nnacl/ops/common/attributes.h"

namespace linnet::converter {
namespace {

// Every operand of the nodes that it is given has a rank.
class ConstraintList {
 public:
  std::vector<SizeConstraint> Of(const Node& node) && {
    Add(node);
    return std::move(constraints_);
  }

 private:
  enum class Match : bool { kEqual, kBroadcast };

  void Require(const Dim& left, const Dim& right, Match match = Match::kEqual) {
    const bool broadcasts = match == Match::kBroadcast;
    if (left != right && !(broadcasts && (left == 1 || right == 1))) constraints_.push_back({left, right, broadcasts});
  }

  // Aligned at their ends, as in NumPy, and without the last `skipped` axes.
  void Align(const Sizes& a, const Sizes& b, Match match, size_t skipped = 0) {
    for (size_t i = skipped + 1; i <= std::min(a.size(), b.size()); ++i)
      Require(a[a.size() - i], b[b.size() - i], match);
  }

  void AddAttention(const Value& q, const Value& k, const Value& v, const Value& mask) {
    if (q.rank() != 4 || k.rank() != 4) return;
    Align(k.shape(), v.shape(), Match::kEqual, 1);
    Require(q.dim(0), k.dim(0));
    Require(q.dim(3), k.dim(3));
    if (mask) Align({q.dim(0), q.dim(1), q.dim(2), k.dim(2)}, mask.shape(), Match::kBroadcast);
  }

  void AddConcat(const Node& node) {
    const Value& y = node.output();
    if (!y.has_rank()) return;
    const int joined = y.axis(node.Get(nnacl::kAxis));
    for (const Value& part : node.inputs()) {
      for (int axis = 0; part.rank() == y.rank() && axis < y.rank(); ++axis) {
        if (axis != joined) Require(y.dim(axis), part.dim(axis));
      }
    }
  }

  // The gates are [T, B, n * H], and the states [B, H].
  void AddRecurrent(const Node& node, std::initializer_list<size_t> states) {
    const Value &gates = node.input(0), &weight = node.input(1);
    if (gates.rank() != 3 || weight.rank() != 2) return;
    for (const size_t state : states) {
      if (node.input(state)) Align(node.input(state).shape(), {gates.dim(1), weight.dim(1)}, Match::kEqual);
    }
  }

  // A batch norm is imported as a product and a sum, but its parameters cannot make one channel into many.
  void AddElementwise(const Node& node) {
    const Value& x = node.input(0);
    const bool is_norm = !node.origin.sources.empty() && node.origin.sources[0]->op_type == "BatchNormalization";
    for (const Value& other : std::span(node.inputs()).subspan(1)) {
      if (other) Align(x.shape(), other.shape(), Match::kBroadcast);
    }
    for (SizeConstraint& constraint : constraints_) constraint.broadcasts = !(is_norm && constraint.right.is_static());
  }

  void Add(const Node& node) {
    const Value &x = node.input(0), &other = node.input(1);
    const bool are_arrays = other && x.rank() > 0 && other.rank() > 0;
    switch (node.type) {
      case PrimType_Conv2DFusion:
      case PrimType_Conv2dTransposeFusion:
      case PrimType_QuantizedConv:
        if (are_arrays) Require(x.dim(-1), other.dim(-1) * node.Get(nnacl::kGroups));
        return;
      case PrimType_FullConnection:
      case PrimType_QuantizedFullConnection:
      case PrimType_GroupNormFusion:
        if (are_arrays) Require(x.dim(-1), other.dim(-1));
        return;
      case PrimType_LayerNormFusion:
      case PrimType_RmsNorm:
        if (are_arrays) Align(x.shape(), other.shape(), Match::kEqual);
        return;
      case PrimType_MatMulFusion:
        if (!are_arrays) return;
        Align(x.shape(), other.shape(), Match::kBroadcast, 2);
        return Require(x.dim(-1), other.dim(other.rank() == 1 ? 0 : -2));
      case PrimType_ScaledAttention:
        return AddAttention(x, other, node.input(2), node.input(3));
      case PrimType_RNN:
        return AddRecurrent(node, {2});
      case PrimType_GRU:
        return AddRecurrent(node, {3});
      case PrimType_LSTM:
        return AddRecurrent(node, {2, 3});
      case PrimType_Quantize:
      case PrimType_Dequantize:
        // A scale for each index of one axis. Block scales have the input's rank.
        if (are_arrays && other.rank() == 1 && x.rank() > 1 && other.static_dim(0).value_or(1) != 1)
          Require(x.dim(node.Get(nnacl::kAxis)), other.dim(0));
        return;
      case PrimType_Concat:
        return AddConcat(node);
      case PrimType_Split:
        if (other.is_constant()) {
          Dim total;
          for (const int64_t size : other.integers()) total = total + size;
          Require(x.dim(node.Get(nnacl::kAxis)), total);
        }
        return;
      case PrimType_Squeeze:
        for (const int64_t axis : other.is_constant() ? other.integers() : Integers()) Require(x.dim(axis), 1);
        return;
      case PrimType_Reshape:
        if (node.output().static_shape()) Require(Product(x.shape()), Product(node.output().shape()));
        return;
      case PrimType_BroadcastTo:
        return Align(x.shape(), ElementsOf(other).value_or(Sizes()), Match::kBroadcast);
      default:
        if (node.op().fusion == nnacl::Fusion::kElementwise) AddElementwise(node);
    }
  }

  std::vector<SizeConstraint> constraints_;
};

}  // namespace

std::vector<SizeConstraint> SizeConstraintsOf(const Node& node) {
  const auto has_rank = [](const Value& input) { return !input || input.has_rank(); };
  if (node.type == PrimType_NONE || !node.input(0) || !std::ranges::all_of(node.inputs(), has_rank)) return {};
  return ConstraintList().Of(node);
}

}  // namespace linnet::converter
