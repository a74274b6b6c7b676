#include "base/port/cpus.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>

#include "base/port/threads.h"
#include "base/status.h"

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#elif defined(__x86_64__)
#include <cpuid.h>
#endif

namespace linnet {
namespace {

// Empty if the file is absent.
std::string ReadText([[maybe_unused]] const std::string& path) {
#ifdef __EMSCRIPTEN__
  // Without a file system, opening a file aborts.
  return {};
#else
  std::FILE* file = std::fopen(path.c_str(), "r");
  if (!file) return {};
  std::array<char, 4096> text{};
  const size_t size = std::fread(text.data(), 1, text.size(), file);
  std::fclose(file);
  return {text.data(), size};
#endif
}

// 0 if the text starts with no number.
int64_t NumberIn(const std::string& text, size_t from = 0) { return std::strtoll(text.c_str() + from, nullptr, 10); }

// Each line is "number:controllers:path". Version 2 has no controllers.
std::string GroupOf(const std::string& groups, std::initializer_list<std::string_view> markers) {
  for (const std::string_view marker : markers) {
    const size_t line = groups.find(marker), start = groups.find('/', line);
    if (start != std::string::npos) return groups.substr(start, groups.find('\n', start) - start);
  }
  return "/";
}

}  // namespace

std::vector<int> BigCores(std::vector<int> cpus, const std::string& root) {
  const auto speed = [&](int cpu) {
    if (const int64_t rank = root.empty() ? CoreRank(cpu) : 0; rank > 0) return rank;
    const std::string folder = StrCat(root, "/sys/devices/system/cpu/cpu", cpu);
    const int64_t capacity = NumberIn(ReadText(folder + "/cpu_capacity"));
    return capacity > 0 ? capacity : NumberIn(ReadText(folder + "/cpufreq/cpuinfo_max_freq"));
  };
  int64_t slowest = INT64_MAX, fastest = 0;
  for (const int cpu : cpus) {
    slowest = std::min(slowest, speed(cpu));
    fastest = std::max(fastest, speed(cpu));
  }
  // Cores of one kind may differ by a few percent in their top frequency.
  const int64_t little = slowest + slowest / 10;
  if (slowest > 0 && fastest > little) std::erase_if(cpus, [&](int cpu) { return speed(cpu) <= little; });
  return cpus;
}

int WithinQuota(int cpus, const std::string& root) {
  const auto limit = [&](int64_t quota, int64_t period) {
    if (quota > 0 && period > 0) cpus = static_cast<int>(std::clamp<int64_t>(quota / period, 1, cpus));
  };
  // The limits of all the groups above count too. In a container only some of those folders are there.
  const std::string groups = ReadText(root + "/proc/self/cgroup");
  std::string group = GroupOf(groups, {":cpu:", ":cpu,", ",cpu:", "0::"}) + "/";
  do {
    group.resize(group.rfind('/'));
    const std::string both = ReadText(StrCat(root, "/sys/fs/cgroup", group, "/cpu.max"));
    limit(NumberIn(both), NumberIn(both, both.find(' ') + 1));
    const std::string first_version = StrCat(root, "/sys/fs/cgroup/cpu", group, "/cpu.cfs_");
    limit(NumberIn(ReadText(first_version + "quota_us")), NumberIn(ReadText(first_version + "period_us")));
  } while (!group.empty());
  return WithinJobLimit(cpus);
}

uint32_t CurrentCoreId() {
  uint64_t id = 0;
#if defined(__aarch64__) && defined(__linux__)
  // With this capability, Linux answers for the instruction, which is otherwise privileged.
  if ((getauxval(AT_HWCAP) & HWCAP_CPUID) != 0) asm volatile("mrs %0, midr_el1" : "=r"(id));
#endif
  return static_cast<uint32_t>(id);
}

bool IsInOrderCore(uint32_t id) {
  // The implementer and the part: Arm's two, and Qualcomm's Kryo 2xx, 3xx and 4xx Silver.
  constexpr std::array<uint32_t, 5> kInOrder{0x4100'D030, 0x4100'D050, 0x5100'8010, 0x5100'8030, 0x5100'8050};
  return std::ranges::count(kInOrder, id & 0xFF00'FFF0) > 0;
}

bool AreAllCoresInOrder(const std::string& root) {
  // An offline core has no such file, and nor has any before Linux 4.7.
  constexpr int kMaxCpus = 16;
  bool is_known = false;
  for (int cpu = kMaxCpus; cpu-- > 0;) {
    const std::string id = ReadText(StrCat(root, "/sys/devices/system/cpu/cpu", cpu, "/regs/identification/midr_el1"));
    if (!id.empty() && !IsInOrderCore(static_cast<uint32_t>(std::strtoull(id.c_str(), nullptr, 16)))) return false;
    is_known = is_known || !id.empty();
  }
  return is_known || IsInOrderCore(CurrentCoreId());
}

bool HasOnlyInOrderCores() {
  static const bool has_only_those = IsInOrderCore(CurrentCoreId()) && AreAllCoresInOrder("");
  return has_only_those;
}

bool HasSeparateAdders() {
#ifdef __x86_64__
  // In a virtual machine, each question takes many microseconds.
  static const bool is_zen5 = [] {
    unsigned signature = 0, vendor = 0, b = 0, c = 0, d = 0;
    __get_cpuid_max(0, &vendor);
    __get_cpuid(1, &signature, &b, &c, &d);
    const unsigned family = (signature >> 8 & 0xF) + (signature >> 20 & 0xFF);
    return vendor == signature_AMD_ebx && family == 0x1A;
  }();
  return is_zen5;
#else
  return false;
#endif
}

}  // namespace linnet
