#include "converter/quantize/rounding.h"

#include <cmath>

#include "nnacl/ops/common/minifloat.h"

namespace linnet::converter {
namespace {

// number = (code - zero_point) * scale, with codes from 0 to `most`.
struct Codebook {
  // The sum has no bits left for a fraction. This loop runs billions of times, so it calls nothing.
  float StepsOf(float number) const {
    return std::min(std::max(number * inverse, lowest), highest) + 0x1.8p23F - 0x1.8p23F;
  }

  Codebook(float step, int zero, int most)
      : scale(step),
        inverse(step > 0 ? 1 / step : 0),
        lowest(static_cast<float>(-zero)),
        highest(static_cast<float>(most - zero)) {}

  float scale, inverse, lowest, highest;
};

class Block {
 public:
  Block(std::span<const float> numbers, const float* importance) : numbers_(numbers), importance_(importance) {
    for (const float number : numbers) {
      low_ = std::min(low_, number);
      high_ = std::max(high_, number);
    }
  }

  // With the zero point in the middle. So many codes leave little to gain from clipping.
  Codebook Symmetric(int limit, bool has_float16_scale) const {
    return Best(limit * 2, 3, 0.02F, has_float16_scale, [&](float share) {
      return std::pair(std::max(-low_, high_) * share / static_cast<float>(limit), limit);
    });
  }

  Codebook Asymmetric(int most, bool has_float16_scale) const {
    return Best(most, 8, 0.025F, has_float16_scale, [&](float share) {
      const float step = (high_ - low_) * share / static_cast<float>(most);
      const float zero = step > 0 ? (static_cast<float>(most) - (low_ + high_) / step) / 2 : 0;
      return std::pair(step, std::clamp(static_cast<int>(std::lrint(zero)), 0, most));
    });
  }

 private:
  // Tries ever smaller shares of the range. Each gives some codes, and the scale that fits those best is found exactly.
  template <typename Candidate>
  Codebook Best(int most, int tries, float decrement, bool has_float16_scale, const Candidate& candidate) const {
    float best_gain = -1, best_scale = 0;
    int best_zero = 0;
    for (int i = 0; i < tries; ++i) {
      const auto [step, zero] = candidate(1 - decrement * static_cast<float>(i));
      const Codebook codebook(std::isnormal(step) ? step : 0, zero, most);
      double products = 0, squares = 0;
      for (size_t k = 0; k < numbers_.size(); ++k) {
        const float steps = codebook.StepsOf(numbers_[k]), weighted = steps * importance_[k];
        products += weighted * numbers_[k];
        squares += weighted * steps;
      }
      const double scale = squares > 0 ? products / squares : 0;
      if (scale * products > best_gain)
        std::tie(best_gain, best_scale, best_zero) = std::tuple(scale * products, scale, zero);
    }
    if (has_float16_scale)
      best_scale = static_cast<float>(
          nnacl::DecodeMinifloat(DataType_Float16, nnacl::EncodeMinifloat(DataType_Float16, best_scale)));
    return {best_scale, best_zero, most};
  }

