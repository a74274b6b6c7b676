// Every call to the operating system, so that a port replaces one file.
#ifndef SCHEMA_SYSTEM_H_
#define SCHEMA_SYSTEM_H_

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "schema/status.h"

namespace linnet {

using Bytes = std::span<const std::byte>;

// Read-only bytes, with whatever keeps them alive.
struct SharedBytes {
  Bytes bytes;
  std::shared_ptr<const void> owner;
};

// Maps a whole file, read-only.
Result<SharedBytes> MapFile(const std::string& path);

// Writes the pieces beside `path` and renames them over it, so that a failure leaves an existing file as it was.
Status ReplaceFile(const std::string& path, std::span<const Bytes> pieces);

// Loads a shared library for good, and finds a symbol in it. A path without a folder is in the current one.
Result<void*> LoadSymbol(const std::string& path, const char* name);

// How many CPUs this process may run on.
int UsableCpuCount();

// What the system says of an AArch64 CPU. cpuinfo knows no i8mm, and guesses the others from the core's name.
struct ArmFeatures {
  bool dotprod = false, float16 = false, i8mm = false;
};
ArmFeatures DetectArmFeatures();

}  // namespace linnet

#endif  // SCHEMA_SYSTEM_H_
