#include <io.h>
#include <windows.h>

#include <algorithm>
#include <bit>
#include <filesystem>
#include <system_error>

// windows.h would rename ours.
#undef ReplaceFile

#include "base/port/system.h"

namespace linnet {
namespace {

using Handle = std::unique_ptr<void, decltype(&CloseHandle)>;

std::filesystem::path FromUtf8(const std::string& path) { return std::u8string(path.begin(), path.end()); }

Handle OpenHandle(const std::string& path, DWORD access, DWORD disposition) {
  HANDLE file = CreateFileW(FromUtf8(path).c_str(), access, FILE_SHARE_READ | FILE_SHARE_DELETE, nullptr, disposition,
                            FILE_ATTRIBUTE_NORMAL, nullptr);
  return {file == INVALID_HANDLE_VALUE ? nullptr : file, CloseHandle};
}

Status SystemError(const char* action, std::string_view name, Code code = Code::kFile) {
  return Error(code, "cannot ", action, " ", name, ": ",
               std::system_category().message(static_cast<int>(GetLastError())));
}

bool WriteAll(HANDLE file, std::span<const Bytes> pieces) {
  for (Bytes rest : pieces) {
    for (DWORD written = 0; !rest.empty(); rest = rest.subspan(written)) {
      if (!WriteFile(file, rest.data(), std::min<size_t>(rest.size(), 1 << 30), &written, nullptr)) return false;
    }
  }
  return true;
}

}  // namespace

// While it is open, nobody can open the file for writing.
Result<OpenFile> OpenFile::Open(const std::string& path) {
  OpenFile file(Quoted(path));
  Handle handle = OpenHandle(path, GENERIC_READ, OPEN_EXISTING);
  if (!handle) return SystemError("open", file.name_);
  file.handle_ = reinterpret_cast<intptr_t>(handle.release());
  return file;
}

Result<OpenFile> OpenFile::Duplicate(int descriptor) {
  OpenFile file(StrCat("the descriptor ", descriptor));
  const intptr_t given = descriptor < 0 ? kClosed : _get_osfhandle(descriptor);
  HANDLE copy = nullptr;
  SetLastError(ERROR_INVALID_HANDLE);
  if (given == kClosed || !DuplicateHandle(GetCurrentProcess(), reinterpret_cast<HANDLE>(given), GetCurrentProcess(),
                                           &copy, 0, FALSE, DUPLICATE_SAME_ACCESS)) {
    return SystemError("open", file.name_);
  }
  file.handle_ = reinterpret_cast<intptr_t>(copy);
  return file;
}

OpenFile::~OpenFile() {
  if (handle_ != kClosed) CloseHandle(reinterpret_cast<HANDLE>(handle_));
}

Result<FileStamp> OpenFile::Stamp() const {
  BY_HANDLE_FILE_INFORMATION facts;
  if (!GetFileInformationByHandle(reinterpret_cast<HANDLE>(handle_), &facts)) return SystemError("read", name_);
  return FileStamp{.size = uint64_t{facts.nFileSizeHigh} << 32 | facts.nFileSizeLow,
                   .written = std::bit_cast<int64_t>(facts.ftLastWriteTime)};
}

Result<SharedBytes> OpenFile::Map(uint64_t offset, std::optional<uint64_t> size) const {
  LINNET_ASSIGN(const FileStamp stamp, Stamp());
  const uint64_t length = size.value_or(stamp.size);
  LINNET_TRY(CheckPart(name_, stamp.size, offset, length));
  if (length == 0) return SharedBytes{};
  SYSTEM_INFO system;
  GetSystemInfo(&system);
  const size_t before = offset % system.dwAllocationGranularity;
  const ULARGE_INTEGER from{.QuadPart = offset - before};
  const Handle mapping(CreateFileMappingW(reinterpret_cast<HANDLE>(handle_), nullptr, PAGE_READONLY, 0, 0, nullptr),
                       CloseHandle);
  void* start =
      mapping ? MapViewOfFile(mapping.get(), FILE_MAP_READ, from.HighPart, from.LowPart, before + length) : nullptr;
  if (!start) return SystemError("map", name_);
  return SharedBytes{{static_cast<const std::byte*>(start) + before, static_cast<size_t>(length)},
                     std::shared_ptr<void>(start, UnmapViewOfFile)};
}

// A mapped file cannot be truncated here, and an open one cannot be written.
Status ReplaceMappingByCopy(Bytes /*mapped*/) { return {}; }

Status ReplaceFile(const std::string& path, std::span<const Bytes> pieces) {
  const std::string name = Quoted(path);
  std::string draft;
  Handle file(nullptr, CloseHandle);
  // A process that was killed may have had this one's number.
  for (unsigned serial = 0; serial == 0 || (!file && GetLastError() == ERROR_FILE_EXISTS); ++serial) {
    draft = StrCat(path, ".", GetCurrentProcessId(), "-", serial, ".part");
    file = OpenHandle(draft, GENERIC_WRITE, CREATE_NEW);
  }
  if (!file) return SystemError("write", name);
  if (WriteAll(file.get(), pieces) && FlushFileBuffers(file.get()) &&
      MoveFileExW(FromUtf8(draft).c_str(), FromUtf8(path).c_str(), MOVEFILE_REPLACE_EXISTING)) {
    return {};
  }
  Status failure = SystemError("write", name);
  DeleteFileW(FromUtf8(draft).c_str());
  return failure;
}

Result<void*> LoadSymbol(const std::string& path, const char* name) {
  HMODULE library = LoadLibraryW(std::filesystem::absolute(FromUtf8(path)).c_str());
  if (!library) return SystemError("load the library", path);
  if (FARPROC symbol = GetProcAddress(library, name)) return reinterpret_cast<void*>(symbol);
  return Error(Code::kFile, "the library ", path, " does not define ", name);
}

Status LockMemory(Bytes bytes) {
  if (bytes.empty() || VirtualLock(const_cast<std::byte*>(bytes.data()), bytes.size())) return {};
  return SystemError("lock", "the memory, which SetProcessWorkingSetSize limits", Code::kOutOfMemory);
}

void UnlockMemory(Bytes bytes) { VirtualUnlock(const_cast<std::byte*>(bytes.data()), bytes.size()); }

// Unlocking pages that are not locked takes them out of the working set.
void DropPages(Bytes bytes) { UnlockMemory(bytes); }

// Large pages take a privilege here.
void PreferHugePages(Bytes /*bytes*/) {}

uint64_t PhysicalMemory() {
  // Asked once, since Wine answers 0 to a thread that asks while the process's first call is under way.
  static const uint64_t bytes = [] {
    MEMORYSTATUSEX status{.dwLength = sizeof status};
    return GlobalMemoryStatusEx(&status) && status.ullTotalPhys != 0 ? status.ullTotalPhys : UINT64_MAX;
  }();
  return bytes;
}

int64_t ProcessId() { return GetCurrentProcessId(); }

// Only memory limits their number.
int SpareThreads(int wanted) { return wanted; }

std::vector<int> AllowedCpus() {
  GROUP_AFFINITY allowed{};
  GetThreadGroupAffinity(GetCurrentThread(), &allowed);
  std::vector<int> cpus;
  for (int cpu = 0; allowed.Mask != 0; ++cpu, allowed.Mask >>= 1) {
    if ((allowed.Mask & 1) != 0) cpus.push_back(cpu);
  }
  return cpus.empty() ? std::vector{0} : cpus;
}

void PinThread(std::span<const int> cpus) {
  DWORD_PTR chosen = 0;
  for (const int cpu : cpus) chosen |= DWORD_PTR{1} << cpu;
  SetThreadAffinityMask(GetCurrentThread(), chosen);
}

ArmFeatures DetectArmFeatures() { return {}; }

}  // namespace linnet
