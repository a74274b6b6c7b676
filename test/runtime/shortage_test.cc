// Fails each allocation in turn. These tests call the C API, since its C++ wrapper allocates too.
#include <catch2/catch.hpp>
#include <cstring>

#include "golden.h"
#include "linnet/trainer.hpp"
#include "nnacl/core/crop.h"
#include "support/allocations.h"

namespace linnet::test {
namespace {

// Makes one call short of memory, and repeats it if that makes it fail.
class Attempt {
 public:
  Attempt(int64_t granted, bool lasts) : granted_(granted), lasts_(lasts) {}

  // Returns whether the first call failed. `between` sees what that has left.
  bool operator()(
      const std::function<linnet_status()>& call, const std::function<void()>& between = [] {}) {
    linnet_status status = LINNET_OK;
    {
      const Shortage shortage(granted_, lasts_);
      status = call();
      has_struck = shortage.has_struck();
    }
    if (status == LINNET_OK) return false;
    Expect(status == LINNET_OUT_OF_MEMORY && std::strstr(linnet_last_error(), "out of memory"), "reports the shortage");
    between();
    Expect(call() == LINNET_OK, "works the next time");
    return true;
  }

  // Catch2's own checks allocate, and keep some of it.
  void Expect(bool holds, const char* claim) { broken = holds || broken ? broken : claim; }

  bool has_struck = false;
  const char* broken = nullptr;

