// Where workers run, and how tasks are shared when some of them are slow.
#include <catch2/catch.hpp>
#include <filesystem>
#include <fstream>

#include "models.h"
#include "runtime/dispatch/thread_pool.h"

namespace linnet::test {
namespace {

TEST_CASE("Workers are pinned to the big cores, and the caller is left alone") {
  const std::vector<int> all = AllowedCpus();
  const TemporaryFile name;
  const std::string root = name.path + ".system";
  // The first CPU is made out to be a little one.
  for (const int cpu : all) {
    const std::string folder = StrCat(root, "/sys/devices/system/cpu/cpu", cpu);
    std::filesystem::create_directories(folder);
    std::ofstream(folder + "/cpu_capacity") << (cpu == all[0] ? 300 : 1024);
  }
  const std::vector<int> big(all.begin() + (all.size() > 1 ? 1 : 0), all.end());
  for (const bool pins : {false, true}) {
    Workers workers(3, pins, root);
    std::array<std::vector<int>, 3> allowed;
    workers.OnEveryThread([&](int thread) { allowed[thread] = AllowedCpus(); }, Workers::Afterwards::kSleep);
    CHECK(allowed == std::array{all, pins ? big : all, pins ? big : all});
    CHECK(workers.has_mixed_cores() == (!pins && all.size() > 1));
  }
  std::filesystem::remove_all(root);
}

TEST_CASE("A fast thread takes over the tasks of slow ones") {
  constexpr int kThreads = 3, kTasks = 24;
  ThreadPool pool(kThreads);
  std::atomic<int> begun = 0;
  std::array<std::atomic<int>, kThreads> done{};
  pool.Run(GENERATE(false, true), [&] {
    pool.For(kTasks, kThreads, [&](int64_t /*task*/, int thread) {
      ++begun;
      // A worker is so slow that it ends its first task only when none is left.
      if (thread != 0) Await([&] { return begun == kTasks; });
      ++done[thread];
    });
  });
  CHECK(done[0] + done[1] + done[2] == kTasks);
  CHECK(done[0] >= kTasks - (kThreads - 1));
}

}  // namespace
}  // namespace linnet::test
