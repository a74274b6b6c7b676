#ifdef __APPLE__
#include <pthread.h>
#include <pthread/qos.h>
#include <sys/sysctl.h>

#include "base/port/threads.h"
#include "base/status.h"

namespace linnet {
namespace {

// A priority holds the class, and below it how far the thread has lowered itself within the class.
constexpr int kStepsPerClass = 1 - QOS_MIN_RELATIVE_PRIORITY;

// 0 if there is none of that name.
int SystemNumber(const std::string& name) {
  int value = 0;
  size_t size = sizeof value;
  return sysctlbyname(name.c_str(), &value, &size, nullptr, 0) == 0 ? value : 0;
}

}  // namespace

int CurrentPriority() {
  qos_class_t quality = QOS_CLASS_UNSPECIFIED;
  int relative = 0;
  pthread_get_qos_class_np(pthread_self(), &quality, &relative);
  // A thread with a scheduling policy of its own, such as an audio thread, has no class.
  if (quality == QOS_CLASS_UNSPECIFIED) quality = QOS_CLASS_DEFAULT;
  return static_cast<int>(quality) * kStepsPerClass - relative;
}

// A thread of libdispatch refuses, and has the caller's class already.
void AdoptPriority(int priority) {
  if (priority == CurrentPriority()) return;
  pthread_set_qos_class_self_np(static_cast<qos_class_t>(priority / kStepsPerClass), -(priority % kStepsPerClass));
}

// The numbers of CPUs mean nothing here, so they count through the levels, of which the first is the fastest.
int64_t CoreRank(int cpu) {
  const int levels = SystemNumber("hw.nperflevels");
  for (int level = 0; level < levels; ++level) {
    cpu -= SystemNumber(StrCat("hw.perflevel", level, ".logicalcpu"));
    if (cpu < 0) return levels - level;
  }
  return 0;
}

int WithinJobLimit(int cpus) { return cpus; }

}  // namespace linnet
#endif
