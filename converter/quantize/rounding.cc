#include "converter/quantize/rounding.h"

#include <cmath>

#include "nnacl/core/panels.h"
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

class WeightBlock {
 public:
  WeightBlock(std::span<const float> numbers, const float* importance) : numbers_(numbers), importance_(importance) {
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
std::vector<float> ForWholeRow(std::span<const float> importance, int64_t depth) {
  double mean = 0;
  for (const float each : importance) mean += each / static_cast<double>(importance.size());
  std::vector<float> row(depth, 1);
  constexpr double kFloor = 0.1;
  for (int64_t k = 0; std::isnormal(mean) && k < depth; ++k)
    row[k] = static_cast<float>(importance[k % importance.size()] / mean + kFloor);
  return row;
}

// Neighbouring pixels are alike, so the errors of a window's taps matter mostly through their sum. Those nearest to a
// tie round the other way, until that sum is within half a step. The results count in steps.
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
}

// One row at a time, so that no second copy of the whole weight is needed.
class RowReader {
 public:
  explicit RowReader(const nnacl::Tensor& weight) : weight_(weight), row_(nnacl::DepthOf(weight)) {}

  std::span<const float> Read(int64_t n) {
    const float* first = weight_.data<float>() + nnacl::MatrixOffset(weight_.format_, std::ssize(row_), n, 0);
    const size_t stride = weight_.format_ == Format_Panels ? nnacl::kPanelWidth : 1;
    for (size_t k = 0; k < row_.size(); ++k) row_[k] = first[k * stride];
    return row_;
  }

 private:
  const nnacl::Tensor& weight_;
  std::vector<float> row_;
};

// The part of a list for all the input's channels that row `n` meets.
std::span<const float> OfGroup(std::span<const float> all, int64_t groups, int64_t n, int64_t rows) {
  const size_t size = all.size() / groups;
  return all.subspan(n / (rows / groups) * size, size);
}

// By how much rounding lowers the mean of a row's result.
float MeanLoss(std::span<const float> exact, std::span<const float> rounded, std::span<const float> means) {
  double loss = 0;
  for (size_t tap = 0; tap < exact.size(); tap += means.size()) {
    for (size_t c = 0; c < means.size(); ++c) loss += (exact[tap + c] - rounded[tap + c]) * means[c];
  }
  return static_cast<float>(loss);
}

// Of the numbers, or NaN if one is.
float PeakOf(const nnacl::Tensor& weight) {
  RowReader reader(weight);
  float peak = 0;
  for (int64_t n = 0; n < weight.dim(0); ++n) {
    for (const float number : reader.Read(n)) {
      if (std::isnan(number)) return number;
      peak = std::max(peak, std::abs(number));
    }
  }
  return peak;
}

}  // namespace

LayerFormat RoundRows(const nnacl::Tensor& weight, int bits, const InputChannels& input) {
  const int64_t rows = weight.dim(0), depth = nnacl::DepthOf(weight), channels = weight.dim(-1),
                taps = depth / channels;
  const std::vector<float> alike(depth, 1);
  std::vector<float> errors(taps), row(depth);
  RowReader reader(weight);
  Array codes = Array::Allocate(DataType_Int8, nnacl::ShapeOf(weight));
  LayerFormat layer_format{.is_narrow = bits < 8, .bytes = static_cast<size_t>(rows * (depth + 8))};
  for (int64_t n = 0; n < rows; ++n) {
    const std::span<const float> exact = reader.Read(n);
    const std::span<const float> steps = input.steps.empty() ? alike : OfGroup(input.steps, input.groups, n, rows);
    for (int64_t tap = 0; tap < depth; tap += channels) {
      for (int64_t c = 0; c < channels; ++c) row[tap + c] = exact[tap + c] * steps[c];
    }
    const Codebook codebook = WeightBlock(row, alike.data()).Symmetric(LimitOf(bits), false);
    for (int64_t c = 0; c < channels; ++c) RoundWindow(&row[c], taps, channels, codebook, errors);
    std::ranges::transform(row, codes.tensor.data<int8_t>() + n * depth,
                           [](float code) { return static_cast<int8_t>(code); });
    layer_format.scales.push_back(codebook.scale);
    if (input.means.empty()) continue;
    for (int64_t tap = 0; tap < depth; tap += channels) {
      for (int64_t c = 0; c < channels; ++c) row[tap + c] *= codebook.scale / steps[c];
    }
    layer_format.bias_shifts.push_back(MeanLoss(exact, row, OfGroup(input.means, input.groups, n, rows)));
  }
  layer_format.codes = Emit(PrimType_PackPanels, {Value(std::move(codes))});
  return layer_format;
}

