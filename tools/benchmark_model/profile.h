// Where the time of a run goes.
#ifndef TOOLS_BENCHMARK_MODEL_PROFILE_H_
#define TOOLS_BENCHMARK_MODEL_PROFILE_H_

#include <array>
#include <map>

#include "benchmark_model/timing.h"

namespace linnet::tools {

// The calls of one kernel for one node, or a sum of such lines, in a typical run.
struct ProfileLine {
  std::string node;
  std::string op;
  std::string provider;
  std::string kernel;
  int threads = 1;
  double calls = 0;
  double seconds = 0;
  double flops = 0;
  double bytes = 0;
};

class Profile {
 public:
  // Adds the session's latest run.
  void Add(const Session& session);

  // In the order of their first calls. A time is the median over the runs, so that an interrupted run does not count.
  std::vector<ProfileLine> Lines() const;

 private:
  struct Series {
    // Of the latest run that had such a call.
    ProfileLine line;
    Samples seconds;
  };

  std::map<std::array<std::string, 4>, size_t> places_;
  std::vector<Series> series_;
};

// `peak` is the operations a second of one thread.
void PrintProfile(const std::vector<ProfileLine>& lines, double peak);
std::string ProfileCsv(const std::vector<ProfileLine>& lines, double peak);

// The session's latest run, in the Trace Event Format that Perfetto opens.
std::string TraceJson(const Session& session);

}  // namespace linnet::tools

#endif  // TOOLS_BENCHMARK_MODEL_PROFILE_H_
