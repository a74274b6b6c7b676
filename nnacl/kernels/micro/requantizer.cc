#include "nnacl/kernels/micro/requantizer.h"

#include "nnacl/kernels/micro/fixed_point.h"

namespace nnacl::NNACL_TIER {
namespace {

#if (defined(__arm__) && !defined(__ARM_FP)) || (defined(__riscv) && !defined(__riscv_flen))
constexpr bool kEmulatesFloats = true;
#else
constexpr bool kEmulatesFloats = false;
#endif

int32_t WrappingSum(int32_t a, int32_t b) { return static_cast<int32_t>(static_cast<uint32_t>(a) + b); }

}  // namespace

Requantizer::Requantizer(const Rescale& rescale, const Results& y, const int32_t* corrections, int32_t factor)
    : rescale_(rescale),
      y_(y.data),
      type_(y.type),
      stride_(static_cast<int>(y.row_stride)),
      corrections_(corrections),
      factor_(factor),
      low_(OneLane::Round(rescale.activation.alpha)),
      high_(OneLane::Round(rescale.activation.beta)),
      lowest_step_(OneLane::Round(rescale.lowest_step)),
      highest_step_(OneLane::Round(rescale.highest_step)),
      has_steps_(rescale.step != 0) {}

template <bool kAdds, bool kOneRow>
[[gnu::noinline]] void Requantizer::WriteBytes(const SumsBlock& sums, int columns) const {
  using Lanes = WidestLanes;
  using Floats = Lanes::Floats;
  using Integers = Lanes::Integers;
  const auto each = [](int32_t x) { return x - Integers{}; };
  // A store of bytes could alias anything, so all that the loops need is copied.
  const Integers low = each(low_), high = each(high_), lowest_step = each(lowest_step_),
                 highest_step = each(highest_step_);
  const int32_t zero_point = rescale_.zero_point, residual_zero_point = rescale_.residual_zero_point, factor = factor_;
  const float input_scale = rescale_.input_scale, step = rescale_.step, residual_scale = rescale_.residual_scale;
  static constexpr float kNoBias[Lanes::kWidth]{};
  const float *scales = rescale_.scales + sums.column, *biases = rescale_.bias ? rescale_.bias + sums.column : kNoBias;
  // A factor of 0 may have any numbers.
  const int32_t *column = sums.data, *corrections = corrections_ ? corrections_ + sums.column : column;
  const int bias_step = rescale_.bias ? Lanes::kWidth : 0, stride = stride_, first = sums.row * stride + sums.column;
  const int rows = kOneRow ? 1 : sums.rows;
  const bool has_steps = has_steps_;
  uint8_t* top = static_cast<uint8_t*>(y_) + first;
  const uint8_t* residuals = kAdds ? rescale_.byte_residual + first : nullptr;
  for (unsigned left = columns / Lanes::kWidth; left > 0; --left) {
    const Floats scale = Lanes::Load(scales) * input_scale, bias = Lanes::Load(biases);
    const Integers correction = Lanes::Load(corrections) * factor;
    const int32_t* sum = column;
    const uint8_t* residual = residuals;
    uint8_t* y = top;
    int row = rows;
    do {
      Floats value = Lanes::ToFloats(Lanes::Load(sum) + correction) * scale + bias;
      if constexpr (kAdds) {
        if (has_steps) value = Lanes::ToFloats(Lanes::Clamp(Lanes::Round(value), lowest_step, highest_step)) * step;
        value += Lanes::ToFloats(Lanes::Load(residual) - residual_zero_point) * residual_scale;
        residual += stride;
      }
      Lanes::Store(y, Lanes::Clamp(Lanes::Round(value), low, high) + zero_point);
      sum += kPanel, y += stride;
    } while (--row > 0);
    scales += Lanes::kWidth, biases += bias_step, corrections += Lanes::kWidth, column += Lanes::kWidth,
        top += Lanes::kWidth;
    if constexpr (kAdds) residuals += Lanes::kWidth;
  }
}

void Requantizer::WriteBytesInFixedPoint(const SumsBlock& sums) const {
  using Factor = FixedPoint::Factor;
  const Factor step(rescale_.step), residual_scale(rescale_.residual_scale);
  const bool is_scaled = rescale_.input_scale != 1;
  for (int c = 0; c < sums.columns; ++c) {
    const int column = sums.column + c;
    const Factor scale(is_scaled ? rescale_.scales[column] * rescale_.input_scale : rescale_.scales[column]);
    const int32_t correction = CorrectionOf(column);
    FixedPoint bias;
    if (rescale_.bias) bias.Add(1, Factor(rescale_.bias[column]));
    for (int r = 0, at = sums.row * stride_ + column; r < sums.rows; ++r, at += stride_) {
      const int32_t sum = WrappingSum(sums.data[r * kPanel + c], correction);
      FixedPoint value = bias;
      value.Add(sum, scale);
      if (has_steps_ && value.is_certain()) {
        const int32_t steps = OneLane::Clamp(value.rounded(), lowest_step_, highest_step_);
        (value = {}).Add(steps, step);
      } else if (has_steps_) {
        value.GiveUp();
      }
      if (rescale_.byte_residual) value.Add(rescale_.byte_residual[at] - rescale_.residual_zero_point, residual_scale);
      const int32_t rounded = value.is_certain() ? value.rounded() : OneLane::Round(RealOf(sum, column, at));
      static_cast<uint8_t*>(y_)[at] = static_cast<uint8_t>(OneLane::Clamp(rounded, low_, high_) + rescale_.zero_point);
    }
  }
}

[[gnu::noinline]] float Requantizer::RealOf(int32_t sum, int column, int at) const {
  float value = static_cast<float>(sum) * (rescale_.scales[column] * rescale_.input_scale) +
                (rescale_.bias ? rescale_.bias[column] : 0);
  if (has_steps_)
    value = static_cast<float>(OneLane::Clamp(OneLane::Round(value), lowest_step_, highest_step_)) * rescale_.step;
  if (rescale_.byte_residual)
    value += static_cast<float>(rescale_.byte_residual[at] - rescale_.residual_zero_point) * rescale_.residual_scale;
  return rescale_.residual ? value + rescale_.residual[at] : value;
}

[[gnu::noinline]] void Requantizer::WriteSlowly(const SumsBlock& sums) const {
  const Activation& activation = rescale_.activation;
  for (int i = 0; i < sums.rows * sums.columns; ++i) {
    const int r = i / sums.columns, column = sums.column + i % sums.columns, at = (sums.row + r) * stride_ + column;
    const int32_t sum = WrappingSum(sums.data[r * kPanel + i % sums.columns], CorrectionOf(column));
    if (type_ == Results::Type::kSums) {
      static_cast<int32_t*>(y_)[at] = sum;
      continue;
    }
    float value = RealOf(sum, column, at);
    if (type_ == Results::Type::kInt8) {
      static_cast<uint8_t*>(y_)[at] =
          static_cast<uint8_t>(OneLane::Clamp(OneLane::Round(value), low_, high_) + rescale_.zero_point);
      continue;
    }
    if (IsClamp(activation) && value < activation.alpha) value = activation.alpha;
    static_cast<float*>(y_)[at] = IsClamp(activation) && value > activation.beta ? activation.beta : value;
  }
  if (Enabled(Variant::kActivations) && type_ == Results::Type::kFloat32)
    ActivateAfterwards(activation,
                       {static_cast<float*>(y_) + sums.row * stride_ + sums.column, stride_, sums.rows, sums.columns});
}

void Requantizer::Write(const SumsBlock& sums) const {
  const bool adds = rescale_.byte_residual != nullptr;
  if (type_ != Results::Type::kInt8 || (has_steps_ && !adds)) return WriteSlowly(sums);
  if (kEmulatesFloats) return WriteBytesInFixedPoint(sums);
  const int whole = sums.columns / WidestLanes::kWidth * WidestLanes::kWidth;
  adds             ? WriteBytes<true, false>(sums, whole)
  : sums.rows == 1 ? WriteBytes<false, true>(sums, whole)
                   : WriteBytes<false, false>(sums, whole);
  if (whole < sums.columns)
    WriteSlowly({sums.data + whole, sums.row, sums.rows, sums.column + whole, sums.columns - whole});
}

}  // namespace nnacl::NNACL_TIER
