// Where workers run, and how tasks are shared when some of them are slow.
#include <catch2/catch.hpp>
#include <filesystem>
#include <fstream>
#include <set>

#ifdef _WIN32
#include <windows.h>
#elif defined(__APPLE__)
#include <pthread/qos.h>
#endif

#include "base/port/threads.h"
#include "models.h"
#include "runtime/dispatch/parallel_region.h"
#include "runtime/dispatch/standard_threads.h"
#include "runtime/dispatch/thread_pool.h"

namespace linnet::test {
namespace {

using Afterwards = Workers::Afterwards;

// A pool may leave out a worker that comes after the caller has ended its part.
template <typename Pool, typename Function>
void OnAllThreads(Pool& pool, const Function& function) {
  std::atomic<int> done = 0;
  const auto take_part = [&](int thread) {
    function(thread);
    ++done;
    if (thread == 0) Await([&] { return done == pool.threads(); });
  };
  pool.OnEveryThread(take_part, Afterwards::kSleep);
}

TEST_CASE("Workers are pinned to the big cores, and the caller is left alone", "[affinity]") {
  if (!kCanPinThreads) return;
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
    workers.OnEveryThread([&](int thread) { allowed[thread] = AllowedCpus(); }, Afterwards::kSleep);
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

#ifdef _WIN32
constexpr std::array kPriorities{THREAD_PRIORITY_LOWEST, THREAD_PRIORITY_ABOVE_NORMAL, THREAD_PRIORITY_NORMAL};
void SetSystemPriority(int priority) { SetThreadPriority(GetCurrentThread(), priority); }
int SystemPriority() { return GetThreadPriority(GetCurrentThread()); }
#elif defined(__APPLE__)
constexpr std::array kPriorities{QOS_CLASS_UTILITY, QOS_CLASS_USER_INTERACTIVE, QOS_CLASS_DEFAULT};
void SetSystemPriority(qos_class_t priority) { pthread_set_qos_class_self_np(priority, 0); }
int SystemPriority() { return qos_class_self(); }
#endif

#if defined(_WIN32) || defined(__APPLE__)
TEST_CASE("Workers take the priority of each caller") {
  Workers workers(2);
  for (const auto priority : kPriorities) {
    std::array<int, 2> seen{};
    std::thread([&] {
      SetSystemPriority(priority);
      OnAllThreads(workers, [&](int thread) { seen[thread] = SystemPriority(); });
    }).join();
    CHECK(seen == std::array<int, 2>{priority, priority});
  }
}
#endif

TEST_CASE("Standard threads each take part in every call, and callers take turns") {
  constexpr int kThreads = 3, kCalls = 30;
  StandardThreads pool(kThreads);
  std::set<std::thread::id> ids;
  std::mutex mutex;
  OnAllThreads(pool, [&](int /*thread*/) {
    const std::scoped_lock lock(mutex);
    ids.insert(std::this_thread::get_id());
  });
  CHECK(ids.size() == kThreads);

  // Only the pool orders these sums.
  std::array<int, kThreads> calls{};
  const auto call = [&](Afterwards afterwards) {
    for (int i = 0; i < kCalls; ++i) pool.OnEveryThread([&](int thread) { ++calls[thread]; }, afterwards);
  };
  std::thread other(call, Afterwards::kSpin);
  call(Afterwards::kSleep);
  other.join();
  CHECK(calls == std::array{2 * kCalls, 2 * kCalls, 2 * kCalls});
}

TEST_CASE("A region ends when a thread never comes and another has item 0, as on libdispatch") {
  std::atomic<bool> all_come = GENERATE(true, false), has_begun = false, is_dismissed = false;
  std::array<std::thread::id, 3> ids;
  const auto take_part = [&](int thread) {
    ids[thread] = std::this_thread::get_id();
    if (thread != 0) has_begun = true;
    Await([&] { return thread == 0 ? has_begun.load() : is_dismissed.load(); });
    is_dismissed = true;
  };
  ParallelRegion region(3, take_part, all_come);
  std::thread helper([&] { region.RunItem(0); });
  const std::array expected{std::this_thread::get_id(), std::thread::id(), helper.get_id()};
  region.RunItem(2);
  region.RunItem(1);
  helper.join();
  CHECK(ids == expected);
  CHECK_FALSE(all_come);
}

}  // namespace
}  // namespace linnet::test
