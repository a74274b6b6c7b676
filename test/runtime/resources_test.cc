// What a session takes from its host: memory, threads and idle time.
#include <catch2/catch.hpp>
#include <cstring>
#include <ctime>
#include <thread>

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

TEST_CASE("One thread and several give the same bits") {
  const std::vector<float> alone = Runner(Network()).Run(kPixels, kImage);
  Runner runner(Network(), {.threads = GENERATE(2, 3), .profiling = true});
  for (int run = 0; run < 3; ++run) {
    const std::vector<float> shared = runner.Run(kPixels, kImage);
    REQUIRE(shared.size() == alone.size());
    CHECK(std::memcmp(shared.data(), alone.data(), alone.size() * sizeof(float)) == 0);
  }
  int max_threads = 0;
  for (size_t i = 0; i < runner->profile_count(); ++i) max_threads = std::max(max_threads, runner->profile(i).threads);
  CHECK(max_threads > 1);
}

TEST_CASE("An idle session uses no CPU") {
  Runner runner(Network(), {.threads = 2, .provider = GENERATE(from_range(Providers()))});
  runner.Run(kPixels, kImage);
  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  // A worker that spins, as pthreadpool's do unless told not to, takes about 30 ms.
  CHECK(std::clock() - before < CLOCKS_PER_SEC / 200);
}

}  // namespace
}  // namespace linnet::test
