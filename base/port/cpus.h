// Which CPUs a process should use, from Linux's files or from threads.h. Where neither tells, all CPUs count.
#ifndef BASE_PORT_CPUS_H_
#define BASE_PORT_CPUS_H_

#include <cstdint>
#include <string>
#include <vector>

namespace linnet {

// Tests give these functions another root than "/".

// Those that are not of the slowest kind, or all if they are alike.
std::vector<int> BigCores(std::vector<int> cpus, const std::string& root = "");

// How many of that many CPUs the process's control groups, or its job object, let it keep busy.
int WithinQuota(int cpus, const std::string& root = "");

// The MIDR register of the Arm core that this thread is on, or 0 where the system does not tell.
uint32_t CurrentCoreId();
// Whether that is a Cortex-A53 or A55, or a core built on one, on which a wide load stops the vector unit.
bool IsInOrderCore(uint32_t id);
// Whether the machine has no other kind. Where the system does not list them, this thread's core stands for all. The
// second remembers its answer.
bool AreAllCoresInOrder(const std::string& root);
bool HasOnlyInOrderCores();

// Whether a core can start two vector additions beside two multiply-adds in each cycle. Zen 5 can.
bool HasSeparateAdders();

}  // namespace linnet

#endif  // BASE_PORT_CPUS_H_
