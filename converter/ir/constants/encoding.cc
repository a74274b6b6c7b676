#include "converter/ir/constants/encoding.h"

#include <cmath>
#include <numeric>

#include "nnacl/ops/common/number.h"

namespace linnet::converter {
namespace {

// Calls `visit(start, length, block)` for each run of elements within one block.
template <typename Visit>
void ForEachBlockRun(const Encoding& encoding, Visit visit) {
  const Integers shape = encoding.shape(), counts = encoding.block_counts();
  const int64_t count = encoding.codes.tensor.count();
  if (encoding.parameters.size() == 1) return visit(0, count, 0);
  const int64_t width = shape.back(), run = encoding.block_shape.back();
  for (int64_t row = 0; row < count / width; ++row) {
    int64_t block = 0, stride = counts.back(), rest = row;
    for (size_t axis = shape.size() - 1; axis-- > 0;) {
      block += rest % shape[axis] / encoding.block_shape[axis] * stride;
      stride *= counts[axis];
      rest /= shape[axis];
    }
    for (int64_t k = 0; k < width; k += run) visit(row * width + k, std::min(run, width - k), block++);
  }
}

// The largest size of a block along an axis that puts a border wherever the indices change.
int64_t LargestBlock(const nnacl::Tensor& indices, int axis) {
  const int64_t size = indices.dim(axis), inner = indices.count(axis + 1, indices.rank());
  const auto* slice = indices.data<int32_t>();
  int64_t block = 0;
  for (int64_t outer = indices.count(0, axis); outer > 0 && block != 1; --outer) {
    for (int64_t i = 0; i < size; ++i, slice += inner) {
      if (i > 0 && !std::equal(slice, slice + inner, slice - inner)) block = std::gcd(block, i);
    }
  }
  return block == 0 ? size : block;
}

}  // namespace

Encoding Encoding::Of(const Array& codes) {
  Encoding encoding{.codes = codes, .parameters = {Parameters()}, .source = codes.tensor.data_};
  encoding.block_shape = encoding.shape();
  return encoding;
}

Integers Encoding::shape() const { return {codes.tensor.shape_, codes.tensor.shape_ + codes.tensor.rank()}; }

Integers Encoding::block_counts() const {
  Integers counts = shape();
  for (size_t axis = 0; axis < counts.size(); ++axis) counts[axis] = nnacl::CeilDiv(counts[axis], block_shape[axis]);
  return counts;
}

int64_t Encoding::bytes() const {
  constexpr int64_t kBytesPerBlock = sizeof(float) + 1;
  return codes.tensor.count() * nnacl::BitWidth(codes.tensor.dtype()) / 8 + kBytesPerBlock * std::ssize(parameters);
}

Array Encoding::Decode() const {
  Array result = Array::Allocate(DataType_Float32, shape());
  nnacl::ConvertNumbers(codes.tensor, result.tensor, {});
  ForEachBlockRun(*this, [&](int64_t start, int64_t length, int64_t block) {
    const Parameters own = parameters[block];
    for (float& number : std::span(result.tensor.data<float>() + start, length))
      number = (number - own.zero_point) * own.scale;
  });
  return result;
}

Array Encoding::BlockIndices(int32_t first) const {
  Array indices = Array::Allocate(DataType_Int32, shape());
  ForEachBlockRun(*this, [&](int64_t start, int64_t length, int64_t block) {
    std::fill_n(indices.tensor.data<int32_t>() + start, length, static_cast<int32_t>(first + block));
  });
  return indices;
}

Encoding WithBlockIndices(const Array& codes, const Array& indices, std::span<const Encoding::Parameters> parameters) {
  Encoding encoding = Encoding::Of(codes);
  for (int axis = 0; axis < indices.tensor.rank(); ++axis)
    encoding.block_shape[axis] = LargestBlock(indices.tensor, axis);
  const Integers counts = encoding.block_counts();
  encoding.parameters.resize(std::reduce(counts.begin(), counts.end(), int64_t{1}, std::multiplies()));
  ForEachBlockRun(encoding, [&](int64_t start, int64_t, int64_t block) {
    encoding.parameters[block] = parameters[indices.tensor.data<int32_t>()[start]];
  });
  return encoding;
}

Value Decoded(Encoding encoding) {
  Value constant(encoding.Decode());
  constant->encoding = std::make_shared<const Encoding>(std::move(encoding));
  return constant;
}

bool IsBulky(const nnacl::Tensor& tensor) {
  // The nodes that dequantise a constant take a few KB of the file themselves.
  constexpr int64_t kMaxSmallTensor = 1 << 10, kMaxChannels = 1 << 14;
  const bool is_vector = std::ranges::count(nnacl::ShapeOf(tensor), tensor.count()) > 0;
  return tensor.count() > (is_vector ? kMaxChannels : kMaxSmallTensor);
}

}  // namespace linnet::converter
