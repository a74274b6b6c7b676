#include <catch2/catch.hpp>

#include "models.h"
#include "nnacl/ops/common/attributes.h"

namespace linnet::test {
namespace {

using Catch::Contains;
using Floats = std::vector<float>;

TEST_CASE("Each run takes the shape of its input") {
  Runner runner(Affine(), {.provider = GENERATE(from_range(Providers()))});
  // More shapes than a session keeps plans for, with an empty one, and with returns to earlier ones.
  for (const int64_t rows : {1, 500, 2, 1, 0, 3, 4, 5, 6, 7, 8, 9, 10, 500, 1}) {
    Floats expected = Noise(3 * rows);
    const Floats y = runner.Run(expected, {rows, 3});
    for (float& value : expected) value = 2 * value + 1;
    CHECK(y == expected);
    CHECK(runner->Output(0)->shape[0] == rows);
  }
}

TEST_CASE("A network that changes its shapes keeps agreeing with a fresh reference session") {
  Runner runner(Network(), {.provider = GENERATE(from_range(Providers()))});
  for (const auto [batch, height, width] : {std::array{1, 6, 9}, {2, 17, 12}, {1, 6, 9}, {1, 2, 2}, {2, 17, 12}}) {
    const Floats x = Noise(batch * height * width * 8);
    const Floats expected = Runner(Network(), {.provider = "reference"}).Run(x, {batch, height, width, 8});
    CHECK_THAT(runner.Run(x, {batch, height, width, 8}), Catch::Approx(expected).margin(1e-4));
  }
}

TEST_CASE("A shape that is an input's value is read on each run") {
  ModelBuilder builder;
  builder.Output(
      builder.Node(PrimType_Reshape, {builder.Input("x", {6}), builder.Input("shape", {2}, DataType_Int64)}));
  Runner runner(std::move(builder));
  std::array<int64_t, 2> shape{};
  REQUIRE(runner->SetInput("shape", {shape, {2}}));
  for (const int64_t rows : {2, 3, 2}) {
    shape = {rows, -1};
    CHECK(runner.Run(Noise(6), {6}) == Noise(6));
    CHECK(runner->Output(0)->shape[1] == 6 / rows);
  }
}

TEST_CASE("A loop makes as many trips as it is told") {
  Runner runner(CountingLoop());
  for (const int64_t trips : {3, 0, 100}) {
    REQUIRE(runner->SetInput("trips", {LINNET_INT64, {}, &trips, sizeof trips}));
    CHECK(runner.Run(Floats{0, 0.5}, {2}) == Floats{trips + 0.0F, trips + 0.5F});
  }
}

TEST_CASE("An output can be the input of the next run") {
  Runner runner(Affine());
  runner.Run(Floats{0, 1, 2}, {1, 3});
  runner.Run(runner->Output(0)->values<float>(), {1, 3});
  CHECK(runner.Run(runner->Output(0)->values<float>(), {1, 3}) == Floats{7, 15, 23});
}

TEST_CASE("A wrong input is refused with what the model takes") {
  Runner runner(Affine());
  const Floats x(6);
  const std::vector<int32_t> integers(6);
  CHECK_THAT(runner->Run().message(), Contains("\"x\" is missing"));
  CHECK_THAT(runner->SetInput("y", {x, {2, 3}}).message(), Contains("\"y\"") && Contains("\"x\""));
  CHECK_THAT(runner->SetInput("x", {integers, {2, 3}}).message(), Contains("int32") && Contains("float32"));
  CHECK_THAT(runner->SetInput("x", {x, {6}}).message(), Contains("[6]") && Contains("[?,3]"));
  CHECK_THAT(runner->SetInput("x", {x, {3, 2}}).message(), Contains("[3,2]") && Contains("[?,3]"));
  CHECK_THAT(runner->SetInput("x", {x, {3, 3}}).message(), Contains("24 bytes") && Contains("36"));
  CHECK_THAT(runner->SetInput("x", {x, {-2, 3}}).message(), Contains("invalid shape"));
  CHECK(runner->SetInput(1, {x, {2, 3}}).status() == LINNET_INVALID_ARGUMENT);
  CHECK(runner.Run(x, {2, 3}) == Floats(6, 1));
}

TEST_CASE("A failed run names its node, has no outputs, and leaves the session usable") {
  ModelBuilder builder;
  const int sum = builder.Node(PrimType_AddFusion, {builder.Input("x", {-1}), builder.Constant({3}, {1, 2, 3})});
  builder.Output(
      builder.Node(PrimType_Gather, {sum, builder.Input("at", {1}, DataType_Int64)}, {Set(nnacl::kAxis, {0})}));
  Runner runner(std::move(builder), {.threads = GENERATE(1, 2)});
  std::array<int64_t, 1> at{2};
  REQUIRE(runner->SetInput("at", {at, {1}}));
  CHECK(runner.Run(Floats(3), {3}) == Floats{3});
  CHECK_THROWS_WITH(runner.Run(Floats(2), {2}), Contains("\"n2\"") && Contains("[2]") && Contains("[3]"));
  CHECK_FALSE(runner->Output(0));
  at = {7};
  CHECK_THROWS_WITH(runner.Run(Floats(3), {3}), Contains("\"n4\"") && Contains("7"));
  at = {1};
  CHECK(runner.Run(Floats(3), {3}) == Floats{2});
}

TEST_CASE("A result too large for memory is an error") {
  ModelBuilder builder;
  builder.Output(builder.Node(PrimType_TileFusion, {builder.Input("x", {1}), builder.Constant({int64_t{1} << 47})}));
  Runner runner(std::move(builder));
  const Floats x(1);
  REQUIRE(runner->SetInput(0, {x, {1}}));
  // With 32 bits, it is past the limit on elements already.
  if (sizeof(size_t) < 8) return CheckRefused(runner->Run(), LINNET_INVALID_INPUT, "shape");
  CheckRefused(runner->Run(), LINNET_OVER_LIMIT, StrCat("the memory limit is ", PhysicalMemory() / 2));
}

TEST_CASE("Null handles and wrong options are errors") {
  linnet_session* session = nullptr;
  CHECK(linnet_model_load_file(nullptr, nullptr) == LINNET_INVALID_ARGUMENT);
  CHECK(linnet_session_create(nullptr, nullptr, &session) == LINNET_INVALID_ARGUMENT);
  CHECK(linnet_session_run(nullptr) == LINNET_INVALID_ARGUMENT);
  CHECK(linnet_model_input(nullptr, 0) == nullptr);
  CHECK_THROWS_WITH(Runner(Affine(), {.threads = -1}), Contains("threads"));
  CHECK_THROWS_WITH(Runner(Affine(), {.provider = "gpu"}), Contains("gpu") && Contains("native"));
}

}  // namespace
}  // namespace linnet::test
