// What a session takes of its host's memory.
#include <catch2/catch.hpp>

#include "models.h"
#include "support/allocations.h"

namespace linnet::test {
namespace {

// Large enough for a second thread, and ragged for every tile.
int64_t AllocationsOfRun(Runner& runner, const TensorView& x) {
  bool ran = false;
  const int64_t count =
      AllocationsOf([&] { ran = runner->SetInput(0, x) && runner->Run() && runner->Output(0); }).count;
  REQUIRE(ran);
  return count;
}

TEST_CASE("A steady run allocates nothing, also when it takes turns with another shape") {
  Runner runner(Network(), {.threads = GENERATE(1, 2), .provider = GENERATE(from_range(Providers()))});
  const TensorView large(kPixels, {1, 37, 41, 8}), small(LINNET_FLOAT32, Integers{1, 4, 4, 8}, kPixels.data(), 512);
  CHECK(AllocationsOfRun(runner, small) > 0);
  CHECK(AllocationsOfRun(runner, large) > 0);
  for (const TensorView& x : {large, small, large, small}) CHECK(AllocationsOfRun(runner, x) == 0);
}

TEST_CASE("A steady loop allocates nothing, however many trips it makes") {
  Runner runner(CountingLoop());
  const std::vector<float> x(5);
  std::array<int64_t, 1> trips{3};
  REQUIRE(runner->SetInput("trips", {trips, {}}));
  CHECK(AllocationsOfRun(runner, {x, {5}}) > 0);
  AllocationsOfRun(runner, {x, {5}});
  trips = {1000};
  CHECK(AllocationsOfRun(runner, {x, {5}}) == 0);
}

TEST_CASE("A long chain reuses its memory") {
  constexpr int kLayers = 50;
  ModelBuilder builder;
  int y = builder.Input("x", {256, 64});
  for (int i = 0; i < kLayers; ++i)
    y = builder.Node(PrimType_FullConnection, {y, builder.Weights({64, 64}, Format_Panels)});
  builder.Output(y);
  Runner runner(std::move(builder));
  const size_t one_layer = runner.Run(Noise(256 * 64), {256, 64}).size() * sizeof(float);
  CHECK(runner->memory() >= 2 * one_layer);
  CHECK(runner->memory() <= 5 * one_layer);
}

}  // namespace
}  // namespace linnet::test
