#include "converter/passes/kernel_weights.h"

#include <cmath>

#include "converter/ir/constants/content.h"
#include "nnacl/core/panels.h"
#include "nnacl/ops/common/number.h"
#include "nnacl/ops/tensor/panels.h"

namespace linnet::converter {
namespace {

// Reads integer codes of up to 8 bits, counted from the lowest that their type holds.
class UnsignedCodes {
 public:
  explicit UnsignedCodes(const nnacl::Tensor& codes)
      : bytes_(codes.data<uint8_t>()),
        offset_(static_cast<int>(-nnacl::LowestInteger(codes.dtype()))),
        mask_((1 << nnacl::BitWidth(codes.dtype())) - 1) {}

  static bool Fit(const Encoding& encoding) {
    const DataType dtype = encoding.codes.tensor.dtype();
    if (!nnacl::kIntegers.contains(dtype) || nnacl::SizeOf(dtype) > 1) return false;
    const auto lowest = static_cast<float>(nnacl::LowestInteger(dtype));
    return std::ranges::all_of(encoding.parameters, [&](const Encoding::Parameters& own) {
      return own.zero_point == std::floor(own.zero_point) && own.zero_point >= lowest &&
             own.zero_point <= lowest + UINT8_MAX;
    });
  }

  int operator[](int64_t index) const { return (bytes_[index] + offset_) & mask_; }
  int ZeroPoint(const Encoding::Parameters& own) const { return static_cast<int>(own.zero_point) + offset_; }

