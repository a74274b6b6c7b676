// Inputs for a run whose results do not matter.
#ifndef TOOLS_COMMON_MADE_UP_H_
#define TOOLS_COMMON_MADE_UP_H_

#include "common/array.h"

namespace linnet::tools {

// Both ends are included.
struct ValueRange {
  double low;
  double high;
};

// `given`, or else the declared shape. A size that neither fixes is 1, or for an image 224.
Shape ChooseShape(const linnet_value_info& input, const std::optional<Shape>& given);

// The same values on every call. Without a range, floats lie between -0.5 and 0.5, and integers are 1, which is valid
// as a mask, as a length and as most indices. A list is empty.
Array MakeUp(const linnet_value_info& input, const Shape& shape, std::optional<ValueRange> range = std::nullopt);

}  // namespace linnet::tools

#endif  // TOOLS_COMMON_MADE_UP_H_
