// How the programs fail: with an exception, which main turns into one message and an exit status.
#ifndef TOOLS_COMMON_FAILURE_H_
#define TOOLS_COMMON_FAILURE_H_

#include <functional>
#include <stdexcept>

#include "base/status.h"
#include "linnet/linnet.hpp"

namespace linnet::tools {

inline constexpr int kBadData = 1;
inline constexpr int kBadCommandLine = 2;

struct Failure : std::runtime_error {
  Failure(int status, const std::string& message) : std::runtime_error(message), exit_status(status) {}
  int exit_status;
};

template <typename... Parts>
[[noreturn]] void Fail(const Parts&... parts) {
  throw Failure(kBadData, StrCat(parts...));
}

template <typename... Parts>
[[noreturn]] void FailUsage(const Parts&... parts) {
  throw Failure(kBadCommandLine, StrCat(parts...));
}

inline void Check(const Outcome& outcome) {
  if (!outcome) Fail(outcome.message());
}

inline void Check(const Status& status) {
  if (!status.ok()) Fail(status.message());
}

template <typename T>
T Take(Expected<T> expected) {
  Check(expected);
  return std::move(*expected);
}

template <typename T>
T Take(Result<T> result) {
  Check(result.status());
  return std::move(*result);
}

// Runs a program's body, prints its failure if it has one, and returns the exit status.
int RunProgram(const std::function<void()>& body);

}  // namespace linnet::tools

#endif  // TOOLS_COMMON_FAILURE_H_
