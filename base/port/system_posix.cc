#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/auxv.h>
#include <sys/syscall.h>
#elif defined(__APPLE__)
#include <mach/mach.h>
#include <sys/sysctl.h>
#endif

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <memory>
#include <mutex>
#include <numeric>
#include <system_error>

#include "base/port/system.h"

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

Status SystemError(const char* action, const std::string& name, Code code = Code::kFile) {
  return Error(code, "cannot ", action, " ", name, ": ", std::generic_category().message(errno));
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

// The whole pages that begin at or before the bytes.
[[maybe_unused]] std::span<std::byte> PagesOf(Bytes bytes) {
  const size_t before = reinterpret_cast<uintptr_t>(bytes.data()) % sysconf(_SC_PAGESIZE);
  return {const_cast<std::byte*>(bytes.data()) - before, before + bytes.size()};
}

int64_t Nanoseconds(timespec time) {
  return static_cast<int64_t>(time.tv_sec * uint64_t{1'000'000'000} + time.tv_nsec);
}

}  // namespace

Result<OpenFile> OpenFile::Open(const std::string& path) {
  OpenFile file(Quoted(path));
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  file.handle_ = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file.handle_ == kClosed) return SystemError("open", file.name_);
  return file;
}

Result<OpenFile> OpenFile::Duplicate(int descriptor) {
  OpenFile file(StrCat("the descriptor ", descriptor));
  file.handle_ = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  if (file.handle_ == kClosed) return SystemError("open", file.name_);
  return file;
}

OpenFile::~OpenFile() {
  if (handle_ != kClosed) close(static_cast<int>(handle_));
}

Result<FileStamp> OpenFile::Stamp() const {
  struct stat facts {};
  if (fstat(static_cast<int>(handle_), &facts) != 0) return SystemError("read", name_);
  if (!S_ISREG(facts.st_mode))
    return Error(Code::kFile, name_, S_ISDIR(facts.st_mode) ? " is a folder" : " is not a regular file");
#ifdef __APPLE__
  const timespec written = facts.st_mtimespec, changed = facts.st_ctimespec;
#else
  const timespec written = facts.st_mtim, changed = facts.st_ctim;
#endif
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  // Linux's clock for files ticks at least every 10 ms, and FAT's every two seconds.
  const double tick = changed.tv_nsec == 0 ? 2e9 : 1e7;
  const double age = static_cast<double>(Nanoseconds(now)) - static_cast<double>(Nanoseconds(changed));
  return FileStamp{static_cast<uint64_t>(facts.st_size), Nanoseconds(written), Nanoseconds(changed),
                   std::abs(age) < 2 * tick};
}

Result<SharedBytes> OpenFile::Map(uint64_t offset, std::optional<uint64_t> size) const {
  LINNET_ASSIGN(const FileStamp stamp, Stamp());
  const uint64_t length = size.value_or(stamp.size);
  LINNET_TRY(CheckPart(name_, stamp.size, offset, length));
  if (length == 0) return SharedBytes{};
  const size_t before = offset % sysconf(_SC_PAGESIZE), mapped = before + length;
  void* start =
      mmap(nullptr, mapped, PROT_READ, MAP_PRIVATE, static_cast<int>(handle_), static_cast<off_t>(offset - before));
  if (start == MAP_FAILED) return SystemError("map", name_);
  std::shared_ptr<void> owner(start, [mapped](void* mapping) { munmap(mapping, mapped); });
  return SharedBytes{{static_cast<const std::byte*>(start) + before, mapped - before}, std::move(owner)};
}

// Writing to each page would not do: truncating the file takes those private copies away too. Emscripten's mappings are
// copies from the start.
Status ReplaceMappingByCopy([[maybe_unused]] Bytes mapped) {
#if defined(__linux__) || defined(__APPLE__)
  // Piece by piece, so that little is in memory twice. It is a multiple of any size of page.
  constexpr size_t kPiece = 2 << 20;
  for (std::span rest = PagesOf(mapped); !rest.empty();) {
    const size_t size = std::min(rest.size(), kPiece);
    void* copy = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (copy == MAP_FAILED) return SystemError("copy", "the model", Code::kOutOfMemory);
    std::memcpy(copy, rest.data(), size);
    mprotect(copy, size, PROT_READ);
#ifdef __APPLE__
    auto target = reinterpret_cast<vm_address_t>(rest.data());
    vm_prot_t current = 0, highest = 0;
    const bool is_moved =
        vm_remap(mach_task_self(), &target, size, 0, VM_FLAGS_FIXED | VM_FLAGS_OVERWRITE, mach_task_self(),
                 reinterpret_cast<vm_address_t>(copy), FALSE, &current, &highest, VM_INHERIT_COPY) == KERN_SUCCESS;
    munmap(copy, size);
#else
    const bool is_moved = mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, rest.data()) != MAP_FAILED;
    if (!is_moved) munmap(copy, size);
#endif
    if (!is_moved) return Error(Code::kOutOfMemory, "cannot put a copy in the place of the model's mapping");
    rest = rest.subspan(size);
  }
#endif
  return {};
}

