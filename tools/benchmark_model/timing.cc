#include "benchmark_model/timing.h"

#include <chrono>
#include <cmath>
#include <numeric>
#include <thread>

namespace linnet::tools {

using Seconds = std::chrono::duration<double>;

double Now() { return Seconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

double Samples::Mean() const { return times_.empty() ? 0 : std::reduce(times_.begin(), times_.end()) / count(); }

double Samples::Deviation() const {
  const double mean = Mean();
  double squares = 0;
  for (const double time : times_) squares += (time - mean) * (time - mean);
  return times_.empty() ? 0 : std::sqrt(squares / count());
}

double Samples::Percentile(int percent) const {
  if (times_.empty()) return 0;
  std::vector<double> sorted = times_;
  const size_t rank = std::max<size_t>((count() * percent + 99) / 100, 1) - 1;
  std::nth_element(sorted.begin(), sorted.begin() + rank, sorted.end());
  return sorted[rank];
}

Samples TimeRuns(const Flags& flags, Duration duration, const std::function<void()>& run,
                 const std::function<void()>& after) {
  Samples samples;
  const double begin = Now();
  const auto wants_more = [&] {
    return static_cast<int64_t>(samples.count()) < duration.runs || Now() - begin < duration.min_seconds;
  };
  while (wants_more()) {
    const double start = Now();
    run();
    samples.Add(Now() - start);
    after();
    const double next = flags.run_frequency > 0 ? begin + samples.count() / flags.run_frequency
                                                : Now() + std::max(flags.run_delay, 0.0);
    if (!wants_more() || std::max(next, Now()) - begin > flags.max_seconds) break;
    std::this_thread::sleep_for(Seconds(next - Now()));
  }
  return samples;
}

}  // namespace linnet::tools
