// Where systems differ from Linux in threads and cores. Linux has files for the cores, and hands a thread's priority
// down to those that it starts.
#ifndef BASE_PORT_THREADS_H_
#define BASE_PORT_THREADS_H_

#include <cstdint>
#include <thread>

#ifdef __EMSCRIPTEN__
#include <emscripten/threading.h>
#endif

namespace linnet {

#ifdef __EMSCRIPTEN__
// A Worker gives up its CPU only by sleeping, which takes about 0.1 ms. So it first spins for a few times as long.
inline constexpr int kSpinsBeforeYield = 500'000;
inline void YieldCpu() {
  uint32_t unchanged = 0;
  emscripten_futex_wait(&unchanged, 0, 0.05);
}
#else
// Some microseconds.
inline constexpr int kSpinsBeforeYield = 2000;
inline void YieldCpu() { std::this_thread::yield(); }
#endif

#ifdef __APPLE__
// There the scheduler picks a core by a thread's quality of service, and takes the performance cores first.
inline constexpr bool kCanPinThreads = false;
#else
inline constexpr bool kCanPinThreads = true;
#endif

#if defined(__APPLE__) || defined(_WIN32)
// The calling thread's: on Apple's systems its quality of service.
int CurrentPriority();
// Gives the calling thread a result of CurrentPriority. It is cheap while that stays the same.
void AdoptPriority(int priority);

// It is higher for a faster kind of core, and 0 if the system does not tell.
int64_t CoreRank(int cpu);

// How many of that many CPUs the process's job object lets it keep busy.
int WithinJobLimit(int cpus);
#else
inline int CurrentPriority() { return 0; }
inline void AdoptPriority(int /*priority*/) {}
inline int64_t CoreRank(int /*cpu*/) { return 0; }
inline int WithinJobLimit(int cpus) { return cpus; }
#endif

}  // namespace linnet

#endif  // BASE_PORT_THREADS_H_
