// What the benchmarks of kernels share.
#ifndef BENCHMARKS_MICRO_TIMING_H_
#define BENCHMARKS_MICRO_TIMING_H_

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "runtime/dispatch/target.h"

namespace linnet {

// The tier that LINNET_ISA picks. It ends the program if there is none.
inline const nnacl::Kernels& TierOrExit() {
  auto tier = ChooseTier();
  if (tier.ok()) return **tier;
  std::fprintf(stderr, "error: %s\n", tier.status().message().c_str());
  std::exit(2);
}

template <typename Work>
double Seconds(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

struct Timing {
  double seconds;
  // The operations that the core could have done meanwhile.
  double peak_flops;
};

// Medians. The peak is taken beside each run, since a shared machine's speed drifts.
template <typename Work>
Timing Measure(const nnacl::Kernels& kernels, const Work& work) {
  std::vector<double> times, flops;
  for (double spent = 0; spent < 0.1 || times.size() < 9;) {
    double burnt = 0;
    const double burn_time = Seconds([&] { kernels.BurnFlops(20'000, burnt); });
    times.push_back(Seconds(work));
    flops.push_back(times.back() * burnt / burn_time);
    spent += times.back() + burn_time;
  }
  return {Median(times), Median(flops)};
}

}  // namespace linnet

#endif  // BENCHMARKS_MICRO_TIMING_H_
