#include "converter/passes/grids.h"

#include <cmath>

#include "nnacl/ops/common/number.h"

namespace linnet::converter {
namespace {

// Numbers that are whole multiples of `step`, from `lowest` to `highest` times. That range holds 0.
struct Grid {
  int StepsOf(float number) const { return static_cast<int>(number / step + (number < 0 ? -0.5 : 0.5)); }

  double step = 1;
  int lowest = 0, highest = 0;
};

// A few roundings to the type that the products were held in.
double ToleranceOf(const Provenance& provenance) { return provenance.was_rounded ? 0x1p-10 : 0x1p-20; }

// The coarsest that spans no more than `most` steps. A wrong one fails on its first few numbers.
std::optional<Grid> FindGrid(std::span<const float> numbers, int most, double tolerance) {
  float low = 0, high = 0;
  for (const float number : numbers) {
    if (!std::isfinite(number)) return std::nullopt;
    low = std::min(low, number);
    high = std::max(high, number);
  }
  if (low == high) return Grid();
  for (int steps = 1; steps <= most; ++steps) {
    Grid grid{std::max<double>(-low, high) / steps};
    grid.lowest = grid.StepsOf(low);
    grid.highest = grid.StepsOf(high);
    if (grid.highest - grid.lowest > most) break;
    const auto fits = [&](float number) {
      return std::abs(number - grid.StepsOf(number) * grid.step) <= tolerance * std::abs(number);
    };
    if (std::ranges::all_of(numbers, fits)) return grid;
  }
  return std::nullopt;
}

std::span<const float> NumbersOf(const Value& constant) {
  return {constant.tensor().data<float>(), static_cast<size_t>(constant.tensor().count())};
}

Value ExactlyAsFloat16(const Value& constant, double tolerance) {
  const Value narrow = AsFloat16(constant), wide = narrow ? Cast(narrow, DataType_Float32) : Value();
  const auto is_near = [&](float a, float b) { return a == b || std::abs(a - b) <= tolerance * std::abs(b); };
  return wide && std::ranges::equal(NumbersOf(wide), NumbersOf(constant), is_near) ? narrow : Value();
}

bool CameFromIntegers(const Value& weight) {
  return weight.is_constant() && weight.dtype() == DataType_Float32 && weight.type().format == Format_Plain &&
         weight.tensor().count() > 0 && nnacl::kIntegers.contains(weight->provenance.dtype);
}

}  // namespace

std::optional<ByteWeight> FindByteWeight(const Value& weight) {
  if (!CameFromIntegers(weight)) return std::nullopt;
  const nnacl::Tensor& tensor = weight.tensor();
  const int64_t rows = tensor.dim(0), depth = tensor.count() / rows;
  Array codes = Array::Allocate(DataType_Int8, nnacl::ShapeOf(tensor));
  std::vector<int8_t> zero_points;
  ByteWeight found;
  for (int64_t n = 0; n < rows; ++n) {
    const std::span row = NumbersOf(weight).subspan(n * depth, depth);
    const std::optional<Grid> grid = FindGrid(row, UINT8_MAX, ToleranceOf(weight->provenance));
    if (!grid) return std::nullopt;
    const int zero = std::clamp(0, INT8_MIN - grid->lowest, INT8_MAX - grid->highest);
    std::ranges::transform(row, codes.tensor.data<int8_t>() + n * depth,
                           [&](float number) { return grid->StepsOf(number) + zero; });
    zero_points.push_back(static_cast<int8_t>(zero));
    found.scales.push_back(grid->step);
    constexpr int kNarrowLimit = 64;
    found.is_narrow = found.is_narrow && std::max(-grid->lowest, grid->highest) <= kNarrowLimit;
  }
  found.codes = Value(std::move(codes));
  if (std::ranges::count(zero_points, 0) < rows)
    found.zero_points = Constant(DataType_Int8, {rows}, zero_points.data());
  return found;
}

std::optional<CompactWeight> FindCompactWeight(const Value& weight) {
  const Provenance& provenance = weight->provenance;
  if (provenance.dtype == DataType_Float16) {
    const Value narrow = ExactlyAsFloat16(weight, 0);
    return narrow ? std::optional(CompactWeight{narrow}) : std::nullopt;
  }
  if (!CameFromIntegers(weight)) return std::nullopt;
  const nnacl::Tensor& tensor = weight.tensor();
  const int64_t rows = tensor.dim(0), depth = tensor.count() / rows;
  const int64_t block_size = provenance.block_size > 0 ? provenance.block_size : depth,
                blocks = nnacl::CeilDiv(depth, block_size);
  const bool is_nibbles = nnacl::BitWidth(provenance.dtype) <= 4;
  const int most = is_nibbles ? 15 : UINT8_MAX, middle = (most + 1) / 2;
  Array codes = Array::Allocate(is_nibbles ? DataType_UInt4 : DataType_UInt8, nnacl::ShapeOf(tensor));
  std::vector<float> scales;
  std::vector<uint8_t> zero_points;
  for (int64_t i = 0; i < rows * blocks; ++i) {
    const int64_t k = i % blocks * block_size, start = i / blocks * depth + k;
    const std::span block = NumbersOf(weight).subspan(start, std::min(block_size, depth - k));
    const std::optional<Grid> grid = FindGrid(block, most, ToleranceOf(provenance));
    if (!grid) return std::nullopt;
    const int zero = std::clamp(middle, -grid->lowest, most - grid->highest);
    std::ranges::transform(block, codes.tensor.data<uint8_t>() + start,
                           [&](float number) { return grid->StepsOf(number) + zero; });
    scales.push_back(static_cast<float>(grid->step));
    zero_points.push_back(zero);
  }
  CompactWeight found{
      Value(std::move(codes)), Constant(DataType_Float32, {rows, blocks}, scales.data()), {}, block_size, middle};
  if (const Value narrow = ExactlyAsFloat16(found.scales, ToleranceOf(provenance))) found.scales = narrow;
  if (std::ranges::count(zero_points, middle) < rows * blocks)
    found.zero_points = Constant(DataType_UInt8, {rows, blocks}, zero_points.data());
  return found;
}

}  // namespace linnet::converter
