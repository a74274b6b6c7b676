// Limits and cancelling. Work that is to be stopped would take hours, so a test that ends has seen it stop.
#include <pthread.h>

#include <atomic>
#include <catch2/catch.hpp>
#include <thread>

#include "golden.h"
#include "nnacl/ops/control/control_flow.h"
#include "nnacl/ops/nn/window.h"
#include "support/allocations.h"

namespace linnet::test {
namespace {

using Floats = std::vector<float>;

constexpr int64_t kForEver = INT64_MAX;

Outcome Count(Runner& runner, int64_t trips) {
  const Floats x{0};
  REQUIRE(runner->SetInput("trips", {LINNET_INT64, {}, &trips, sizeof trips}));
  REQUIRE(runner->SetInput("x", {x, {1}}));
  Outcome outcome = runner->Run();
  if (outcome) CHECK(runner->Output(0)->values<float>()[0] == static_cast<float>(trips));
  return outcome;
}

// Loops within loops, of `trips` each. The innermost adds 1 to x.
ModelBuilder NestedLoops(int depth, int64_t trips) {
  ModelBuilder b;
  int x = b.Input("x", {1});
  for (int level = 1; level <= depth; ++level) {
    b.Output(b.Node(PrimType_Loop, {b.Constant({trips}), -1, x},
                    {Set(nnacl::kLoopBody, {level}), Set(nnacl::kCarriedCount, {1})}));
    b.BeginGraph();
    b.Input("iteration", {}, DataType_Int64);
    b.Output(b.Input("condition", {}, DataType_Bool));
    x = b.Input("carried", {1});
  }
  b.Output(b.Node(PrimType_AddFusion, {x, b.Constant({1}, {1.0F})}));
  return b;
}

// x [?] convolved with itself, which takes the square of its length.
ModelBuilder Autocorrelation(int64_t pad) {
  ModelBuilder b;
  const int x = b.Node(PrimType_Reshape, {b.Input("x", {-1}), b.Constant({1, -1, 1})});
  b.Output(b.Node(PrimType_Conv2DFusion, {x, x}, {Set(nnacl::kPads, {pad, pad})}));
  return b;
}

int CountDown(void* looks_left) { return --*static_cast<int*>(looks_left) == 0 ? 1 : 0; }

TEST_CASE("A run past the memory limit is refused before it takes the memory") {
  constexpr int64_t kLimit = 1 << 20;
  const api::SessionOptions options{.provider = GENERATE(from_range(Providers())),
                                    .limits = {{LINNET_LIMIT_MEMORY, kLimit}}};
  Runner runner(Network(), options);
  const Floats large(300 * 300 * 8), small = Noise(6 * 6 * 8);
  REQUIRE(runner->SetInput(0, {large, {1, 300, 300, 8}}));
  Outcome outcome;
  CHECK(AllocationsOf([&] { outcome = runner->Run(); }).peak_bytes < kLimit);
  CheckRefused(outcome, LINNET_OVER_LIMIT, "the memory limit is 1048576");
  CHECK(runner.Run(small, {1, 6, 6, 8}) == Runner(Network(), options).Run(small, {1, 6, 6, 8}));
}

TEST_CASE("Any memory limit gives the result or its refusal, and is never passed") {
  const std::string name = GENERATE(from_range(GoldenModels()));
  CAPTURE(name);
  const auto model = api::Model::Load(GoldenPath(name));
  const Feed feed(*model);
  auto unlimited = api::Session::Create(*model);
  REQUIRE(feed.Run(unlimited->get()) == LINNET_OK);
  const uint64_t needed = unlimited->memory();
  Outcome outcome(LINNET_OVER_LIMIT);
  for (uint64_t limit = 1; !outcome; limit += needed / 100 + 1) {
    auto session = api::Session::Create(*model, {.limits = {{LINNET_LIMIT_MEMORY, limit}}});
    outcome = session ? Outcome(feed.Run(session->get())) : Outcome(session);
    CHECK(session->memory() <= limit);
    REQUIRE(limit < 2 * needed);
    if (outcome) {
      CHECK(Results(*model, session->get()) == Results(*model, unlimited->get()));
    } else {
      CheckRefused(outcome, LINNET_OVER_LIMIT, StrCat("the memory limit is ", limit));
    }
  }
}

TEST_CASE("A model with too many nodes or too deep bodies gets no session") {
  const File file = NestedLoops(3, 1).Finish();
  const auto model = api::Model::FromBuffer(file);
  const auto create = [&](linnet_limit limit, uint64_t value) {
    return Outcome(api::Session::Create(*model, {.limits = {{limit, value}}}));
  };
  CHECK(create(LINNET_LIMIT_NODES, 4));
  CheckRefused(create(LINNET_LIMIT_NODES, 3), LINNET_OVER_LIMIT, "has 4 nodes, and the node limit is 3");
  CHECK(create(LINNET_LIMIT_NESTING, 3));
  CheckRefused(create(LINNET_LIMIT_NESTING, 2), LINNET_OVER_LIMIT, "nest 3 deep, and the nesting limit is 2");
  CheckRefused(create(static_cast<linnet_limit>(7), 1), LINNET_INVALID_ARGUMENT, "no limit 7");
}

// AddressSanitizer puts a red zone around each local, which makes frames several times larger.
#if defined(__SANITIZE_ADDRESS__) || defined(LINNET_FUZZ)
constexpr size_t kSmallStack = 2 << 20;
#else
constexpr size_t kSmallStack = 256 << 10;
#endif

TEST_CASE("Bodies run 64 deep on a small stack, and a deeper file does not load") {
  const auto run = [](void* result) -> void* {
    *static_cast<Floats*>(result) = Runner(NestedLoops(64, 1)).Run(Floats{1}, {1});
    return nullptr;
  };
  Floats result;
  pthread_attr_t small;
  pthread_t thread;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, kSmallStack);
  REQUIRE(pthread_create(&thread, &small, run, &result) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&small);
  CHECK(result == Floats{2});
  CheckRefused(api::Model::FromBuffer(NestedLoops(65, 1).Finish()), LINNET_OVER_LIMIT, "the nesting limit is 64");
}

TEST_CASE("The loop limit counts the trips of all loops, anew in each run") {
  Runner runner(CountingLoop(), {.limits = {{LINNET_LIMIT_LOOP_TRIPS, 100}}});
  for (const int64_t trips : {int64_t{101}, kForEver}) {
    CheckRefused(Count(runner, trips), LINNET_OVER_LIMIT, "100 trips, which is the loop limit");
    CHECK(Count(runner, 100));
  }
  CHECK(Runner(NestedLoops(2, 10), {.limits = {{LINNET_LIMIT_LOOP_TRIPS, 110}}}).Run(Floats{0}, {1}) == Floats{100});
  CHECK_THROWS_WITH(Runner(NestedLoops(30, 10), {.limits = {{LINNET_LIMIT_LOOP_TRIPS, 110}}}).Run(Floats{0}, {1}),
                    Catch::Contains("loop limit"));
}

TEST_CASE("A deadline ends a loop, and one long call") {
  const api::SessionOptions options{.threads = GENERATE(1, 2),
                                    .provider = GENERATE(from_range(Providers())),
                                    .limits = {{LINNET_LIMIT_LOOP_TRIPS, kForEver}, {LINNET_LIMIT_MILLISECONDS, 10}}};
  Runner loop(CountingLoop(), options);
  CheckRefused(Count(loop, kForEver), LINNET_CANCELLED, "time limit of 10 ms");
  CHECK(Count(loop, 3));
  constexpr int64_t kLength = 1 << 21;
  Runner convolution(Autocorrelation(kLength / 2), options);
  const Floats x(kLength);
  REQUIRE(convolution->SetInput(0, {x, {kLength}}));
  CheckRefused(convolution->Run(), LINNET_CANCELLED, "time limit of 10 ms");
}

TEST_CASE("Another thread cancels a run, and no later one") {
  Runner runner(CountingLoop(), {.threads = GENERATE(1, 2), .limits = {{LINNET_LIMIT_LOOP_TRIPS, kForEver}}});
  std::atomic<bool> has_ended = false;
  std::thread canceller([&] {
    for (; !has_ended; std::this_thread::yield()) static_cast<void>(runner->Cancel());
  });
  const Outcome outcome = Count(runner, kForEver);
  has_ended = true;
  canceller.join();
  CheckRefused(outcome, LINNET_CANCELLED, "cancelled");
  CHECK_FALSE(runner->Output(0));
  REQUIRE(runner->Cancel());
  CHECK(Count(runner, 1000));
}

TEST_CASE("A long tuned call stops between its tasks") {
  constexpr int64_t kWidth = 512, kRows = 1100;
  ModelBuilder builder;
  const int input = builder.Input("x", {kRows, kWidth});
  builder.Output(builder.Node(PrimType_FullConnection, {input, builder.Weights({kWidth, kWidth}, Format_Panels)}));
  int looks_left = 2;
  Runner runner(std::move(builder), {.provider = "native", .interrupter = CountDown, .interrupter_data = &looks_left});
  const Floats x(kRows * kWidth);
  Floats y(x.size(), 1);
  REQUIRE(runner->SetInput(0, {x, {kRows, kWidth}}));
  REQUIRE(runner->SetOutput(0, std::as_writable_bytes(std::span(y))));
  CheckRefused(runner->Run(), LINNET_CANCELLED, "cancelled");
  CHECK((y.front() == 0 && y.back() == 1));
  REQUIRE(runner->Run());
  CHECK((y == x));
}

TEST_CASE("A run that is interrupted leaves the state as it was") {
  int looks_left = 2;
  Runner runner(RunningSum(), {.interrupter = CountDown, .interrupter_data = &looks_left});
  constexpr int64_t kLength = 1 << 18;
  const Floats x(kLength, 1);
  CHECK(runner.Run(x, {kLength}).back() == 1.5F);
  CheckRefused(runner->Run(), LINNET_CANCELLED, "cancelled");
  CHECK(runner.Run(x, {kLength}).back() == 2.5F);
}

TEST_CASE("An interrupter that throws cancels the run") {
  Runner runner(CountingLoop(), {.interrupter = [](void*) -> int { throw std::runtime_error("no"); }});
  CheckRefused(Count(runner, kForEver), LINNET_CANCELLED, "cancelled");
}

}  // namespace
}  // namespace linnet::test
