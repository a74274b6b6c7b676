// What the programs ask the system about themselves. It is inline, so the library holds none of it.
#ifndef BASE_PORT_PROCESS_H_
#define BASE_PORT_PROCESS_H_

#include <unistd.h>

#include <fstream>
#include <optional>
#include <string>
#include <string_view>

namespace linnet {

// A field of Linux's account of this process, such as "VmHWM:", in MB. getrusage will not do: it counts the parent's
// peak from before exec.
inline std::optional<double> MemoryMb(std::string_view field) {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (double kilobytes = 0; word == field && status >> kilobytes) return kilobytes / 1024;
  }
  return std::nullopt;
}

inline bool StandardErrorIsTerminal() { return isatty(STDERR_FILENO) != 0; }

}  // namespace linnet

#endif  // BASE_PORT_PROCESS_H_
