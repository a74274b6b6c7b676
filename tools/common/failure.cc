#include "common/failure.h"

#include <cstdio>

namespace linnet::tools {
namespace {

int PrintError(const char* message, int status) {
  std::fflush(stdout);
  std::fprintf(stderr, "error: %s\n", message);
  return status;
}

}  // namespace

int RunProgram(const std::function<void()>& body) {
  try {
    body();
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) Fail("cannot write to the standard output");
    return 0;
  } catch (const Failure& failure) {
    return PrintError(failure.what(), failure.exit_status);
  } catch (const std::bad_alloc&) {
    return PrintError("out of memory", kBadData);
  } catch (const std::exception& failure) {
    return PrintError(failure.what(), kBadData);
  }
}

}  // namespace linnet::tools
