// Sessions that ask for float16. On a CPU without it, they are to give float32's answers.
#include <bit>
#include <catch2/catch.hpp>
#include <cmath>

#include "models.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/math/activation.h"
#include "nnacl/ops/nn/window.h"
#include "runtime/kernels/net.h"

namespace linnet::test {
namespace {

constexpr int64_t kTokens = 9, kFeatures = 64;
const Integers kTokensShape{kTokens, kFeatures};

// The arguments are the largest weight of each layer.
ModelBuilder TwoLayers(float first, float second = 0.001F) {
  ModelBuilder b;
  const size_t count =
      nnacl::ByteSize(nnacl::MakeTensor(DataType_Float32, Integers{kFeatures, kFeatures}, nullptr, Format_Panels)) /
      sizeof(float);
  const auto layer = [&](int x, float scale) {
    std::vector<float> weights = Noise(count, 1);
    for (float& element : weights) element *= scale;
    const Bytes bytes = std::as_bytes(std::span(weights));
    return b.Node(PrimType_FullConnection,
                  {x, b.Constant(DataType_Float32, {kFeatures, kFeatures}, bytes, Format_Panels)});
  };
  // The hyperbolic tangent would hide an infinity.
  const auto tanh = Set(nnacl::kActivation, {static_cast<int64_t>(nnacl::ActivationKind::kTanh)});
  b.Output(b.Node(PrimType_Activation, {layer(layer(b.Input("x", {-1, kFeatures}), first), second)}, {tanh}));
  return b;
}

schema::AttributeT SetFloat(const nnacl::Attribute& declared, float value) {
  schema::AttributeT attribute = Set(declared, {});
  attribute.floats = {value};
  return attribute;
}

double RelativeError(const std::vector<float>& actual, const std::vector<float>& expected) {
  double difference = 0, norm = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    difference += std::pow(actual[i] - expected[i], 2);
    norm += std::pow(expected[i], 2);
  }
  return std::sqrt(difference / norm);
}

TEST_CASE("float16 is off unless it is asked for", "[float16]") { CHECK_FALSE(Runner(Network())->uses_float16()); }

TEST_CASE("A network in float16 is near its float32 answer, on any number of threads", "[float16]") {
  const std::vector<float> exact = Runner(Network()).Run(kPixels, kImage);
  Runner alone(Network(), {.float16_arithmetic = true});
  const std::vector<float> result = alone.Run(kPixels, kImage);
  CHECK(alone->uses_float16() == HasFloat16());
  CHECK((result != exact) == HasFloat16());
  CHECK(RelativeError(result, exact) < 5e-3);
  CHECK(Runner(Network(), {.threads = 3, .float16_arithmetic = true}).Run(kPixels, kImage) == result);
}

TEST_CASE("A run in which float16 overflows gives the float32 answer, and so do those after it", "[float16]") {
  const int threads = GENERATE(1, 3);
  // The input does not fit, or only what the first layer makes of it.
  const float peak = GENERATE(1e5F, 6e4F);
  const std::vector<float> quiet = Noise(kTokens * kFeatures);
  std::vector<float> loud = quiet;
  loud.back() = peak;
  Runner exact(TwoLayers(4)), runner(TwoLayers(4), {.threads = threads, .float16_arithmetic = true});
  CHECK((runner.Run(quiet, kTokensShape) != exact.Run(quiet, kTokensShape)) == HasFloat16());
  CHECK(runner.Run(loud, kTokensShape) == exact.Run(loud, kTokensShape));
  CHECK_FALSE(runner->uses_float16());
  CHECK(runner.Run(quiet, kTokensShape) == exact.Run(quiet, kTokensShape));
}

TEST_CASE("Layers whose weights do not fit float16 stay in float32", "[float16]") {
  const std::vector<float> x = Noise(kTokens * kFeatures);
  Runner runner(TwoLayers(1e6F, 1e-8F), {.float16_arithmetic = true});
  CHECK(RelativeError(runner.Run(x, kTokensShape), Runner(TwoLayers(1e6F, 1e-8F)).Run(x, kTokensShape)) < 1e-6);
  CHECK(runner->uses_float16() == HasFloat16());
}

TEST_CASE("bfloat16 weights are multiplied in float16 if it can hold them", "[float16]") {
  // A plan would widen fewer itself.
  constexpr int64_t kWidth = 1024;
  const float scale = GENERATE(1.0F, 1e6F, 1e-8F);
  const auto model = [&] {
    std::vector<uint16_t> weights;
    for (const float weight : Noise(kWidth * kFeatures, 1))
      weights.push_back(std::bit_cast<uint32_t>(weight * scale) >> 16);
    ModelBuilder b;
    const int stored =
        b.Constant(DataType_BFloat16, {kWidth, kFeatures}, std::as_bytes(std::span(weights)), Format_Panels);
    const int widened = b.Node(PrimType_WidenPanels, {stored});
    b.graph().tensors[widened]->format = schema::Format::Panels;
    b.Output(b.Node(PrimType_FullConnection, {b.Input("x", {-1, kFeatures}), widened}));
    return b;
  };
  const std::vector<float> x = Noise(kTokens * kFeatures), exact = Runner(model()).Run(x, kTokensShape);
  Runner runner(model(), {.float16_arithmetic = true});
  const std::vector<float> result = runner.Run(x, kTokensShape);
  CHECK(runner->uses_float16() == HasFloat16());
  CHECK((result != exact) == (HasFloat16() && scale == 1));
  CHECK(RelativeError(result, exact) < 5e-3);
}

TEST_CASE("What float16 would make zero or infinite reaches a logarithm or a division as it is", "[float16]") {
  using enum nnacl::ActivationKind;
  const auto [low, singular] =
      GENERATE(table<float, PrimType>({{1e-10F, PrimType_Log}, {1e-12F, PrimType_Reciprocal}, {1e5F, PrimType_Neg}}));
  const auto model = [low = low, singular = singular] {
    ModelBuilder b;
    const int sums = b.Node(PrimType_FullConnection,
                            {b.Input("x", {-1, kFeatures}), b.Weights({kFeatures, kFeatures}, Format_Panels)},
                            {Set(nnacl::kActivation, {static_cast<int64_t>(kClamp)}), SetFloat(nnacl::kAlpha, low),
                             SetFloat(nnacl::kBeta, 1e9F)});
    b.Output(b.Node(singular, {b.Node(PrimType_Abs, {sums})}));
    return b;
  };
  const std::vector<float> x = Noise(kTokens * kFeatures);
  CHECK(Runner(model(), {.float16_arithmetic = true}).Run(x, kTokensShape) == Runner(model()).Run(x, kTokensShape));
}

TEST_CASE("A long depthwise filter does not drift in float16", "[float16]") {
  const auto model = [] {
    ModelBuilder b;
    b.Output(b.Node(PrimType_Conv2DFusion, {b.Input("x", {1, 40, 40, 8}), b.Weights({8, 31, 31, 1}, Format_Panels)},
                    {Set(nnacl::kGroups, {8})}));
    return b;
  };
  const std::vector<float> x = Noise(40 * 40 * 8);
  const Integers shape{1, 40, 40, 8};
  CHECK(RelativeError(Runner(model(), {.float16_arithmetic = true}).Run(x, shape), Runner(model()).Run(x, shape)) <
        1e-3);
}

TEST_CASE("Long sums do not drift in float16", "[float16]") {
  if (!HasFloat16()) return;
  // A running sum in float16 would stop growing at 2,048 times its terms.
  constexpr int64_t kLength = 6000;
  Net net(0);
  net.UseFloat16();
  const int32_t x = net.Input({2, kLength}, std::vector<float>(2 * kLength, 0.7F));
  const int32_t softmax = net.Add(PrimType_Softmax, {x}, {{nnacl::kAxis, -1}});
  const int32_t norm = net.Add(PrimType_RmsNorm, {x, net.Input({kLength})}, {{nnacl::kAxis, -1}});
  CHECK_THAT(net.Check({softmax, norm}, 2e-3), Catch::Contains("(float16)"));
}

}  // namespace
}  // namespace linnet::test
