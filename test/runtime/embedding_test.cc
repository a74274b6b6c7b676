// What an app needs of a session: its own memory, shared threads, a log, and control over when memory is taken.
#include <catch2/catch.hpp>
#include <cstring>
#include <filesystem>
#include <thread>

#include "kernels/net.h"
#include "models.h"
#include "support/allocations.h"

namespace linnet::test {
namespace {

using Catch::Contains;

std::vector<float> CopyOf(const TensorView& tensor) {
  return {tensor.values<float>().begin(), tensor.values<float>().end()};
}

TEST_CASE("Inputs and outputs need only the alignment of an element, and no padding") {
  const api::SessionOptions options{.threads = 2, .provider = GENERATE(from_range(Providers()))};
  const std::vector<float> want = Runner(Network(), options).Run(kPixels, kImage);
  // One more element puts the start off a cache line, or the end off it.
  const bool at_end = GENERATE(false, true);
  const size_t in_size = kPixels.size() * sizeof(float), out_size = want.size() * sizeof(float),
               shift = at_end ? 0 : sizeof(float);
  const Guarded input(in_size + shift, at_end), output(out_size + shift, at_end);
  std::memcpy(input.data() + shift, kPixels.data(), in_size);
  Runner runner(Network(), options);
  REQUIRE(runner->SetInput(0, {LINNET_FLOAT32, kImage, input.data() + shift, in_size}));
  REQUIRE(runner->SetOutput(0, {output.data() + shift, out_size}));
  REQUIRE(runner->Run());
  CHECK(runner->Output(0)->data == output.data() + shift);
  CHECK(CopyOf(*runner->Output(0)) == want);
}

TEST_CASE("An output in the caller's memory takes none of the session's") {
  std::vector<float> x(30'000), y(x.size());
  Runner runner(Affine(), {.provider = "native"});
  REQUIRE(runner->SetOutput(0, std::as_writable_bytes(std::span(y))));
  runner.Run(x, {10'000, 3});
  CHECK(y == std::vector<float>(y.size(), 1));
  CHECK(runner->memory() < y.size());
}

TEST_CASE("Memory that is only offered takes the outputs that fit") {
  std::vector<float> x(9), y(6);
  Runner runner(Affine());
  REQUIRE(runner->OfferOutput(0, std::as_writable_bytes(std::span(y))));
  CHECK(runner.Run(x, {3, 3}) == std::vector<float>(9, 1));
  CHECK(y == std::vector<float>(6));
  runner.Run(std::span(x).first(6), {2, 3});
  CHECK(runner->Output(0)->data == y.data());
  CHECK(y == std::vector<float>(6, 1));
}

TEST_CASE("An output may go into the memory of an input") {
  std::vector<float> x{0, 1, 2};
  Runner runner(Affine());
  REQUIRE(runner->SetInput(0, {x, {1, 3}}));
  REQUIRE(runner->SetOutput(0, std::as_writable_bytes(std::span(x))));
  REQUIRE(runner->Prepare());
  CHECK(x == std::vector<float>{0, 1, 2});
  for (int run = 0; run < 2; ++run) REQUIRE(runner->Run());
  CHECK(x == std::vector<float>{3, 7, 11});
}

TEST_CASE("Memory that does not suit an output is refused, and not written") {
  std::vector<float> x(6), y(6);
  const std::span bytes = std::as_writable_bytes(std::span(y));
  Runner runner(Affine());
  REQUIRE(runner->SetInput(0, {x, {2, 3}}));
  CHECK_THAT(runner->SetOutput(1, bytes).message(), Contains("no output 1"));
  CHECK_THAT(runner->SetOutput(0, bytes.subspan(1)).message(), Contains("not aligned to 4"));
  REQUIRE(runner->SetOutput(0, bytes.first(20)));
  CHECK_THAT(runner->Run().message(), Contains("has 20 bytes, but needs 24"));
  CHECK(y == std::vector<float>(6));
  REQUIRE(runner->SetOutput(0, {}));
  CHECK(runner->Run());
}

TEST_CASE("Sessions on several threads share one pool") {
  const std::vector<float> want = Runner(Network()).Run(kPixels, kImage);
  std::vector<Runner> runners;
  {
    const auto pool = api::SharedThreads::Create(2, true);
    for (int i = 0; i < 3; ++i)
      runners.emplace_back(Network(), api::SessionOptions{.profiling = true, .thread_pool = *pool});
  }
  std::vector<int> right(runners.size());
  std::vector<std::thread> threads;
  for (size_t i = 0; i < runners.size(); ++i) {
    threads.emplace_back([&, i] {
      for (int run = 0; run < 3; ++run) right[i] += runners[i].Run(kPixels, kImage) == want;
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(right == std::vector<int>(runners.size(), 3));
  CHECK(runners[0]->profile(0).threads == 2);
}

TEST_CASE("Trimming gives the memory back, and the next run is the same") {
  Runner runner(Network(), {.provider = GENERATE(from_range(Providers()))});
  const std::vector<float> want = runner.Run(kPixels, kImage);
  REQUIRE(runner->memory() > 0);
  REQUIRE(runner->Trim());
  CHECK(runner->memory() == 0);
  CHECK_FALSE(runner->Output(0));
  REQUIRE(runner->Run());
  CHECK(CopyOf(*runner->Output(0)) == want);
}

TEST_CASE("After prepare even the first run allocates nothing, also with its output fed back") {
  const std::vector<float> x(300);
  Runner runner(Affine());
  CHECK_THAT(runner->Prepare().message(), Contains("is missing"));
  REQUIRE(runner->SetInput(0, {x, {100, 3}}));
  REQUIRE(runner->Prepare());
  bool ran = true;
  const auto stream = [&] {
    for (int run = 0; run < 3; ++run) ran = ran && runner->Run() && runner->SetInput(0, *runner->Output(0));
  };
  CHECK(AllocationsOf(stream).count == 0);
  CHECK(ran);
  CHECK(runner->Output(0)->values<float>()[0] == 7);
}

TEST_CASE("A prepared session keeps its results when its file is emptied") {
  const File content = Network().Finish();
  const TemporaryFile file(content);
  const auto model = api::Model::Load(file.path);
  auto prepared = api::Session::Create(*model), other = api::Session::Create(*model);
  const TensorView x(LINNET_FLOAT32, kImage, kPixels.data(), kPixels.size() * sizeof(float));
  REQUIRE(prepared->SetInput(0, x));
  REQUIRE(other->SetInput(0, x));
  REQUIRE(prepared->Prepare());
  std::filesystem::resize_file(file.path, 0);
  const std::vector<float> expected = Runner(Network()).Run(kPixels, kImage);
  for (api::Session* session : {&*prepared, &*other}) {
    REQUIRE(session->Run());
    CHECK(CopyOf(*session->Output(0)) == expected);
  }
  CHECK(model->VerifyChecksum());
}

TEST_CASE("A run that a callback cancels leaves the state") {
  api::Session* running = nullptr;
  const auto cancel = [](void* session, const char*, const linnet_tensor*) {
    if (auto* target = *static_cast<api::Session**>(session)) static_cast<void>(target->Cancel());
  };
  Runner runner(RunningSum(), {.observer = cancel, .observer_data = &running});
  const std::vector<float> x{1};
  running = runner.operator->();
  REQUIRE(runner->SetInput(0, TensorView(x, {1})));
  CHECK(runner->Run().status() == LINNET_CANCELLED);
  running = nullptr;
  CHECK(runner.Run(x, {1}) == std::vector{1.5F});
}

TEST_CASE("The logger hears of plans and failures, and nothing of a steady run") {
  std::string log;
  const auto keep = [](void* text, linnet_log_level level, const char* message) {
    *static_cast<std::string*>(text) += StrCat(static_cast<int>(level), " ", message, "\n");
  };
  Runner runner(Affine(), {.logger = keep, .logger_data = &log});
  CHECK_THAT(log, Contains("0 the session has 1 thread(s)"));
  CHECK_FALSE(runner->Run());
  CHECK_THAT(log, Contains("2 input \"x\" is missing"));
  const std::vector<float> x(6);
  runner.Run(x, {2, 3});
  CHECK_THAT(log, Contains("0 planned "));
  REQUIRE(runner->Prepare());
  log.clear();
  runner.Run(x, {2, 3});
  CHECK(log.empty());
  runner.Run(std::span(x).first(3), {1, 3});
  CHECK_THAT(log, Contains("1 planned ") && Contains("prepare had not seen"));
}

TEST_CASE("Null handles are errors") {
  const linnet_frame frame{};
  for (const linnet_status status :
       {linnet_model_load_descriptor(0, 0, 0, nullptr), linnet_thread_pool_create(1, 0, nullptr),
        linnet_options_set_big_cores(nullptr, 1), linnet_options_set_thread_pool(nullptr, nullptr),
        linnet_options_set_logger(nullptr, nullptr, nullptr), linnet_session_set_output(nullptr, 0, nullptr, 0),
        linnet_session_prepare(nullptr, 0), linnet_session_trim(nullptr),
        linnet_session_set_input_frame(nullptr, 0, &frame, nullptr, nullptr)}) {
    CHECK(status == LINNET_INVALID_ARGUMENT);
  }
  linnet_thread_pool_free(nullptr);
}

}  // namespace
}  // namespace linnet::test