 private:
  int64_t granted_;
  bool lasts_;
};

// Plays a scene from its start for each allocation of its attempt. A scene gives its results, and frees all else.
void Sweep(const std::function<std::string(Attempt&)>& scene) {
  Attempt unhindered(INT32_MAX, false);
  const std::string expected = scene(unhindered);
  REQUIRE(unhindered.broken == nullptr);
  for (const bool lasts : {false, true}) {
    int64_t granted = 0;
    for (bool has_struck = true; has_struck; ++granted) {
      Attempt attempt(granted, lasts);
      const int64_t held = HeldBytes();
      attempt.Expect(scene(attempt) == expected, "has the same results");
      attempt.Expect(HeldBytes() <= held, "leaks nothing");
      if (attempt.broken) FAIL("after " << granted << " allocations, it is not true that it " << attempt.broken);
      has_struck = attempt.has_struck;
    }
    CHECK(granted > 1);
  }
}

TEST_CASE("Loading survives the failure of any allocation") {
  const std::string path = GoldenPath(GENERATE("flow.lnt", "decoder.lnt"));
  Result<SharedBytes> file = MapFile(path);
  File shifted(file->bytes.size() + 1);
  std::ranges::copy(file->bytes, shifted.begin() + 1);
  const bool is_copied = GENERATE(false, true);
  Sweep([&](Attempt& attempt) {
    linnet_model* model = nullptr;
    attempt(
        [&] {
          return is_copied ? linnet_model_load_buffer(&shifted[1], shifted.size() - 1, &model)
                           : linnet_model_load_file(path.c_str(), &model);
        },
        [&] { attempt.Expect(model == nullptr, "gives no model"); });
    std::string name = linnet_model_output(model, 0)->name;
    linnet_model_free(model);
    return name;
  });
}

TEST_CASE("Making a session survives the failure of any allocation") {
  const File file = Affine().Finish();
  const int threads = GENERATE(1, 2);
  const auto model = threads == 1 ? api::Model::Load(GoldenPath("flow.lnt")) : api::Model::FromBuffer(file);
  const Feed feed(*model);
  const api::SessionOptions options{.threads = threads, .provider = "native"};
  Sweep([&](Attempt& attempt) {
    linnet_session* session = nullptr;
    attempt([&] {
      return options.With([&](linnet_options* set) { return linnet_session_create(model->get(), set, &session); });
    });
    feed.Run(session);
    std::string results = Results(*model, session);
    linnet_session_free(session);
    return results;
  });
}

TEST_CASE("Planning and running survive the failure of any allocation") {
  const std::string name = GENERATE(from_range(GoldenModels()));
  const auto model = api::Model::Load(GoldenPath(name));
  const std::string provider = GENERATE(from_range(Providers()));
  if (provider != "native" && name != "image.lnt") return;
  CAPTURE(name, provider);
  const Feed feed(*model);
  Sweep([&](Attempt& attempt) {
    auto session = api::Session::Create(*model, {.provider = provider, .profiling = true});
    attempt([&] { return feed.Run(session->get()); });
    return Results(*model, session->get());
  });
}

TEST_CASE("A run on several threads survives the failure of any allocation") {
  const File file = Network().Finish();
  const auto model = api::Model::FromBuffer(file);
  const Feed feed(*model, 6);
  const api::SessionOptions options{.provider = "native", .thread_pool = *api::SharedThreads::Create(2)};
  Sweep([&](Attempt& attempt) {
    auto session = api::Session::Create(*model, options);
    attempt([&] { return feed.Run(session->get()); });
    return Results(*model, session->get());
  });
}

TEST_CASE("A call that runs out of memory leaves no outputs, and the state as it was") {
  const File file = RunningSum().Finish();
  const std::string name = GENERATE("", "flow.lnt", "decoder.lnt");
  const auto model = name.empty() ? api::Model::FromBuffer(file) : api::Model::Load(GoldenPath(name));
  const Feed feed(*model);
  auto other = api::Session::Create(*model);
  REQUIRE(feed.Run(other->get()) == LINNET_OK);
  const TensorView state = *other->GetState(0);
  const std::map<std::string, std::function<linnet_status(linnet_session*)>> calls{
      {"run", linnet_session_run},
      {"prepare", [](linnet_session* session) { return linnet_session_prepare(session, 0); }},
      {"trim", linnet_session_trim},
      {"set_state", [&](linnet_session* session) { return linnet_session_set_state(session, 0, &state); }}};
  for (const auto& entry : calls) {
    INFO(name << " " << entry.first);
    Sweep([&](Attempt& attempt) {
      auto session = api::Session::Create(*model);
      // So that there is a state to lose.
      if (name == "decoder.lnt") feed.Run(session->get());
      static_cast<void>(session->Trim());
      feed.Give(session->get(), linnet_session_set_input);
      const std::string before = Results(*model, session->get());
      attempt([&] { return entry.second(session->get()); },
              [&] { attempt.Expect(Results(*model, session->get()) == before, "changes nothing"); });
      feed.Run(session->get());
      return Results(*model, session->get());
    });
  }
}

#if NNACL_TRAINING
TEST_CASE("A trainer survives the failure of any allocation") {
  const auto model = api::Model::Load(GoldenPath("training.lnt"));
  const Feed feed(*model);
  const std::string checkpoint = GoldenPath("training.checkpoint");
  const TemporaryFile saved, exported;
  const std::map<std::string, std::function<linnet_status(linnet_trainer*)>> calls{
      {"step", [](linnet_trainer* trainer) { return linnet_trainer_step(trainer, nullptr); }},
      {"evaluate", [](linnet_trainer* trainer) { return linnet_trainer_evaluate(trainer, nullptr); }},
      {"load", [&](linnet_trainer* trainer) { return linnet_trainer_load(trainer, checkpoint.c_str()); }},
      {"save", [&](linnet_trainer* trainer) { return linnet_trainer_save(trainer, saved.path.c_str()); }},
      {"export", [&](linnet_trainer* trainer) { return linnet_trainer_export(trainer, exported.path.c_str()); }}};
  const auto weights_after_a_step = [&](linnet_trainer* trainer) {
    feed.Give(trainer, linnet_trainer_set_input);
    std::string text = StrCat(+linnet_trainer_step(trainer, nullptr));
    for (size_t i = 0; i < model->state_count(); ++i) {
      linnet_tensor weight{};
      linnet_trainer_get_weight(trainer, i, &weight);
      text += Contents(weight);
    }
    return text;
  };
  Sweep([&](Attempt& attempt) {
    linnet_trainer* trainer = nullptr;
    attempt([&] { return linnet_trainer_create(model->get(), nullptr, &trainer); });
    std::string weights = weights_after_a_step(trainer);
    linnet_trainer_free(trainer);
    return weights;
  });
  for (const auto& entry : calls) {
    INFO(entry.first);
    Sweep([&](Attempt& attempt) {
      auto trainer = api::Trainer::Create(*model);
      feed.Give(trainer->get(), linnet_trainer_set_input);
      attempt([&] { return entry.second(trainer->get()); });
      return weights_after_a_step(trainer->get());
    });
  }
}
#endif

}  // namespace
}  // namespace linnet::test
