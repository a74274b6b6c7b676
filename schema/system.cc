#include "schema/system.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/auxv.h>
#endif

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <system_error>

namespace linnet {
namespace {

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }
  int get() const { return number_; }

 private:
  int number_;
};

Status SystemError(const char* action, const std::string& path) {
  const std::string reason = std::generic_category().message(errno);
  return Error(Code::kFile, "cannot ", action, " ", Quoted(path), ": ", reason);
}

bool WriteAll(int descriptor, std::span<const Bytes> pieces) {
  for (Bytes rest : pieces) {
    while (!rest.empty()) {
      const ssize_t written = write(descriptor, rest.data(), rest.size());
      if (written < 0 && errno != EINTR) return false;
      rest = rest.subspan(std::max<ssize_t>(written, 0));
    }
  }
  return true;
}

}  // namespace

Result<SharedBytes> MapFile(const std::string& path) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat facts {};
  if (file.get() < 0 || fstat(file.get(), &facts) != 0) return SystemError("open", path);
  if (!S_ISREG(facts.st_mode)) {
    return Error(Code::kFile, Quoted(path), S_ISDIR(facts.st_mode) ? " is a folder" : " is not a regular file");
  }
  if (static_cast<uint64_t>(facts.st_size) > SIZE_MAX / 2)
    return Error(Code::kFile, Quoted(path), " is too large to map");
  const auto size = static_cast<size_t>(facts.st_size);
  if (size == 0) return SharedBytes{};
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (start == MAP_FAILED) return SystemError("map", path);
  std::shared_ptr<void> owner(start, [size](void* mapping) { munmap(mapping, size); });
  return SharedBytes{{static_cast<const std::byte*>(start), size}, std::move(owner)};
}

Status ReplaceFile(const std::string& path, std::span<const Bytes> pieces) {
  // Renaming over a device, such as /dev/null, would destroy it.
  if (struct stat facts{}; stat(path.c_str(), &facts) == 0 && !S_ISREG(facts.st_mode)) {
    return Error(Code::kFile, "cannot write ", Quoted(path), ": it exists and is not a regular file");
  }
  static std::atomic<unsigned> serial = 0;
  const std::string draft = StrCat(path, ".", getpid(), "-", serial++, ".part");
  const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (file.get() < 0) return SystemError("write", path);
  if (WriteAll(file.get(), pieces) && fsync(file.get()) == 0 && rename(draft.c_str(), path.c_str()) == 0) return {};
  Status failure = SystemError("write", path);
  unlink(draft.c_str());
  return failure;
}

Result<void*> LoadSymbol(const std::string& path, const char* name) {
  void* library = dlopen((path.find('/') == std::string::npos ? "./" + path : path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library) return Error(Code::kFile, "cannot load the library ", dlerror());
  if (void* symbol = dlsym(library, name)) return symbol;
  return Error(Code::kFile, "the library ", path, " does not define ", name);
}

int UsableCpuCount() {
#ifdef __linux__
  if (cpu_set_t usable; sched_getaffinity(0, sizeof usable, &usable) == 0) return CPU_COUNT(&usable);
#endif
  return static_cast<int>(std::max(sysconf(_SC_NPROCESSORS_ONLN), 1L));
}

ArmFeatures DetectArmFeatures() {
#if defined(__aarch64__) && defined(__linux__)
  const auto has = [](int word, uint64_t bit) { return (getauxval(word) & bit) != 0; };
  return {has(AT_HWCAP, HWCAP_ASIMDDP), has(AT_HWCAP, HWCAP_ASIMDHP), has(AT_HWCAP2, HWCAP2_I8MM)};
#else
  return {};
#endif
}

}  // namespace linnet
