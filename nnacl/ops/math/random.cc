// Random numbers. Each call draws new ones.
#include "nnacl/ops/math/random.h"

#include <bit>
#include <cmath>
#include <numbers>

#include "nnacl/core/operator.h"
#include "nnacl/ops/common/number.h"

namespace nnacl {
namespace {

// SplitMix64: a counter, scrambled.
uint64_t NextBits(uint64_t& state) {
  uint64_t bits = state += 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

class Generator {
 public:
  explicit Generator(const Call& call) : state_(NextBits(call.context->random_state_)) {
    const float seed = call.Get(kSeed);
    state_ ^= seed != 0 ? std::bit_cast<uint32_t>(seed) : call.context->random_seed_;
  }

  // In [0, 1), with no more bits than T holds, so that it never rounds up to 1.
  template <typename T = double>
  T Uniform() {
    constexpr int kBits = std::numeric_limits<T>::digits;
    return static_cast<T>(NextBits(state_) >> (64 - kBits)) / static_cast<T>(uint64_t{1} << kBits);
  }

  // By the Box-Muller transform.
  double Normal() {
    const double radius = std::sqrt(-2 * std::log1p(-Uniform()));
    return radius * std::cos(2 * std::numbers::pi * Uniform());
  }

 private:
  uint64_t state_;
};

Status InferRandom(const Call& call) {
  NNACL_TRY(SetTargetType(call, kFloats));
  NNACL_TRY(call.NeedValues({0}));
  return call.SetShape(IndicesOf(call.input(0)));
}

Status FillRandomly(const Call& call) {
  Generator generator(call);
  Tensor& y = call.output();
  return WithType<kFloats>(y.dtype(), [&]<typename T>(T) {
    std::generate_n(y.data<T>(), y.count(), [&] {
      return call.type() == PrimType_UniformReal ? generator.Uniform<T>() : static_cast<T>(generator.Normal());
    });
    return NNACL_OK;
  });
}

NNACL_OPERATOR(UniformReal, InferRandom, FillRandomly, .summary = "Random numbers, uniform from 0 up to 1.",
               .types = kIndices, .inputs = {{"shape", kValue}}, .outputs = {{"y"}}, .attributes = {kTo, kSeed},
               .cycles = 16, .impure = true);
NNACL_OPERATOR(RandomStandardNormal, InferRandom, FillRandomly,
               .summary = "Random numbers, normal with a mean of 0 and a variance of 1.", .types = kIndices,
               .inputs = {{"shape", kValue}}, .outputs = {{"y"}}, .attributes = {kTo, kSeed}, .cycles = 64,
               .impure = true);

Status InferMultinomial(const Call& call) {
  call.SetType(DataType_Int64);
  const Tensor& weights = call.input(0);
  if (weights.rank() != 2 || weights.dim(1) == 0) return call.Fail("{} is not [batch, classes]", weights);
  NNACL_TRY(call.ReserveScratch({weights.dim(1), sizeof(double)}));
  return call.SetShape({weights.dim(0), call.Get(kSamples)});
}

Status Multinomial(const Call& call) {
  Generator generator(call);
  const int64_t classes = call.input(0).dim(1);
  Tensor& y = call.output();
  double* cumulative = call.scratch<double>();
  for (int64_t row = 0; row < y.dim(0); ++row) {
    double total = 0;
    for (int64_t i = 0; i < classes; ++i) cumulative[i] = total += LoadReal(call.input(0), row * classes + i);
    if (total <= 0 || !std::isfinite(total)) return call.Fail("the probabilities of row {} add up to {}", row, total);
    std::generate_n(y.data<int64_t>() + row * y.dim(1), y.dim(1), [&] {
      return std::upper_bound(cumulative, cumulative + classes - 1, generator.Uniform() * total) - cumulative;
    });
  }
  return NNACL_OK;
}

NNACL_OPERATOR(Multinomial, InferMultinomial, Multinomial,
               .summary = "Draws classes for each row of weights [batch, classes], in proportion to them.",
               .types = kFloats, .inputs = {{"weights"}}, .outputs = {{"classes"}}, .attributes = {kSamples, kSeed},
               .cycles = 64, .impure = true);

}  // namespace
}  // namespace nnacl
