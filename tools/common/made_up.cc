#include "common/made_up.h"

#include <cmath>
#include <random>

#include "common/failure.h"

namespace linnet::tools {
namespace {

// Most networks for images of any size fail on a single pixel.
int64_t UsualSize(const linnet_value_info& input, int axis) {
  constexpr int64_t kMaxChannels = 4, kImageSize = 224;
  if (input.rank != 4 || axis == 0) return 1;
  const auto is_image = [&](int channels, int height) {
    return input.shape[channels] > 0 && input.shape[channels] <= kMaxChannels && input.shape[height] < 0 &&
           input.shape[height + 1] < 0;
  };
  return is_image(1, 2) || is_image(3, 1) ? kImageSize : 1;
}

}  // namespace

Shape ChooseShape(const linnet_value_info& input, const std::optional<Shape>& given) {
  if (input.container_count > 0) return {0};
  if (!given && input.rank < 0) Fail("the model does not declare the shape of input ", Quoted(input.name));
  Shape shape = given ? *given : Shape(input.rank, -1);
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] < 0)
      shape[axis] = axis < input.rank && input.shape[axis] >= 0 ? input.shape[axis] : UsualSize(input, axis);
  }
  return shape;
}

Array MakeUp(const linnet_value_info& input, const Shape& shape, std::optional<ValueRange> range) {
  Array array(input.container_count > 0 ? LINNET_LIST : input.dtype, shape);
  if (!IsNumeric(array.dtype())) return array;
  const bool whole = IsInteger(array.dtype());
  const auto [low, high] = range.value_or(whole ? ValueRange{1, 1} : ValueRange{-0.5, 0.5});
  for (const double bound : {low, high}) {
    if (range && !CanHold(input.dtype, bound)) FailToHold(input, Printf("%g, an end of its range", bound));
  }
  std::minstd_rand generator;
  std::uniform_real_distribution<double> values(low, whole ? high + 1 : high);
  for (size_t i = 0; i < array.count(); ++i) {
    const double value = values(generator);
    array.SetReal(i, whole ? std::min(std::floor(value), high) : value);
  }
  return array;
}

}  // namespace linnet::tools
