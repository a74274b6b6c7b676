// Timed runs, and their statistics.
#ifndef TOOLS_BENCHMARK_MODEL_TIMING_H_
#define TOOLS_BENCHMARK_MODEL_TIMING_H_

#include <functional>
#include <vector>

#include "benchmark_model/flags.h"

namespace linnet::tools {

// Seconds on a clock that only goes forward.
double Now();

// A series of times. Each figure of an empty one is 0.
class Samples {
 public:
  void Add(double time) { times_.push_back(time); }

  size_t count() const { return times_.size(); }
  double first() const { return times_.empty() ? 0 : times_.front(); }
  double last() const { return times_.empty() ? 0 : times_.back(); }
  double Mean() const;
  double Deviation() const;
  // By nearest rank: 0 gives the least, and 100 the greatest.
  double Percentile(int percent) const;

 private:
  std::vector<double> times_;
};

// Times `run` in seconds, paced as the flags say. `after` follows each run, outside the timing.
Samples TimeRuns(const Flags& flags, Duration duration, const std::function<void()>& run,
                 const std::function<void()>& after);

}  // namespace linnet::tools

#endif  // TOOLS_BENCHMARK_MODEL_TIMING_H_
