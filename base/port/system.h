// Every call to the operating system, so that a port replaces one file: system_posix.cc or system_windows.cc.
#ifndef BASE_PORT_SYSTEM_H_
#define BASE_PORT_SYSTEM_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/status.h"

namespace linnet {

using Bytes = std::span<const std::byte>;

// Read-only bytes, with whatever keeps them alive.
struct SharedBytes {
  Bytes bytes;
  std::shared_ptr<const void> owner;
};

// What changes when a file is written to.
struct FileStamp {
  bool Equals(const FileStamp& other) const {
    return size == other.size && written == other.written && changed == other.changed;
  }

  uint64_t size = 0;
  // Of its contents and of its entry, in the system's own units.
  int64_t written = 0, changed = 0;
  // Whether a write just after this stamp was taken could get the same times.
  bool is_recent = false;
};

// A regular file that is open for reading.
class OpenFile {
 public:
  static Result<OpenFile> Open(const std::string& path);
  // The descriptor stays the caller's, and may be closed at once.
  static Result<OpenFile> Duplicate(int descriptor);
  OpenFile(OpenFile&& other) noexcept : handle_(std::exchange(other.handle_, kClosed)), name_(std::move(other.name_)) {}
  ~OpenFile();

  Result<FileStamp> Stamp() const;
  // Read-only. Without a size, it maps the whole file. The mapping may outlive this.
  Result<SharedBytes> Map(uint64_t offset = 0, std::optional<uint64_t> size = std::nullopt) const;

 private:
  static constexpr intptr_t kClosed = -1;

  explicit OpenFile(std::string name) : name_(std::move(name)) {}

  intptr_t handle_ = kClosed;
  std::string name_;
};

inline Result<SharedBytes> MapFile(const std::string& path) {
  LINNET_ASSIGN(const OpenFile file, OpenFile::Open(path));
  return file.Map();
}

// Puts a private copy in the place of a mapping, in one step, so that other threads can go on reading it.
Status ReplaceMappingByCopy(Bytes mapped);

// For the ports of Map.
inline Status CheckPart(const std::string& name, uint64_t length, uint64_t offset, uint64_t size) {
  if (offset > length || size > length - offset)
    return Error(Code::kFile, name, " has ", length, " bytes, and not ", size, " after the first ", offset);
  return size > SIZE_MAX / 2 ? Error(Code::kFile, name, " is too large to map") : Status();
}

// Writes the pieces beside `path` and renames them over it, so that a failure leaves an existing file as it was.
Status ReplaceFile(const std::string& path, std::span<const Bytes> pieces);

// Loads a shared library for good, and finds a symbol in it. A path without a folder is in the current one.
Result<void*> LoadSymbol(const std::string& path, const char* name);

// Keeps the pages from being swapped out or dropped. Locks do not nest.
Status LockMemory(Bytes bytes);
void UnlockMemory(Bytes bytes);

// Takes the whole pages among these bytes out of the process's memory. A mapped file's come back when they are read,
// and others lose their contents.
void DropPages(Bytes bytes);

// Asks for huge pages wherever a whole one fits, which spares faults and misses in the TLB. It is only a hint.
void PreferHugePages(Bytes bytes);

// Empty if it is not set.
std::string EnvironmentVariable(const char* name);

// From the system's source of entropy.
uint64_t RandomSeed();

// The device's, in bytes. If the system does not tell, it is too large to limit anything.
uint64_t PhysicalMemory();

// It changes in the child of a fork.
int64_t ProcessId();

// How many more threads the system would start just now, up to `wanted`.
int SpareThreads(int wanted);

// The numbers of the CPUs that the calling thread may run on. There is at least one.
std::vector<int> AllowedCpus();
// Keeps the calling thread on those CPUs, if the system lets it.
void PinThread(std::span<const int> cpus);

// What the system says of an Arm CPU. cpuinfo knows no i8mm, and guesses the others from the core's name.
struct ArmFeatures {
  bool dotprod = false, float16 = false, i8mm = false, crc32 = false;
  // Only Armv7 may lack it.
  bool neon = false;
};
ArmFeatures DetectArmFeatures();

}  // namespace linnet

#endif  // BASE_PORT_SYSTEM_H_
