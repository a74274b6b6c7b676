// Sessions among the threads of their host.
#include <atomic>
#include <bit>
#include <catch2/catch.hpp>
#include <cfenv>
#include <cstring>
#include <ctime>
#include <thread>

#ifdef __SSE__
#include <xmmintrin.h>
#endif
#ifdef _WIN32
#include <windows.h>
#endif

#include "golden.h"
#include "linnet/trainer.hpp"
#include "nnacl/core/crop.h"

namespace linnet::test {
namespace {

// Has several threads do the same at once, and then does it alone.
void CheckAlikeSideBySide(const std::function<std::string()>& work) {
  std::array<std::string, 8> results;
  std::vector<std::thread> threads;
  for (std::string& result : results) threads.emplace_back([&] { result = work(); });
  for (std::thread& thread : threads) thread.join();
  CHECK(std::ranges::count(results, work()) == std::ssize(results));
  CHECK(results[0].find("no output") == std::string::npos);
}

TEST_CASE("Many sessions share one model") {
  const File network = Network().Finish();
  std::vector<api::Model> models{*api::Model::FromBuffer(network)};
  for (const std::string& name : GoldenModels()) models.push_back(*api::Model::Load(GoldenPath(name)));
  const api::SessionOptions options{.threads = 2, .provider = GENERATE(from_range(Providers()))};
  for (const api::Model& model : models) {
    CheckAlikeSideBySide([&] {
      auto session = api::Session::Create(model, options);
      // The last is enough for the network's second thread.
      for (const int64_t length : {2, 3, options.provider == "reference" ? 4 : 10})
        Feed(model, length).Run(session->get());
      return Results(model, session->get());
    });
  }
}

#if NNACL_TRAINING
TEST_CASE("Many trainers share one model") {
  const auto model = api::Model::Load(GoldenPath("training.lnt"));
  const Feed feed(*model, 64);
  CheckAlikeSideBySide([&] {
    auto trainer = api::Trainer::Create(*model, {{.threads = 2}});
    feed.Give(trainer->get(), linnet_trainer_set_input);
    return trainer->Step() && trainer->Step() ? Contents(*trainer->GetWeight(0)) : "no output";
  });
}
#endif

TEST_CASE("A second thread that enters a running session gets an error, and the run goes on") {
  std::function<void()> meanwhile;
  const auto observe = [](void* function, const char*, const linnet_tensor*) {
    std::thread(*static_cast<std::function<void()>*>(function)).join();
  };
  Runner runner(RunningSum(), {.observer = observe, .observer_data = &meanwhile});
  const std::vector<float> x{1, 2};
  std::vector<Outcome> outcomes;
  meanwhile = [&] {
    outcomes = {runner->Run(),
                runner->SetInput(0, {x, {2}}),
                runner->SetOutput(0, {}),
                runner->Output(0),
                runner->Prepare(),
                runner->Trim(),
                runner->ResetState(),
                runner->GetState(0),
                runner->SetState(0, {x, {2}})};
  };
  CHECK(runner.Run(x, {2}) == std::vector<float>{1.5, 2.5});
  REQUIRE_FALSE(outcomes.empty());
  for (const Outcome& outcome : outcomes) CheckRefused(outcome, LINNET_INVALID_ARGUMENT, "in use by another call");
}

TEST_CASE("Threads that race for one session lose none of its runs") {
  Runner runner(RunningSum());
  const std::vector<float> x{1};
  REQUIRE(runner->SetInput(0, {x, {1}}));
  std::atomic<int> runs = 0;
  const auto race = [&] {
    for (int i = 0; i < 5000; ++i) runs += runner->Run() ? 1 : 0;
  };
  std::thread other(race);
  race();
  other.join();
  CHECK(runner->GetState(0)->values<float>()[0] == static_cast<float>(runs) + 0.5F);
}

TEST_CASE("Several threads share a run, and give the bits of one") {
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

// Of all the threads of this process.
double CpuSeconds() {
#ifdef _WIN32
  FILETIME start, end, kernel, user;
  GetProcessTimes(GetCurrentProcess(), &start, &end, &kernel, &user);
  return static_cast<double>(std::bit_cast<int64_t>(kernel) + std::bit_cast<int64_t>(user)) * 1e-7;
#else
  return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
#endif
}

TEST_CASE("Workers sleep between runs") {
  Runner runner(Network(), {.threads = 2, .provider = GENERATE(from_range(Providers()))});
  runner.Run(kPixels, kImage);
  const double before = CpuSeconds();
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  // A worker that spins, as pthreadpool's do unless told not to, takes about 30 ms.
  CHECK(CpuSeconds() - before < 0.005);
}

// Rounding, and whether subnormal numbers count as zero.
std::pair<int, bool> FloatingPointMode() {
  const volatile float least = 0x1p-149F;
  return {std::fegetround(), least + least == 0};
}

void FlushSubnormals() {
#ifdef __SSE__
  _mm_setcsr(_mm_getcsr() | 0x8040);
#elif defined(__aarch64__)
  asm volatile("msr fpcr, %0" : : "r"(uint64_t{1} << 24));
#endif
}

TEST_CASE("The caller's floating-point mode is left as it was") {
  const api::SessionOptions options{.threads = GENERATE(1, 2), .provider = GENERATE(from_range(Providers()))};
  const bool is_unusual = GENERATE(false, true);
  std::pair<int, bool> before, after;
  std::thread([&] {
    if (is_unusual) FlushSubnormals();
    if (is_unusual) std::fesetround(FE_TOWARDZERO);
    before = FloatingPointMode();
    Runner(Network(), options).Run(Noise(24 * 24 * 8), {1, 24, 24, 8});
    after = FloatingPointMode();
  }).join();
  CHECK(after == before);
}

}  // namespace
}  // namespace linnet::test
