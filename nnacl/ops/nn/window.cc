#include "nnacl/ops/nn/window.h"

namespace nnacl {
namespace {

// A product of two such numbers, plus a few sizes, fits in 63 bits.
constexpr int64_t kMaxWindowValue = (int64_t{1} << 31) - 1;

Status CheckList(const Call& call, const char* name, Dims values, int size, int64_t least) {
  if (std::ssize(values) != size) return call.Fail("{} is {}, but needs {} values", name, values, size);
  if (std::ranges::any_of(values, [&](int64_t value) { return value < least || value > kMaxWindowValue; })) {
    return call.Fail("{} is {}, but must lie between {} and {}", name, values, least, kMaxWindowValue);
  }
  return NNACL_OK;
}

// An empty list stands for `least` in every place.
Status ReadList(const Call& call, const Ints& attribute, int size, int64_t least, Shape& values) {
  const Dims given = call.Get(attribute);
  values = given.empty() ? Shape::Filled(size, least) : Shape(given);
  return CheckList(call, attribute.key, values, size, least);
}

// Fills in all but the outputs, with the explicit pads.
Status ReadWindow(const Call& call, Dims kernel, Window& window) {
  const Tensor& x = call.input(0);
  if (x.rank() < 3) return call.Fail("the input has shape {}, and so no spatial axis", x);
  const int rank = window.rank = x.rank() - 2;
  Shape strides, dilations, pads;
  NNACL_TRY(CheckList(call, "the kernel's shape", kernel, rank, 1));
  NNACL_TRY(ReadList(call, kStrides, rank, 1, strides));
  NNACL_TRY(ReadList(call, kDilations, rank, 1, dilations));
  NNACL_TRY(ReadList(call, kPads, 2 * rank, 0, pads));
  for (int i = 0; i < rank; ++i) {
    window.axes[i] = {x.dim(i + 1), 0, kernel[i], strides[i], dilations[i], pads[i], pads[rank + i]};
  }
  return NNACL_OK;
}

Status ReadConvWindow(const Call& call, Window& window) {
  const Tensor &x = call.input(0), &weight = call.input(1);
  if (weight.rank() != x.rank() || x.rank() < 3) {
    return call.Fail("the input {} and the weight {} need the same rank, of at least 3", x, weight);
  }
  return ReadWindow(call, ShapeOf(weight).subspan(1, x.rank() - 2), window);
}

void SharePadding(WindowAxis& axis, int64_t total, bool odd_one_last) {
  total = std::max<int64_t>(total, 0);
  axis.pad_begin = odd_one_last ? total / 2 : total - total / 2;
  axis.pad_end = total - axis.pad_begin;
}

Status FitWindow(const Call& call, bool ceil_mode, Window& window) {
  const PadMode mode = call.Get(kPadMode);
  for (WindowAxis& axis : std::span(window.axes.data(), window.rank)) {
    if (mode != PadMode::kExplicit) {
      axis.output = CeilDiv(axis.input, axis.stride);
      SharePadding(axis, (axis.output - 1) * axis.stride + axis.extent() - axis.input, mode == PadMode::kSameUpper);
      continue;
    }
    const int64_t padded = axis.input + axis.pad_begin + axis.pad_end;
    const int64_t room = padded - axis.extent() + (ceil_mode ? axis.stride - 1 : 0);
    if (room < 0 && axis.input > 0) {
      return call.Fail("a window of {} does not fit into the padded size {} of the channels-last input {}",
                       axis.extent(), padded, call.input(0));
    }
    axis.output = room < 0 ? 0 : room / axis.stride + 1;
    if (ceil_mode && (axis.output - 1) * axis.stride >= axis.input + axis.pad_begin) --axis.output;
  }
  return NNACL_OK;
}

}  // namespace

Shape Window::Each(int64_t WindowAxis::*field) const {
  Shape values;
  for (int i = 0; i < rank; ++i) values.push_back(axes[i].*field);
  return values;
}

int64_t Window::MaxTaps() const {
  int64_t taps = 1;
  for (const WindowAxis& axis : spatial()) taps *= std::min(axis.kernel, axis.input);
  return taps;
}

double Window::Divisor(const int64_t* place, bool count_padding) const {
  double taps = 1;
  for (int i = 0; i < rank; ++i) taps *= static_cast<double>(axes[i].CountedTaps(place[i], count_padding));
  return std::max(taps, 1.0);
}

Status ConvWindow(const Call& call, Window& window) {
  NNACL_TRY(ReadConvWindow(call, window));
  return FitWindow(call, false, window);
}

Status PoolWindow(const Call& call, Window& window) {
  NNACL_TRY(ReadWindow(call, call.Get(kKernel), window));
  return FitWindow(call, call.Get(kCeilMode), window);
}

Status ConvTransposeWindow(const Call& call, Window& window) {
  NNACL_TRY(ReadConvWindow(call, window));
  Shape extra, sizes;
  NNACL_TRY(ReadList(call, kOutputPadding, window.rank, 0, extra));
  NNACL_TRY(ReadList(call, kOutputSize, window.rank, 0, sizes));
  const PadMode mode = call.Get(kPadMode);
  const bool sized = !call.Get(kOutputSize).empty();
  for (int i = 0; i < window.rank; ++i) {
    WindowAxis& axis = window.axes[i];
    if (axis.input > kMaxWindowValue) return call.Fail("the input {} is too large", call.input(0));
    const int64_t unpadded = (axis.input - 1) * axis.stride + axis.extent() + extra[i];
    if (sized || mode != PadMode::kExplicit) {
      axis.output = sized ? sizes[i] : axis.input * axis.stride;
      SharePadding(axis, unpadded - axis.output, mode == PadMode::kSameUpper);
    } else {
      axis.output = unpadded - axis.pad_begin - axis.pad_end;
    }
  }
  return NNACL_OK;
}

Shape WindowedShape(const Tensor& x, const Window& window, int64_t channels) {
  Shape shape = window.Each(&WindowAxis::output);
  shape.insert(0, x.dim(0));
  shape.push_back(channels);
  return shape;
}

}  // namespace nnacl
