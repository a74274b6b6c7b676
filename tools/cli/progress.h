// Shows how far long work has come, on standard error.
#ifndef TOOLS_CLI_PROGRESS_H_
#define TOOLS_CLI_PROGRESS_H_

#include <chrono>
#include <cstdio>

#include "base/port/process.h"
#include "common/failure.h"
#include "common/text.h"

namespace linnet::tools {

// On a terminal, one bar that is redrawn. In a log, a line a stage, once the work has taken long enough to wonder.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (terminal_ && !shown_.empty()) std::fputs(kEraseLine, stderr);
  }

  void Show(std::string_view stage, double done) {
    constexpr int kWidth = 30;
    const std::string bar(static_cast<size_t>(std::clamp(done, 0.0, 1.0) * kWidth), '#');
    const std::string line = terminal_
                                 ? StrCat(Printf("[%-*s] %3.0f%% ", kWidth, bar.c_str(), 100 * done), Visible(stage))
                                 : StrCat(Visible(stage), "...");
    if (line == shown_ || (!terminal_ && Clock::now() - start_ < std::chrono::seconds(2))) return;
    std::fprintf(stderr, "%s%s%s", terminal_ ? kEraseLine : "", line.c_str(), terminal_ ? "" : "\n");
    shown_ = line;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr const char* kEraseLine = "\r\033[K";

  bool terminal_ = StandardErrorIsTerminal();
  Clock::time_point start_ = Clock::now();
  std::string shown_;
};

}  // namespace linnet::tools

#endif  // TOOLS_CLI_PROGRESS_H_
