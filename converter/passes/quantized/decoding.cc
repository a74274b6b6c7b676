#include "converter/passes/quantized/decoding.h"

#include <numeric>

#include "converter/passes/kernel_weights.h"
#include "nnacl/ops/common/number.h"

namespace linnet::converter {
namespace {

Value KeptAsItIs(const Value& constant) {
  Value stored(*constant->constant);
  stored->is_stored = true;
  return stored;
}

int64_t CountOf(std::span<const int64_t> shape) {
  return std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

// Panels pack two 4-bit codes to a byte, and have vector kernels. Empty for codes of a type that they do not take.
std::optional<QuantizedWeight> AsPanels(const Array& codes) {
  // A panel of such rows stays in L1 as floats, and their scales and indices add 6% to 4-bit codes at most.
  constexpr int64_t kMaxDepth = 256, kMinDepth = 32;
  const int64_t count = codes.tensor.count();
  const int64_t depth = std::clamp(count / nnacl::kPanelWidth / kMaxDepth * kMinDepth, kMinDepth, kMaxDepth);
  Array padded = Array::Allocate(codes.tensor.dtype(), Integers{nnacl::CeilDiv(count, depth), depth});
  std::ranges::copy(codes.bytes(), padded.tensor.data<std::byte>());
  const std::optional<QuantizedWeight> weight = AsQuantizedWeight(Encoding::Of(padded));
  return weight ? std::optional(weight->Packed()) : std::nullopt;
}

// One field of the parameters, in the smallest type that holds it. Empty if it is `neutral` in all blocks.
Value StoredParameters(const Encoding& encoding, float Encoding::Parameters::*field, float neutral) {
  std::vector<float> numbers;
  for (const Encoding::Parameters& own : encoding.parameters) numbers.push_back(own.*field);
  if (std::ranges::count(numbers, numbers[0]) == std::ssize(numbers))
    return numbers[0] == neutral ? Value() : Scalar(DataType_Float32, numbers[0]);
  const Value all = Constant(DataType_Float32, encoding.block_counts(), numbers.data());
  Array narrow = Array::Allocate(encoding.codes.tensor.dtype(), encoding.block_counts());
  nnacl::ConvertNumbers(all.tensor(), narrow.tensor, {});
  const Value as_codes(std::move(narrow));
  return KeptAsItIs(as_codes.numbers() == all.numbers() ? as_codes : AsFloat16IfExact(all));
}

}  // namespace

Decoder::Decoder(const Encoding& encoding)
    : shape_(encoding.shape()),
      block_shape_(encoding.block_shape),
      panels_(AsPanels(encoding.codes).value_or(QuantizedWeight())),
      plain_(panels_.codes ? Value() : KeptAsItIs(Value(encoding.codes))),
      scales_(StoredParameters(encoding, &Encoding::Parameters::scale, 1)),
      zero_points_(StoredParameters(encoding, &Encoding::Parameters::zero_point, 0)) {}

Decoder::Decoder(QuantizedWeight weight)
    : shape_(weight.codes.static_shape().value_or(Integers())), panels_(std::move(weight)) {}

Value Decoder::Build() const {
  Value y;
  if (plain_) {
    y = Cast(plain_, DataType_Float32);
  } else {
    const nnacl::Tensor& codes = panels_.codes.tensor();
    std::vector<int32_t> rows(codes.dim(0));
    std::iota(rows.begin(), rows.end(), 0);
    y = Gather(panels_.Widened(), Constant(DataType_Int32, {codes.dim(0)}, rows.data()));
    if (codes.count() > CountOf(shape_)) y = Slice(Reshape(y, {-1}), {0}, {CountOf(shape_)});
    if (y.static_shape() != shape_) y = Reshape(y, shape_);
  }
  if (zero_points_) y = y - Spread(zero_points_);
  return scales_ ? y * Spread(scales_) : y;
}

// Repeats each number over its block, along the axes where broadcasting does not.
Value Decoder::Spread(const Value& parameters) const {
  Value spread = Cast(parameters, DataType_Float32);
  Integers shape = parameters.static_shape().value_or(Integers());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1 || block_shape_[axis] == 1) continue;
    const int64_t inner = CountOf(std::span(shape).subspan(axis + 1));
    spread = Expand(Reshape(spread, {-1, 1, inner}), {1, block_shape_[axis], 1});
    shape[axis] *= block_shape_[axis];
    spread = Reshape(spread, shape);
    if (shape[axis] > shape_[axis]) spread = Slice(spread, {0}, {shape_[axis]}, {axis});
    shape[axis] = shape_[axis];
  }
  return spread;
}

}  // namespace linnet::converter