 private:
  const uint8_t* bytes_;
  int offset_, mask_;
};

// The parameters of a weight as a matrix [N, K], for each row and each block of it.
struct RowBlocks {
  int64_t rows, block_size, blocks;
  std::vector<Encoding::Parameters> parameters;
};

// Empty if the blocks would be too short to be worth a scale.
std::optional<RowBlocks> AsRowBlocks(const Encoding& encoding) {
  constexpr int64_t kMinBlockSize = 4;
  const int64_t rows = encoding.codes.tensor.dim(0), depth = encoding.codes.tensor.count() / rows;
  Encoding matrix = encoding;
  matrix.codes.tensor = nnacl::MakeTensor(encoding.codes.tensor.dtype(), Integers{rows, depth}, nullptr);
  if (encoding.block_counts()[0] == std::ssize(encoding.parameters)) {
    matrix.block_shape = {encoding.block_shape[0], depth};
  } else if (encoding.block_shape.size() > 2) {
    Array indices = encoding.BlockIndices();
    indices.tensor = nnacl::MakeTensor(DataType_Int32, Integers{rows, depth}, indices.tensor.data_);
    matrix = WithBlockIndices(matrix.codes, indices, encoding.parameters);
  }
  RowBlocks result{rows, matrix.block_shape[1], matrix.block_counts()[1], {}};
  if (result.blocks > 1 && result.block_size < kMinBlockSize) return std::nullopt;
  for (int64_t n = 0; n < rows; ++n) {
    const auto own = std::span(matrix.parameters).subspan(n / matrix.block_shape[0] * result.blocks, result.blocks);
    result.parameters.insert(result.parameters.end(), own.begin(), own.end());
  }
  return result;
}

}  // namespace

std::optional<Int8Weight> AsInt8Weight(const Encoding& encoding) {
  if (encoding.rounding != DataType_Undefined || !UnsignedCodes::Fit(encoding)) return std::nullopt;
  const std::optional<RowBlocks> layout = AsRowBlocks(encoding);
  if (!layout || layout->blocks > 1) return std::nullopt;
  const int64_t rows = layout->rows, depth = encoding.codes.tensor.count() / rows;
  const UnsignedCodes given(encoding.codes.tensor);
  Array codes = Array::Allocate(DataType_Int8, encoding.shape());
  std::vector<int8_t> zero_points;
  Int8Weight weight;
  for (int64_t n = 0; n < rows; ++n) {
    const Encoding::Parameters& own = layout->parameters[n];
    if (!std::isfinite(own.scale)) return std::nullopt;
    // A folded batch norm can make a scale negative or zero, and XNNPACK takes neither.
    const int sign = static_cast<int>(own.scale > 0) - static_cast<int>(own.scale < 0), from = given.ZeroPoint(own);
    const auto steps = [&](int64_t k) { return sign * (given[n * depth + k] - from); };
    int lowest = 0, highest = 0;
    for (int64_t k = 0; k < depth; ++k) {
      lowest = std::min(lowest, steps(k));
      highest = std::max(highest, steps(k));
    }
    // The kernels are faster without zero points.
    const int zero = std::clamp(0, INT8_MIN - lowest, INT8_MAX - highest);
    for (int64_t k = 0; k < depth; ++k)
      codes.tensor.data<int8_t>()[n * depth + k] = static_cast<int8_t>(steps(k) + zero);
    zero_points.push_back(static_cast<int8_t>(zero));
    weight.scales.push_back(lowest == highest ? 1 : std::abs(own.scale));
    constexpr int kNarrowLimit = 64;
    weight.is_narrow = weight.is_narrow && std::max(-lowest, highest) <= kNarrowLimit;
  }
  weight.codes = Value(std::move(codes));
  if (std::ranges::count(zero_points, 0) < rows)
    weight.zero_points = Constant(DataType_Int8, {rows}, zero_points.data());
  return weight;
}

Value StoredInFewerBits(const Value& codes, int bits) {
  const auto fits = [&](int8_t code) { return code >> (bits - 1) == 0 || code >> (bits - 1) == -1; };
  if (!std::ranges::all_of(std::span(codes.tensor().data<int8_t>(), codes.tensor().count()), fits)) return {};
  const Value panels = Emit(PrimType_PackPanels, {codes});
  const auto *first = panels.tensor().data<uint8_t>(),
             *sums = reinterpret_cast<const uint8_t*>(nnacl::RowSumsOf(panels.tensor()));
  const int64_t size = (sums - first) / (8 / bits);
  std::vector<uint8_t> packed(size);
  for (int64_t i = 0; i < sums - first; ++i) packed[i % size] |= (first[i] & ((1U << bits) - 1)) << (i / size * bits);
  packed.insert(packed.end(), sums, first + nnacl::ByteSize(panels.tensor()));
  const Value stored = Constant(DataType_UInt8, {std::ssize(packed)}, packed.data());
  stored->is_stored = true;
  return Emit(PrimType_UnpackPanels, {stored},
              {{nnacl::kMatrixShape, codes.static_shape().value_or(Integers())}, {nnacl::kCodeBits, bits}});
}

std::optional<QuantizedWeight> AsQuantizedWeight(const Encoding& encoding) {
  const nnacl::Tensor& tensor = encoding.codes.tensor;
  const bool is_float = nnacl::k16BitFloats.contains(tensor.dtype());
  const auto is_centered = [](const Encoding::Parameters& own) { return own.zero_point == 0; };
  if (is_float ? !std::ranges::all_of(encoding.parameters, is_centered) : !UnsignedCodes::Fit(encoding))
    return std::nullopt;
  QuantizedWeight weight{.codes = Value(encoding.codes)};
  if (is_float && encoding.parameters == std::vector{Encoding::Parameters()}) return weight;

  const std::optional<RowBlocks> layout = AsRowBlocks(encoding);
  if (!layout) return std::nullopt;
  std::vector<float> scales;
  for (const Encoding::Parameters& own : layout->parameters) scales.push_back(own.scale);
  weight.scales = AsFloat16IfExact(Constant(DataType_Float32, {layout->rows, layout->blocks}, scales.data()));
  weight.block_size = layout->block_size;
  if (is_float) return weight;

  const UnsignedCodes given(tensor);
  Array codes =
      Array::Allocate(nnacl::BitWidth(tensor.dtype()) <= 4 ? DataType_UInt4 : DataType_UInt8, encoding.shape());
  for (int64_t i = 0, count = tensor.count(); i < count; ++i)
    codes.tensor.data<uint8_t>()[i] = static_cast<uint8_t>(given[i]);
  weight.codes = Value(std::move(codes));
  std::vector<uint8_t> zero_points;
  for (const Encoding::Parameters& own : layout->parameters) zero_points.push_back(given.ZeroPoint(own));
  weight.zero_point = zero_points[0];
  if (std::ranges::count(zero_points, zero_points[0]) < std::ssize(zero_points))
    weight.zero_points = Constant(DataType_UInt8, {layout->rows, layout->blocks}, zero_points.data());
  return weight;
}

std::optional<Array> NarrowedExactly(const Array& floats, DataType dtype) {
  const std::span bits(floats.tensor.data<uint32_t>(), floats.tensor.count());
  // This tells most constants apart at once, and is all that bfloat16 needs.
  const uint32_t dropped = dtype == DataType_BFloat16 ? 0xFFFF : 0x1FFF;
  if (std::ranges::any_of(bits, [&](uint32_t number) { return (number & dropped) != 0; })) return std::nullopt;
  Array narrow = Array::Allocate(dtype, nnacl::ShapeOf(floats.tensor));
  if (dtype == DataType_BFloat16) {
    std::ranges::transform(bits, narrow.tensor.data<uint16_t>(), [](uint32_t number) { return number >> 16; });
    return narrow;
  }
  Array back = Array::CopyOf(floats.tensor);
  nnacl::ConvertNumbers(floats.tensor, narrow.tensor, {});
  nnacl::ConvertNumbers(narrow.tensor, back.tensor, {});
  return SameBytes()(floats.bytes(), back.bytes()) ? std::optional(narrow) : std::nullopt;
}

Value AsFloat16IfExact(const Value& constant) {
  const std::optional<Array> narrow = NarrowedExactly(*constant->constant, DataType_Float16);
  return narrow ? Value(*narrow) : constant;
}

}  // namespace linnet::converter