Status ReplaceFile(const std::string& path, std::span<const Bytes> pieces) {
  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  // Renaming over a device, such as /dev/null, would destroy it.
  if (exists && !S_ISREG(old.st_mode))
    return Error(Code::kFile, "cannot write ", Quoted(path), ": it exists and is not a regular file");
  std::string draft;
  int number = -1;
  // A process that was killed may have had this one's number.
  for (unsigned serial = 0; serial == 0 || (number < 0 && errno == EEXIST); ++serial) {
    draft = StrCat(path, ".", getpid(), "-", serial, ".part");
    number = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? old.st_mode & 0777 : 0666);
  }
  const Descriptor file(number);
  if (file.get() < 0) return SystemError("write", Quoted(path));
  if (WriteAll(file.get(), pieces) && fsync(file.get()) == 0 && rename(draft.c_str(), path.c_str()) == 0) return {};
  const int cause = errno;
  unlink(draft.c_str());
  errno = cause;
  return SystemError("write", Quoted(path));
}

Result<void*> LoadSymbol(const std::string& path, const char* name) {
  void* library = dlopen((path.find('/') == std::string::npos ? "./" + path : path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library) return Error(Code::kFile, "cannot load the library ", dlerror());
  if (void* symbol = dlsym(library, name)) return symbol;
  return Error(Code::kFile, "the library ", path, " does not define ", name);
}

Status LockMemory(Bytes bytes) {
  if (mlock(bytes.data(), bytes.size()) == 0) return {};
  return SystemError("lock", "the memory, which `ulimit -l` limits", Code::kOutOfMemory);
}

void UnlockMemory(Bytes bytes) { munlock(bytes.data(), bytes.size()); }

void DropPages(Bytes bytes) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  void* start = const_cast<std::byte*>(bytes.data());
  size_t size = bytes.size();
  if (std::align(page, page, start, size)) madvise(start, size / page * page, MADV_DONTNEED);
}

void PreferHugePages([[maybe_unused]] Bytes bytes) {
#ifdef MADV_HUGEPAGE
  constexpr size_t kHugePage = 2 << 20;
  void* start = const_cast<std::byte*>(bytes.data());
  size_t size = bytes.size();
  if (std::align(kHugePage, kHugePage, start, size)) madvise(start, size / kHugePage * kHugePage, MADV_HUGEPAGE);
#endif
}

uint64_t PhysicalMemory() { return static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE); }

int64_t ProcessId() { return getpid(); }

int SpareThreads(int wanted) {
  struct Probe {
    std::mutex* gate;
    pthread_t thread;
    int64_t id;
  };
  const auto wait = [](void* argument) -> void* {
    Probe& probe = *static_cast<Probe*>(argument);
#ifdef __linux__
    probe.id = syscall(SYS_gettid);
#endif
    const std::scoped_lock passed(*probe.gate);
    return nullptr;
  };
  std::mutex gate;
  std::vector<Probe> probes(wanted, {&gate});
  int started = 0;
  gate.lock();
  while (started < wanted && pthread_create(&probes[started].thread, nullptr, wait, &probes[started]) == 0) ++started;
  gate.unlock();
  for (const Probe& probe : std::span(probes).first(started)) {
    pthread_join(probe.thread, nullptr);
#ifdef __linux__
    // A joined thread counts against the limits until the kernel has forgotten it.
    while (syscall(SYS_tgkill, getpid(), probe.id, 0) == 0) sched_yield();
#endif
  }
  return started;
}

std::vector<int> AllowedCpus() {
  std::vector<int> cpus;
#ifdef __linux__
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
      if (CPU_ISSET(cpu, &allowed)) cpus.push_back(cpu);
    }
    return cpus;
  }
#endif
  cpus.resize(std::max(sysconf(_SC_NPROCESSORS_ONLN), 1L));
  std::iota(cpus.begin(), cpus.end(), 0);
  return cpus;
}

void PinThread([[maybe_unused]] std::span<const int> cpus) {
#ifdef __linux__
  cpu_set_t chosen;
  CPU_ZERO(&chosen);
  for (const int cpu : cpus) CPU_SET(cpu, &chosen);
  sched_setaffinity(0, sizeof chosen, &chosen);
#endif
}

ArmFeatures DetectArmFeatures() {
#if defined(__aarch64__) && defined(__linux__)
  const auto has = [](int word, uint64_t bit) { return (getauxval(word) & bit) != 0; };
  return {has(AT_HWCAP, HWCAP_ASIMDDP), has(AT_HWCAP, HWCAP_ASIMDHP), has(AT_HWCAP2, HWCAP2_I8MM),
          has(AT_HWCAP, HWCAP_CRC32)};
#elif defined(__aarch64__) && defined(__APPLE__)
  const auto has = [](const char* name) {
    int value = 0;
    size_t size = sizeof value;
    return sysctlbyname(name, &value, &size, nullptr, 0) == 0 && value != 0;
  };
  return {has("hw.optional.arm.FEAT_DotProd"), has("hw.optional.arm.FEAT_FP16"), has("hw.optional.arm.FEAT_I8MM"),
          has("hw.optional.armv8_crc32")};
#elif defined(__arm__) && defined(__linux__)
  constexpr uint64_t kNeon = 1 << 12;
  return {.neon = (getauxval(AT_HWCAP) & kNeon) != 0};
#else
  return {};
#endif
}

}  // namespace linnet
