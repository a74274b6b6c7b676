// Normalisations. A variance is taken about the mean in a second pass, so a large offset costs no accuracy.
#include "nnacl/ops/nn/norm.h"

#include <cmath>

#include "nnacl/core/strided.h"

namespace nnacl {
namespace {

// Elements that are normalised together: `rows` runs of `length`, which are `row_step` apart. The scale and the bias
// go by the place within a run, from `first_weight` on.
struct Group {
  int64_t start, length;
  int64_t rows = 1, row_step = 0, first_weight = 0;
};

template <typename T>
void Normalise(const Call& call, const Group& group, double epsilon) {
  const T* x = call.input(0).data<T>();
  const auto for_each = [&](auto visit) {
    for (int64_t row = 0; row < group.rows; ++row) {
      for (int64_t i = 0; i < group.length; ++i) visit(group.start + row * group.row_step + i, group.first_weight + i);
    }
  };
  const auto count = static_cast<double>(group.rows * group.length);
  double sum = 0, squares = 0;
  if (call.type() != PrimType_RmsNorm) for_each([&](int64_t at, int64_t) { sum += x[at]; });
  const double mean = sum / count;
  for_each([&](int64_t at, int64_t) { squares += (x[at] - mean) * (x[at] - mean); });
  const double gain = 1 / std::sqrt(squares / count + epsilon);

  const Tensor *scale = call.optional_input(1), *bias = call.optional_input(2);
  T* y = call.output().data<T>();
  for_each([&](int64_t at, int64_t weight) {
    y[at] = static_cast<T>((x[at] - mean) * gain * (scale ? scale->data<T>()[weight] : 1) +
                           (bias ? bias->data<T>()[weight] : 0));
  });
}

// Whether the scale and the bias have the shape of the axes of x from `axis` on, apart from leading ones.
Status CheckWeights(const Call& call, int axis) {
  const Tensor& x = call.input(0);
  for (const Tensor* weight : call.inputs.subspan(1)) {
    if (!weight) continue;
    const int first = x.rank() - weight->rank();
    if (!BroadcastsTo(ShapeOf(*weight), ShapeOf(x)) || weight->count() != x.count(axis, x.rank()) ||
        weight->count(0, axis - first) != 1) {
      return call.Fail("a scale or bias of shape {} does not match {} from axis {} on", *weight, x, axis);
    }
  }
  return NNACL_OK;
}

Status InferLayerNorm(const Call& call) {
  int axis = 0;
  NNACL_TRY(call.ResolveAxis(call.Get(kAxis), call.input(0).rank(), axis));
  NNACL_TRY(CheckWeights(call, axis));
  return InferLikeInput(call);
}

Status LayerNorm(const Call& call) {
  const Tensor& x = call.input(0);
  int axis = 0;
  NNACL_TRY(call.ResolveAxis(call.Get(kAxis), x.rank(), axis));
  const int64_t length = x.count(axis, x.rank());
  const double epsilon = call.Get(kEpsilon);
  return WithType<kFloats>(x.dtype(), [&]<typename T>(T) {
    for (int64_t start = 0; start < x.count(); start += length) Normalise<T>(call, {start, length}, epsilon);
    return NNACL_OK;
  });
}

NNACL_OPERATOR(LayerNormFusion, InferLayerNorm, LayerNorm,
               .summary = "Gives the axes from `axis` on a mean of 0 and a variance of 1, then scales and shifts them.",
               .types = kFloats, .inputs = {{"x"}, {"scale", kOptional}, {"bias", kOptional}},
               .outputs = {{"y", kLikeInput}}, .attributes = {kAxis, kEpsilon}, .fusion = Fusion::kNormalization,
               .cycles = 4);
NNACL_OPERATOR(RmsNorm, InferLayerNorm, LayerNorm,
               .summary = "Divides the axes from `axis` on by their root mean square, then scales them.",
               .types = kFloats, .inputs = {{"x"}, {"scale", kOptional}}, .outputs = {{"y", kLikeInput}},
               .attributes = {kAxis, kEpsilon}, .fusion = Fusion::kNormalization, .cycles = 3);

Status InferChannelwise(const Call& call) {
  if (call.input(0).rank() < 2) return call.Fail("the input {} needs a batch axis and a channel axis", call.input(0));
  return InferLikeInput(call);
}

Status InferGroupNorm(const Call& call) {
  NNACL_TRY(InferChannelwise(call));
  const Tensor& x = call.input(0);
  const int64_t groups = call.Get(kGroups);
  if (groups < 1 || x.dim(-1) % groups != 0) {
    return call.Fail("{} channels cannot be split into {} groups", x.dim(-1), groups);
  }
  return CheckWeights(call, x.rank() - 1);
}

Status GroupNorm(const Call& call) {
  const Tensor& x = call.input(0);
  const int64_t channels = x.dim(-1), places = x.count(1, x.rank() - 1), length = channels / call.Get(kGroups);
  const double epsilon = call.Get(kEpsilon);
  return WithType<kFloats>(x.dtype(), [&]<typename T>(T) {
    for (int64_t n = 0; n < x.dim(0); ++n) {
      for (int64_t channel = 0; channel < channels; channel += length) {
        Normalise<T>(call, {n * places * channels + channel, length, places, channels, channel}, epsilon);
      }
    }
    return NNACL_OK;
  });
}

NNACL_OPERATOR(GroupNormFusion, InferGroupNorm, GroupNorm,
               .summary =
                   "Normalises each group of channels of each item of x [N, ..., C], then scales and shifts "
                   "each channel.",
               .types = kFloats, .inputs = {{"x"}, {"scale", kOptional}, {"bias", kOptional}},
               .outputs = {{"y", kLikeInput}}, .attributes = {kGroups, kEpsilon}, .fusion = Fusion::kNormalization,
               .cycles = 4);

Status InferLrn(const Call& call) {
  if (call.Get(kLrnSize) < 1) return call.Fail("the size is {}, and must be positive", call.Get(kLrnSize));
  return InferChannelwise(call);
}

Status Lrn(const Call& call) {
  const Tensor& x = call.input(0);
  const int64_t channels = x.dim(-1), size = call.Get(kLrnSize), before = (size - 1) / 2, after = size / 2;
  const double bias = call.Get(kLrnBias), gain = call.Get(kLrnGain) / static_cast<double>(size);
  const double power = call.Get(kLrnPower);
  return WithType<kFloats>(x.dtype(), [&]<typename T>(T) {
    for (int64_t start = 0; start < x.count(); start += channels) {
      const T* row = x.data<T>() + start;
      for (int64_t channel = 0; channel < channels && !call.Stopped(std::min(size, channels)); ++channel) {
        double squares = 0;
        for (int64_t i = std::max<int64_t>(channel - before, 0); i <= std::min(channel + after, channels - 1); ++i) {
          squares += double{row[i]} * row[i];
        }
        call.output().data<T>()[start + channel] =
            static_cast<T>(row[channel] / std::pow(bias + gain * squares, power));
      }
    }
    return NNACL_OK;
  });
}

NNACL_OPERATOR(LRN, InferLrn, Lrn, .summary = "Local response normalisation across the channels of x [N, ..., C].",
               .types = kFloats, .inputs = {{"x"}}, .outputs = {{"y", kLikeInput}},
               .attributes = {kLrnSize, kLrnBias, kLrnGain, kLrnPower}, .cycles = 32);

}  // namespace
}  // namespace nnacl
