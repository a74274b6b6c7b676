#include <windows.h>

#include <algorithm>
#include <vector>

#include "base/port/threads.h"

namespace linnet {

int CurrentPriority() { return GetThreadPriority(GetCurrentThread()); }

void AdoptPriority(int priority) {
  thread_local int adopted = THREAD_PRIORITY_ERROR_RETURN;
  if (priority != adopted) SetThreadPriority(GetCurrentThread(), adopted = priority);
}

int64_t CoreRank(int cpu) {
  using Core = SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX;
  GROUP_AFFINITY own{};
  GetThreadGroupAffinity(GetCurrentThread(), &own);
  DWORD size = 0;
  GetLogicalProcessorInformationEx(RelationProcessorCore, nullptr, &size);
  std::vector<std::byte> cores(size);
  if (!GetLogicalProcessorInformationEx(RelationProcessorCore, reinterpret_cast<Core*>(cores.data()), &size)) return 0;
  for (DWORD at = 0; at < size;) {
    const Core& core = *reinterpret_cast<const Core*>(&cores[at]);
    const GROUP_AFFINITY& cpus = core.Processor.GroupMask[0];
    // MinGW's headers have no name for this byte.
    const BYTE efficiency_class = reinterpret_cast<const BYTE*>(&core.Processor)[1];
    if (cpus.Group == own.Group && (cpus.Mask >> cpu & 1) != 0) return 1 + efficiency_class;
    at += core.Size;
  }
  return 0;
}

int WithinJobLimit(int cpus) {
  JOBOBJECT_CPU_RATE_CONTROL_INFORMATION limit{};
  if (!QueryInformationJobObject(nullptr, JobObjectCpuRateControlInformation, &limit, sizeof limit, nullptr) ||
      (limit.ControlFlags & JOB_OBJECT_CPU_RATE_CONTROL_HARD_CAP) == 0) {
    return cpus;
  }
  // The rate counts ten-thousandths of the whole machine.
  const auto allowed = static_cast<int>(limit.CpuRate * GetActiveProcessorCount(ALL_PROCESSOR_GROUPS) / 10'000);
  return std::clamp(allowed, 1, cpus);
}

}  // namespace linnet
