// Hands an input to the target, under a limit on its time.
#include <sys/time.h>
#include <unistd.h>

#include <csignal>

#include "fuzz/fuzzer.h"

namespace {

// libFuzzer's own timeout reads the wall clock, which on a busy machine says nothing about the input.
void LimitCpuSeconds(int seconds) {
  std::signal(SIGPROF, [](int) {
    constexpr std::string_view kFinding = "finding: an input takes too long\n";
    std::ignore = write(STDERR_FILENO, kFinding.data(), kFinding.size());
    std::abort();
  });
  const itimerval timer{.it_value = {.tv_sec = seconds}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  LimitCpuSeconds(20);
  linnet::fuzz::Fuzz(as_bytes(std::span(data, size)));
  LimitCpuSeconds(0);
  return 0;
}
