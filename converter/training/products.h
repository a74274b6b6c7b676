// The gradient of the weight of a matrix product.
#ifndef CONVERTER_TRAINING_PRODUCTS_H_
#define CONVERTER_TRAINING_PRODUCTS_H_

#include "converter/ir/value.h"

namespace linnet::converter {

// Of a FullConnection from x [..., K] to dy [..., N], as [N, K].
Value WeightGradient(const Value& dy, const Value& x);

}  // namespace linnet::converter

#endif  // CONVERTER_TRAINING_PRODUCTS_H_
