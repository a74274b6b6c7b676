// The choice of CPUs, on made-up copies of Linux's files.
#include "base/port/cpus.h"

#include <unistd.h>

#include <catch2/catch.hpp>
#include <filesystem>
#include <fstream>

#include "base/status.h"

namespace linnet::test {
namespace {

namespace fs = std::filesystem;

class Root {
 public:
  ~Root() { fs::remove_all(path); }

  void Write(const std::string& name, const std::string& text) const {
    fs::create_directories(fs::path(path + name).parent_path());
    std::ofstream(path + name) << text << "\n";
  }

  const std::string path = fs::temp_directory_path() / StrCat("linnet-root-", getpid());
};

TEST_CASE("Big cores are all but the slowest kind") {
  const std::string file = GENERATE("/cpu_capacity", "/cpufreq/cpuinfo_max_freq");
  const Root root;
  CHECK(BigCores({0, 1}, root.path) == std::vector{0, 1});
  const std::vector speeds{325, 325, 828, 828, 860, 1024};
  for (size_t cpu = 0; cpu < speeds.size(); ++cpu)
    root.Write(StrCat("/sys/devices/system/cpu/cpu", cpu, file), StrCat(speeds[cpu]));
  CHECK(BigCores({0, 1, 2, 3, 4, 5}, root.path) == std::vector{2, 3, 4, 5});
  CHECK(BigCores({0, 1}, root.path) == std::vector{0, 1});
  CHECK(BigCores({2, 3, 4}, root.path) == std::vector{2, 3, 4});
}

TEST_CASE("One core that is not in-order is found, whatever the clocks and the offline cores") {
  const Root root;
  const auto describe = [&](int cpu, const std::string& id) {
    root.Write(StrCat("/sys/devices/system/cpu/cpu", cpu, "/regs/identification/midr_el1"), id);
  };
  describe(0, "0x00000000410fd034\n");
  describe(4, "0x00000000411fd050\n");
  CHECK(AreAllCoresInOrder(root.path));
  describe(7, "0x00000000414fd0b1\n");
  CHECK_FALSE(AreAllCoresInOrder(root.path));
}

TEST_CASE("The tightest quota of a control group and of those above it counts") {
  const Root root;
  CHECK(WithinQuota(8, root.path) == 8);
  root.Write("/proc/self/cgroup", "0::/apps/ours");
  root.Write("/sys/fs/cgroup/apps/ours/cpu.max", "max 100000");
  CHECK(WithinQuota(8, root.path) == 8);
  root.Write("/sys/fs/cgroup/apps/cpu.max", "350000 100000");
  CHECK(WithinQuota(8, root.path) == 3);
  CHECK(WithinQuota(2, root.path) == 2);
  root.Write("/sys/fs/cgroup/apps/ours/cpu.max", "50000 100000");
  CHECK(WithinQuota(8, root.path) == 1);
}

TEST_CASE("A container of the first version sees its quota at the root") {
  const Root root;
  root.Write("/proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/1234\n0::/");
  root.Write("/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000");
  root.Write("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1");
  CHECK(WithinQuota(8, root.path) == 8);
  root.Write("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000");
  CHECK(WithinQuota(8, root.path) == 2);
}

}  // namespace
}  // namespace linnet::test
