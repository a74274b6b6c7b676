#include <io.h>
#include <windows.h>

#include <algorithm>
#include <filesystem>
#include <system_error>

// windows.h would rename ours.
#undef ReplaceFile

#include "base/port/system.h"

namespace linnet {
namespace {

using Handle = std::unique_ptr<void, decltype(&CloseHandle)>;

std::filesystem::path FromUtf8(const std::string& path) { return std::u8string(path.begin(), path.end()); }

Handle Open(const std::string& path, DWORD access, DWORD disposition) {
  HANDLE file = CreateFileW(FromUtf8(path).c_str(), access, FILE_SHARE_READ | FILE_SHARE_DELETE, nullptr, disposition,
                            FILE_ATTRIBUTE_NORMAL, nullptr);
  return {file == INVALID_HANDLE_VALUE ? nullptr : file, CloseHandle};
}

Status SystemError(const char* action, std::string_view name, Code code = Code::kFile) {
  return Error(code, "cannot ", action, " ", name, ": ",
               std::system_category().message(static_cast<int>(GetLastError())));
}

// Without a size, it maps the whole file.
Result<SharedBytes> Map(HANDLE file, uint64_t offset, std::optional<uint64_t> wanted, const std::string& name) {
  LARGE_INTEGER length;
  if (!file || !GetFileSizeEx(file, &length)) return SystemError("open", name);
  const uint64_t size = wanted.value_or(length.QuadPart);
  LINNET_TRY(CheckPart(name, length.QuadPart, offset, size));
  if (size == 0) return SharedBytes{};
  SYSTEM_INFO system;
  GetSystemInfo(&system);
  const size_t before = offset % system.dwAllocationGranularity;
  const ULARGE_INTEGER from{.QuadPart = offset - before};
  const Handle mapping(CreateFileMappingW(file, nullptr, PAGE_READONLY, 0, 0, nullptr), CloseHandle);
  void* start =
      mapping ? MapViewOfFile(mapping.get(), FILE_MAP_READ, from.HighPart, from.LowPart, before + size) : nullptr;
  if (!start) return SystemError("map", name);
  return SharedBytes{{static_cast<const std::byte*>(start) + before, static_cast<size_t>(size)},
                     std::shared_ptr<void>(start, UnmapViewOfFile),
                     true};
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

Result<SharedBytes> MapFile(const std::string& path) {
  const std::string name = Quoted(path);
  return Map(Open(path, GENERIC_READ, OPEN_EXISTING).get(), 0, std::nullopt, name);
}

Result<SharedBytes> MapPart(int descriptor, uint64_t offset, uint64_t size) {
  HANDLE file = descriptor < 0 ? INVALID_HANDLE_VALUE : reinterpret_cast<HANDLE>(_get_osfhandle(descriptor));
  return Map(file, offset, size, StrCat("the descriptor ", descriptor));
}

Status ReplaceFile(const std::string& path, std::span<const Bytes> pieces) {
  const std::string name = Quoted(path);
  std::string draft;
  Handle file(nullptr, CloseHandle);
  // A process that was killed may have had this one's number.
  for (unsigned serial = 0; serial == 0 || (!file && GetLastError() == ERROR_FILE_EXISTS); ++serial) {
    draft = StrCat(path, ".", GetCurrentProcessId(), "-", serial, ".part");
    file = Open(draft, GENERIC_WRITE, CREATE_NEW);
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
void DropPages(Bytes mapped) { UnlockMemory(mapped); }

uint64_t PhysicalMemory() {
  MEMORYSTATUSEX status{.dwLength = sizeof status};
  GlobalMemoryStatusEx(&status);
  return status.ullTotalPhys;
}

int64_t ProcessId() { return GetCurrentProcessId(); }

// Only memory limits their number.
int SpareThreads(int wanted) { return wanted; }

std::vector<int> AllowedCpus() {
  DWORD_PTR allowed = 0, present = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present);
  std::vector<int> cpus;
  for (int cpu = 0; allowed != 0; ++cpu, allowed >>= 1) {
    if ((allowed & 1) != 0) cpus.push_back(cpu);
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
