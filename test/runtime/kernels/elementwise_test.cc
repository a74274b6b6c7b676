#include <bit>
#include <catch2/catch.hpp>
#include <cfloat>
#include <cmath>
#include <numbers>

#include "nnacl/ops/math/activation.h"
#include "runtime/kernels/net.h"

namespace linnet::test {
namespace {

using Kind = nnacl::ActivationKind;

// Both signs of every magnitude from `least` to `most`, and NaN.
int32_t Sweep(Net& net, double least, double most, std::vector<float> elements = {}) {
  constexpr int kSteps = 3000;
  for (int i = 0; i <= kSteps; ++i) {
    const auto magnitude = static_cast<float>(least * std::pow(most / least, static_cast<double>(i) / kSteps));
    elements.insert(elements.end(), {magnitude, -magnitude});
  }
  elements.insert(elements.end(), {0, NAN});
  return net.Input({std::ssize(elements)}, elements);
}

constexpr double kEightUnits = 8 * 0x1p-23;

// The reference kernels round the C library's float64 results.
TEST_CASE("Each elementary function is within its declared error", "[kernels]") {
#define LINNET_TYPE(name, formula) PrimType_##name,
  const PrimType type = GENERATE(values({NNACL_EACH_UNARY_FUNCTION(LINNET_TYPE)}));
  CAPTURE(nnacl::NameOf(type));
  // Spread over all bit patterns, and crowded where the functions change most, or change their method.
  std::vector<float> spread{NAN, INFINITY, -INFINITY, 0.0F, -0.0F, FLT_TRUE_MIN, -FLT_TRUE_MIN, FLT_MAX, -FLT_MAX};
  for (uint64_t bits = 0; bits >> 32 == 0; bits += 200'003)
    spread.push_back(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  for (int i = -11'000; i <= 11'000; ++i)
    spread.insert(spread.end(), {i / 5000.0F, i / 100.0F, i * 11 * std::numbers::pi_v<float> / 2});
  Net net(1);
  CHECK(net.WorstUlps(net.Add(type, {net.Input({std::ssize(spread)}, spread)})) <= nnacl::FindOperator(type)->max_ulps);
}

TEST_CASE("Activations are within eight units in the last place", "[kernels]") {
  Net net(1);
  const int32_t moderate = Sweep(net, 1e-30, 86, {88.7F, 89, 1e9F, -1e9F, INFINITY, -INFINITY});
  std::vector<int32_t> outputs;
  for (const Kind kind : {Kind::kClamp, Kind::kLeakyRelu, Kind::kTanh, Kind::kElu, Kind::kSoftplus}) {
    outputs.push_back(net.Add(PrimType_Activation, {moderate},
                              {{nnacl::kActivation, kind}, {nnacl::kAlpha, 0.25}, {nnacl::kBeta, 1.5}}));
  }
  CHECK_THAT(net.Check(outputs, kEightUnits, 0), !Catch::Contains("reference"));
}

TEST_CASE("Gating activations are accurate, in absolute terms where they vanish", "[kernels]") {
  const auto kind = GENERATE(Kind::kHardSigmoid, Kind::kHardSwish, Kind::kSigmoid, Kind::kSwish, Kind::kGelu,
                             Kind::kGeluTanh, Kind::kMish);
  const double most = GENERATE(1e-3, 1.0, 8.0, 1e20);
  CAPTURE(kind, most);
  Net net(1);
  const Settings settings{{nnacl::kActivation, kind}, {nnacl::kAlpha, 0.25}, {nnacl::kBeta, 0.5}};
  CHECK_THAT(net.Check({net.Add(PrimType_Activation, {Sweep(net, 1e-20, most)}, settings)}, kEightUnits, 0.05),
             !Catch::Contains("reference"));
}

TEST_CASE("Maximum and Minimum keep a NaN from either side", "[kernels]") {
  Net net(1);
  const int32_t a = net.Input({3}, {NAN, 1, 2}), b = net.Input({3}, {1, NAN, 3});
  CHECK_THAT(net.Check({net.Add(PrimType_Maximum, {a, b}), net.Add(PrimType_Minimum, {a, b})}),
             Catch::Contains("elementwise"));
}

TEST_CASE("Runs of elementwise steps match the reference", "[kernels][float16]") {
  CheckSeedsInEachPrecision(300, " elementwise ", [](Net& net) {
    const Shape shape{net.Draw(1, 3), net.Draw(1, 5), net.Draw(1, 40), net.OneIn(20) ? 1100 : net.Draw(1, 40)};
    std::vector<int32_t> values{net.View(shape)}, outputs;
    for (int64_t steps = net.Draw(1, 6); steps > 0; --steps) {
      Shape other = shape;
      for (int64_t& size : other) size = net.OneIn(3) ? 1 : size;
      std::vector<int32_t> operands{values.back(),
                                    net.OneIn(3) ? values[net.Draw(0, std::ssize(values) - 1)] : net.View(other)};
      if (net.OneIn(2)) std::swap(operands[0], operands[1]);
      switch (net.Draw(0, 3)) {
        case 0:
          values.push_back(net.Add(net.Pick({PrimType_Abs, PrimType_Square, PrimType_Erf}), {values.back()}));
          break;
        case 1:
          values.push_back(net.Add(net.Pick({PrimType_Maximum, PrimType_Minimum, PrimType_PReLUFusion}), operands));
          break;
        default:
          values.push_back(net.Add(net.Pick({PrimType_AddFusion, PrimType_SubFusion, PrimType_MulFusion}), operands,
                                   net.Activated()));
      }
      if (steps == 1 || net.OneIn(4)) outputs.push_back(values.back());
    }
    outputs.push_back(
        net.Add(PrimType_DivFusion, {net.View(shape), net.Add(PrimType_ExpFusion, {net.Input({shape.back()})})}));
    return outputs;
  });
}

}  // namespace
}  // namespace linnet::test
