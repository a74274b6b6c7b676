// What training needs beyond the kernels of inference.
#include "nnacl/kernels/tier.h"
#include "nnacl/simd/math.h"

namespace nnacl::NNACL_TIER {
namespace {

template <typename Formula>
[[gnu::noinline]] void Chain(const Matrix& value, const Matrix& dy, const Block& dx, Formula formula) {
  for (int64_t row = 0; row < dx.rows; ++row) {
    const float *values = value.data + row * value.row_stride, *from = dy.data + row * dy.row_stride;
    float* to = dx.data + row * dx.row_stride;
    ForEachVector(dx.columns, [&](int64_t i, auto part) {
      Store(to + i, formula(Load(values + i, part), Load(from + i, part)), part);
    });
  }
}

// The slope of x * sigmoid(u), where `rise` is x times the slope of u.
NNACL_INLINE Vec GatedSlope(Vec u, Vec rise) {
  const Vec gate = Sigmoid(u);
  return Fma(rise * gate, 1 - gate, gate);
}

NNACL_INLINE Vec GeluSlope(Vec x) {
  constexpr float kRootOfHalf = 0.707106781F, kPeakDensity = 0.398942280F;
  return Fma(x * kPeakDensity, Exp(-0.5F * x * x), Fma(Erf(x * kRootOfHalf), Splat(0.5F), Splat(0.5F)));
}

NNACL_INLINE Vec GeluTanhSlope(Vec x) {
  constexpr float kGain = 1.59576912F, kCubic = 0.044715F * kGain;
  x = Clamp(x, -20, 20);
  return GatedSlope(x * Polynomial(x * x, kGain, kCubic), x * Polynomial(x * x, kGain, 3 * kCubic));
}

NNACL_INLINE Vec MishSlope(Vec x) {
  const Vec e = Exp(Min(Splat(20), x)), n = e * (e + 2), gate = n / (n + 2);
  return Fma(x * (1 - gate * gate), e / (1 + e), gate);
}

NNACL_INLINE Vec Between(Vec x, Vec low, Vec high, Vec inside) { return ((x > low) & (x < high)) ? inside : Vec{}; }

// What a weight without gradients keeps would decay into subnormal numbers, which slow some cores a hundredfold.
NNACL_INLINE Vec Flushed(Vec x) { return Abs(x) < 0x1p-100F ? Vec{} : x; }

}  // namespace

#define NNACL_CHAIN(formula) return Chain(value, gradient, dx, [=]([[maybe_unused]] Vec v, Vec dy) { return formula; })

void ActivationGradient(const Activation& activation, const Matrix& value, const Matrix& gradient, const Block& dx) {
  using enum ActivationKind;
  const Vec alpha = Splat(activation.alpha), beta = Splat(activation.beta), one = Splat(1);
  const auto ramp = [=](Vec x) { return Fma(alpha, x, beta); };
  // clang-format off
  switch (activation.kind) {
    case kNone:        NNACL_CHAIN(dy);
    case kClamp:       NNACL_CHAIN(Between(v, alpha, beta, dy));
    case kLeakyRelu:   NNACL_CHAIN(v > 0 ? dy : alpha * dy);
    case kHardSigmoid: NNACL_CHAIN(Between(ramp(v), Vec{}, one, alpha * dy));
    case kHardSwish:   NNACL_CHAIN(dy * (Clamp(ramp(v), 0, 1) + Between(ramp(v), Vec{}, one, alpha * v)));
    case kSigmoid:     NNACL_CHAIN(dy * v * (1 - v));
    case kSwish:       NNACL_CHAIN(dy * GatedSlope(alpha * v, alpha * v));
    case kTanh:        NNACL_CHAIN(dy * Fma(-v, v, one));
    case kGelu:        NNACL_CHAIN(dy * GeluSlope(v));
    case kGeluTanh:    NNACL_CHAIN(dy * GeluTanhSlope(v));
    case kElu:         NNACL_CHAIN(dy * (v > 0 ? beta : Fma(alpha, beta, v)));
    case kSoftplus:    NNACL_CHAIN(dy * Sigmoid(v));
    case kMish:        NNACL_CHAIN(dy * MishSlope(v));
  }
  // clang-format on
}

void AddColumnProducts(const Matrix& a, const Matrix& b, int64_t rows, int64_t columns, float* sums) {
  const int64_t a_stride = a.row_stride, b_stride = b.row_stride;
  ForEachVector(columns, [&](int64_t i, auto part) {
    // Several sums hide the latency of each.
    constexpr int kSums = 4;
    Vec totals[kSums]{};
    const float *left = a.data + i, *right = b.data + i;
    const auto add = [&](int64_t row, Vec& total) {
      total = Fma(Load(left + row * a_stride, part), Load(right + row * b_stride, part), total);
    };
    int64_t row = 0;
    for (; row + kSums <= rows; row += kSums) {
      NNACL_UNROLL for (int k = 0; k < kSums; ++k) add(row + k, totals[k]);
    }
    for (; row < rows; ++row) add(row, totals[0]);
    Store(sums + i, Load(sums + i, part) + ((totals[0] + totals[1]) + (totals[2] + totals[3])), part);
  });
}

void MaxPoolGradient(const Matrix& x, const Matrix& maxima, const Block& dy, float* dx) {
  for (int64_t row = 0; row < dy.rows; ++row) {
    const float *candidates = x.data + row * x.row_stride, *winners = maxima.data + row * maxima.row_stride;
    float *from = dy.data + row * dy.row_stride, *to = dx + row * x.row_stride;
    ForEachVector(dy.columns, [&](int64_t i, auto part) {
      const auto wins = Load(candidates + i, part) == Load(winners + i, part);
      const Vec left = Load(from + i, part);
      Store(to + i, Load(to + i, part) + (wins ? left : Vec{}), part);
      Store(from + i, wins ? Vec{} : left, part);
    });
  }
}

void UpdateWeights(const Update& update, int64_t begin, int64_t end) {
  const Update u = update;
  ForEachVector(end - begin, [&](int64_t index, auto part) {
    const int64_t i = begin + index;
    const auto blend = [&](const OptimizerState& kept, float keep, Vec fresh) {
      const Vec next = Flushed(Fma(Load(kept.before + i, part), Splat(keep), fresh));
      Store(kept.after + i, next, part);
      return next;
    };
    const Vec weight = Load(u.weight.before + i, part);
    Vec g = Fma(weight, Splat(u.penalty), Load(u.gradient + i, part) * u.gain), spread = Splat(1);
    if (u.squares.after) {
      const Vec share = g * (1 - u.smoothing), mean = u.mean.after ? blend(u.mean, u.smoothing, share) : Vec{};
      spread = Sqrt(Max(Vec{}, Fma(-mean, mean, blend(u.squares, u.smoothing, share * g)))) + u.epsilon;
      if (u.mean.after) g /= spread;
    }
    if (u.velocity.after) g = Fma(blend(u.velocity, u.keep, g * u.admit), Splat(u.ahead), g * u.now);
    if (u.squares.after && !u.mean.after) g /= spread;
    Store(u.weight.after + i, Fma(g, Splat(-u.rate), weight * u.shrink), part);
  });
}

}  // namespace nnacl::NNACL_TIER
