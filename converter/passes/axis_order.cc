#include "converter/passes/axis_order.h"

namespace linnet::converter {
namespace {

// Enough to see from one layer to the next, and a bound on the work for each node.
constexpr int kLookAhead = 48;

class PreferredLayouts {
 public:
  std::vector<Integers> Of(const Value& value) {
    std::vector<Integers> orders;
    for (const Use& use : value->uses) {
      if (--budget_ < 0) break;
      for (Integers& order : Of(*use.node, use.index)) {
        const auto is_same = [&](const Integers& known) { return SameLayout(value.shape(), known, order); };
        if (std::ranges::none_of(orders, is_same)) orders.push_back(std::move(order));
      }
    }
    return orders;
  }

 private:
  std::vector<Integers> Of(const Node& reader, size_t index) {
    const Value& x = reader.input(index);
    const Integers plain = Iota(x.rank());
    if (reader.type == PrimType_NONE || reader.outputs.empty() || !reader.output().has_rank()) return {plain};
    if (reader.op().input(index).flags & nnacl::kShapeOnly) return {};
    const Value& y = reader.output();
    std::vector<Integers> orders;
    if (reader.type == PrimType_Transpose) {
      for (const Integers& order : Of(y)) orders.push_back(Permuted(PermOf(reader), order));
    } else if (IsReshape(&reader)) {
      const auto groups = GroupAxes(x.shape(), y.shape());
      if (!groups || index != 0) return {plain};
      for (const Integers& order : Of(y)) {
        // Where no order makes the reshape a view, it copies anyway, and takes any.
        const Integers before = OrderBeforeReshape(order, *groups, x.rank());
        if (SameLayout(y.shape(), order, OrderAfterReshape(before, *groups, y.rank()))) orders.push_back(before);
      }
    } else if (reader.type == PrimType_ReduceFusion) {
      return {};
    } else if (y.rank() != x.rank() || !WorksInOrder(reader, plain)) {
      return {plain};
    } else {
      for (const Value& output : reader.outputs) {
        for (const Integers& order : Of(output)) orders.push_back(WorksInOrder(reader, order) ? order : plain);
      }
    }
    return orders;
  }

  int budget_ = kLookAhead;
};

}  // namespace

Integers StoredOrder(const Value& value) {
  const Node* transpose = MadeBy(value, PrimType_Transpose);
  return transpose ? Inverse(PermOf(*transpose)) : Iota(value.rank());
}

bool SameLayout(const Sizes& shape, Integers a, Integers b) {
  for (Integers* order : {&a, &b}) std::erase_if(*order, [&](int64_t axis) { return shape[axis] == 1; });
  return a == b;
}

Integers OrderAfterReshape(const Integers& order, const std::vector<AxisGroup>& groups, int rank) {
  Integers result;
  for (const int64_t axis : order) {
    for (const AxisGroup& group : groups) {
      if (group.from.back() == axis) result.insert(result.end(), group.to.begin(), group.to.end());
    }
  }
  // An axis of size 1 may go anywhere. A batch stays in front, and others keep next to a neighbour.
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (std::ranges::count(result, axis) != 0) continue;
    auto place = axis == 0 ? result.begin() : std::ranges::find(result, axis + 1);
    if (axis > 0 && place == result.end()) place = std::ranges::find(result, axis - 1) + 1;
    result.insert(place, axis);
  }
  return result;
}

Integers OrderBeforeReshape(const Integers& order, std::vector<AxisGroup> groups, int rank) {
  for (AxisGroup& group : groups) std::swap(group.from, group.to);
  return OrderAfterReshape(order, groups, rank);
}

std::vector<Integers> WantedOrders(const Value& value) { return PreferredLayouts().Of(value); }

}  // namespace linnet::converter
