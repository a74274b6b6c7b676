// The orders in which a tensor's axes can lie in memory, outermost first, and which of them operators can work in.
// A value that is stored in `order` is a Transpose, by the inverse of that order, of a row-major one.
#ifndef CONVERTER_PASSES_AXIS_ORDER_H_
#define CONVERTER_PASSES_AXIS_ORDER_H_

#include "converter/passes/axes.h"

namespace linnet::converter {

Integers StoredOrder(const Value& value);

// Whether the orders differ only in where they put axes of size 1.
bool SameLayout(const Sizes& shape, Integers a, Integers b);

// The order on the other side of a reshape that keeps the groups in the same sequence.
Integers OrderAfterReshape(const Integers& order, const std::vector<AxisGroup>& groups, int rank);
Integers OrderBeforeReshape(const Integers& order, std::vector<AxisGroup> groups, int rank);

// The distinct orders in which the readers of `value` need it, as far as a short look ahead shows.
std::vector<Integers> WantedOrders(const Value& value);

}  // namespace linnet::converter

#endif  // CONVERTER_PASSES_AXIS_ORDER_H_