  std::span<const float> numbers_;
  const float* importance_;
  float low_ = 0, high_ = 0;
};

int LimitOf(int bits) { return bits == 7 ? 64 : INT8_MAX; }

// No element counts for nothing, since other inputs may differ from the samples.
std::vector<float> ForWholeRow(const Importance& importance, int64_t depth) {
  double mean = 0;
  for (const float each : importance) mean += each / static_cast<double>(importance.size());
  std::vector<float> row(depth, 1);
  constexpr double kFloor = 0.1;
  for (int64_t k = 0; std::isnormal(mean) && k < depth; ++k)
    row[k] = static_cast<float>(importance[k % importance.size()] / mean + kFloor);
  return row;
}

// Neighbouring pixels are alike, so the errors of a window's taps matter mostly through their sum. Those nearest to a
// tie round the other way, until that sum is within half a step.
void RoundWindow(float* numbers, int64_t taps, int64_t stride, const Codebook& codebook, std::vector<float>& errors) {
  float sum = 0;
  for (int64_t tap = 0; tap < taps; ++tap) {
    const float exact = numbers[tap * stride] * codebook.inverse;
    numbers[tap * stride] = codebook.StepsOf(numbers[tap * stride]);
    sum += errors[tap] = exact - numbers[tap * stride];
  }
  const float direction = std::copysign(1.0F, sum), end = sum > 0 ? codebook.highest : codebook.lowest;
  for (int64_t tap = 0; tap < taps; ++tap) errors[tap] = numbers[tap * stride] == end ? 0 : errors[tap] * direction;
  for (int64_t flips = std::lrint(std::abs(sum)); flips > 0; --flips) {
    const auto worst = std::ranges::max_element(errors);
    if (std::exchange(*worst, 0) <= 0) break;
    numbers[(worst - errors.begin()) * stride] += direction;
  }
  for (int64_t tap = 0; tap < taps; ++tap) numbers[tap * stride] *= codebook.scale;
}

}  // namespace

void RoundRows(nnacl::Tensor& weight, int bits) {
  const int64_t depth = weight.count() / weight.dim(0), channels = weight.dim(-1), taps = depth / channels;
  const std::vector<float> alike(depth, 1);
  std::vector<float> errors(taps);
  for (int64_t n = 0; n < weight.dim(0); ++n) {
    const std::span row(weight.data<float>() + n * depth, depth);
    const Codebook codebook = Block(row, alike.data()).Symmetric(LimitOf(bits), false);
    for (int64_t c = 0; c < channels; ++c) RoundWindow(&row[c], taps, channels, codebook, errors);
  }
}

CompactWeight RoundBlocks(const Value& weight, int bits, int64_t block_size, const Importance& importance) {
  const nnacl::Tensor& tensor = weight.tensor();
  const int64_t rows = tensor.dim(0), depth = tensor.count() / rows, size = block_size > 0 ? block_size : depth;
  const int64_t blocks = nnacl::CeilDiv(depth, size);
  const std::vector<float> row_importance = ForWholeRow(importance, depth);
  float peak = 0;
  for (const float number : std::span(tensor.data<float>(), tensor.count())) peak = std::max(peak, std::abs(number));
  // Well within these, float16 has all its digits for the scales that matter.
  const bool has_float16_scales = blocks > 1 && peak > 0x1p-5F && peak < 0x1p15F;

  Array codes = Array::Allocate(bits == 4 ? DataType_UInt4 : DataType_UInt8, nnacl::ShapeOf(tensor));
  std::vector<float> scales;
  std::vector<uint8_t> zero_points;
  for (int64_t i = 0; i < rows * blocks; ++i) {
    const int64_t k = i % blocks * size, start = i / blocks * depth + k;
    const std::span numbers(tensor.data<float>() + start, std::min(size, depth - k));
    const Block block(numbers, &row_importance[k]);
    const Codebook codebook =
        bits == 4 ? block.Asymmetric(15, has_float16_scales) : block.Symmetric(LimitOf(bits), has_float16_scales);
    std::ranges::transform(numbers, codes.tensor.data<uint8_t>() + start, [&](float number) {
      return static_cast<uint8_t>(codebook.StepsOf(number) - codebook.lowest);
    });
    scales.push_back(codebook.scale);
    zero_points.push_back(static_cast<uint8_t>(-codebook.lowest));
  }
  const Value all_scales = Constant(DataType_Float32, {rows, blocks}, scales.data());
  return CompactWeight{
      .codes = Value(std::move(codes)),
      .scales = has_float16_scales ? Cast(all_scales, DataType_Float16) : all_scales,
      .zero_points = bits == 4 ? Constant(DataType_UInt8, {rows, blocks}, zero_points.data()) : Value(),
      .block_size = block_size,
      .zero_point = bits == 4 ? 0 : LimitOf(bits),
      .is_narrow = bits < 8}
      .Packed();
}

}  // namespace linnet::converter