LayerFormat RoundBlocks(const nnacl::Tensor& weight, nnacl::Dims shape, int bits, int64_t block_size,
                        const InputChannels& input) {
  const int64_t rows = weight.dim(0), depth = nnacl::DepthOf(weight), size = block_size > 0 ? block_size : depth;
  const int64_t blocks = nnacl::CeilDiv(depth, size);
  const std::vector<float> importance = ForWholeRow(input.mean_squares, depth);
  const float peak = PeakOf(weight);
  // Well within these, float16 has all its digits for the scales that matter.
  const bool has_float16_scales = blocks > 1 && peak > 0x1p-5F && peak < 0x1p15F;

  RowReader reader(weight);
  Array codes = Array::Allocate(bits == 4 ? DataType_UInt4 : DataType_UInt8, shape);
  std::vector<float> scales, rounded(depth);
  std::vector<uint8_t> zero_points;
  LayerFormat layer_format;
  for (int64_t n = 0; n < rows; ++n) {
    const std::span<const float> exact = reader.Read(n);
    uint8_t* row_codes = codes.tensor.data<uint8_t>() + n * depth;
    for (int64_t start = 0; start < depth; start += size) {
      const int64_t end = std::min(start + size, depth);
      const WeightBlock block(exact.subspan(start, end - start), &importance[start]);
      const Codebook codebook =
          bits == 4 ? block.Asymmetric(15, has_float16_scales) : block.Symmetric(LimitOf(bits), has_float16_scales);
      for (int64_t k = start; k < end; ++k) {
        const float steps = codebook.StepsOf(exact[k]);
        row_codes[k] = static_cast<uint8_t>(steps - codebook.lowest);
        rounded[k] = steps * codebook.scale;
      }
      scales.push_back(codebook.scale);
      zero_points.push_back(static_cast<uint8_t>(-codebook.lowest));
    }
    if (!input.means.empty())
      layer_format.bias_shifts.push_back(MeanLoss(exact, rounded, OfGroup(input.means, input.groups, n, rows)));
  }
  const Value all_scales = Constant(DataType_Float32, {rows, blocks}, scales.data());
  layer_format.quantized =
      QuantizedWeight{.codes = Value(std::move(codes)),
                      .scales = has_float16_scales ? Cast(all_scales, DataType_Float16) : all_scales,
                      .zero_points = bits == 4 ? Constant(DataType_UInt8, {rows, blocks}, zero_points.data()) : Value(),
                      .block_size = block_size,
                      .zero_point = bits == 4 ? 0 : LimitOf(bits),
                      .is_narrow = bits < 8}
          .Packed();
  layer_format.bytes = layer_format.quantized.bytes();
  return layer_format;
}

LayerFormat RoundToFloat16(const nnacl::Tensor& weight) {
  Array plain = Array::Allocate(DataType_Float32, nnacl::ShapeOf(weight));
  RowReader reader(weight);
  auto* next = plain.tensor.data<float>();
  for (int64_t n = 0; n < weight.dim(0); ++n) next = std::ranges::copy(reader.Read(n), next).out;
  LayerFormat layer_format;
  if (const Value narrow = AsFloat16(Value(std::move(plain))))
    layer_format.quantized = QuantizedWeight{narrow}.Packed();
  layer_format.bytes = layer_format.quantized.bytes();
  return layer_format;
}

bool IsFinite(const nnacl::Tensor& weight) { return std::isfinite(PeakOf(weight)); }

}  // namespace linnet::converter
