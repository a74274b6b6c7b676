// Memory stays flat over a long life. The hidden tests are the same at full length, and print their figures.
#include <malloc.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <filesystem>
#include <fstream>

#include "golden.h"
#include "support/allocations.h"

namespace linnet::test {
namespace {

struct Usage {
  static Usage Now() {
    int64_t mapped = 0, resident = 0;
    std::ifstream("/proc/self/statm") >> mapped >> resident;
    const auto count = [](const char* folder) {
      return std::distance(std::filesystem::directory_iterator(folder), {});
    };
    const int64_t page = sysconf(_SC_PAGESIZE);
    return {HeldBytes(), static_cast<int64_t>(mallinfo2().uordblks), resident * page, count("/proc/self/fd"),
            CountMappedModels()};
  }

  static int64_t CountMappedModels() {
    std::ifstream maps("/proc/self/maps");
    int64_t count = 0;
    for (std::string line; std::getline(maps, line);) count += line.ends_with(".lnt") ? 1 : 0;
    return count;
  }

  // The second is all of malloc's, and so has what the outside libraries take too.
  int64_t held, heap, resident, descriptors, mapped_models;
};

// Compares the end with the time after the first tenth. One byte lost in each round would be seen at full length.
void CheckFlat(const std::string& what, int rounds, bool prints, const std::function<linnet_status(int)>& round) {
  // Allocators round sizes up by what they happen to have, and keep some freed blocks at hand.
  constexpr int64_t kHeldSlack = 4 << 10, kHeapSlack = 256 << 10;
  Usage early{};
  int failures = 0;
  for (int i = 0; i < rounds; ++i) {
    if (i == rounds / 10) early = Usage::Now();
    failures += round(i) == LINNET_OK ? 0 : 1;
  }
  const Usage late = Usage::Now();
  INFO(what);
  CHECK(failures == 0);
  CHECK(late.held <= early.held + kHeldSlack);
  CHECK(late.heap <= early.heap + kHeapSlack);
  CHECK(late.descriptors == early.descriptors);
  CHECK(late.mapped_models == early.mapped_models);
  if (!prints) return;
  std::puts(StrCat(rounds, " ", what, ": operator new ", early.held, " to ", late.held, ", malloc ", early.heap, " to ",
                   late.heap, ", resident ", early.resident, " to ", late.resident)
                .c_str());
}

void RunWithChangingShapes(int runs, bool prints) {
  for (const auto& [name, provider] : {std::pair<const char*, std::string>{"image.lnt", "native"},
                                       {"image.lnt", Providers().back()},
                                       {"decoder.lnt", "native"},
                                       {"flow.lnt", "native"}}) {
    const auto model = api::Model::Load(GoldenPath(name));
    auto session = api::Session::Create(*model, {.provider = provider});
    // More than a session keeps plans for, so that each run makes one and drops one.
    constexpr int kShapes = 10;
    std::deque<Feed> feeds;
    for (int length = 1; length <= kShapes; ++length) feeds.emplace_back(*model, length);
    CheckFlat(StrCat("runs of ", name, " on ", provider), runs, prints, [&](int run) {
      if (run % kShapes == 0) static_cast<void>(session->ResetState());
      return feeds[run % kShapes].Run(session->get());
    });
  }
}

void LoadAndFree(int cycles, bool prints) {
  const std::vector<std::string> names = GoldenModels(), providers = Providers();
  CheckFlat("cycles", cycles, prints, [&](int cycle) {
    const auto model = api::Model::Load(GoldenPath(names[cycle % names.size()]));
    const size_t turn = cycle / names.size();
    auto session = api::Session::Create(
        *model, {.threads = turn % 4 == 0 ? 2 : 1, .provider = providers[turn % providers.size()]});
    return Feed(*model).Run(session->get());
  });
}

TEST_CASE("Runs with changing shapes take no more memory as time goes on") { RunWithChangingShapes(500, false); }

TEST_CASE("Loading, running and freeing leave nothing behind") { LoadAndFree(240, false); }

TEST_CASE("100,000 runs with changing shapes show flat memory", "[.endurance]") {
  RunWithChangingShapes(100'000, true);
}

TEST_CASE("10,000 cycles of loading and freeing show flat memory", "[.endurance]") { LoadAndFree(10'000, true); }

}  // namespace
}  // namespace linnet::test
