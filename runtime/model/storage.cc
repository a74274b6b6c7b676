#include "runtime/model/storage.h"

#include <algorithm>
#include <cstring>

#include "base/checksum.h"
#include "base/memory.h"

namespace linnet {
namespace {

uint32_t LastFourBytes(Bytes bytes) {
  uint32_t number = 0;
  std::memcpy(&number, bytes.last(sizeof number).data(), sizeof number);
  return number;
}

// The loader has copied some constants elsewhere.
bool Contains(Bytes whole, Bytes part) {
  return reinterpret_cast<uintptr_t>(part.data()) - reinterpret_cast<uintptr_t>(whole.data()) < whole.size();
}

}  // namespace

Result<std::unique_ptr<ModelStorage>> ModelStorage::Map(Result<OpenFile> file, uint64_t offset,
                                                        std::optional<uint64_t> size, std::string name) {
  LINNET_TRY(file.status());
  LINNET_ASSIGN(const FileStamp stamp, file->Stamp());
  LINNET_ASSIGN(SharedBytes mapping, file->Map(offset, size));
  auto mapped = std::make_unique<ModelStorage>(std::move(mapping), std::move(name));
  mapped->file_.emplace(std::move(*file));
  mapped->offset_ = offset;
  mapped->stamp_ = stamp;
  mapped->can_change_ = true;
  return mapped;
}

// Unmapping would unlock a file, but memory that is freed or borrowed stays locked.
ModelStorage::~ModelStorage() {
  if (is_locked_) UnlockMemory(bytes());
}

Status ModelStorage::Lock() {
  LINNET_TRY(LockMemory(bytes()));
  is_locked_ = true;
  return {};
}

void ModelStorage::Align() {
  const Bytes given = bytes();
  // So small a model can run in microseconds, of which looking at its file would take a tenth.
  constexpr size_t kMaxCopiedFile = 512 << 10;
  const bool is_small = given.size() <= kMaxCopiedFile;
  // An App Bundle aligns its assets to 4 bytes, and the kernels need only an element's alignment.
  const size_t alignment = is_small ? kBufferAlignment : alignof(float);
  if (!(is_small && file_) && reinterpret_cast<uintptr_t>(given.data()) % alignment == 0) return;
  struct Copy {
    Allocator allocator;
    Buffer buffer{allocator};
  };
  auto copy = std::make_shared<Copy>();
  std::ranges::copy(given, copy->buffer.Reserve(given.size()));
  memory_ = {{copy->buffer.data(), given.size()}, copy};
  can_change_ = false;
  file_.reset();
}

void ModelStorage::SetSize(size_t size) {
  memory_.bytes = bytes().first(size);
  stored_checksum_ = LastFourBytes(bytes());
}

// Weights lie in the order of their first use. A part that does not is only left resident.
void ModelStorage::MarkRarelyRead(Bytes part) {
  constexpr size_t kMinSize = 128 << 10;
  if (part.size() < kMinSize || !Contains(bytes(), part)) return;
  if (rarely_read_.empty() || std::to_address(rarely_read_.back().end()) <= part.data()) rarely_read_.push_back(part);
}

bool ModelStorage::HasRightChecksum() const {
  constexpr ptrdiff_t kMaxResident = 1 << 20;
  uint32_t sum = 0;
  const std::byte* next = bytes().data();
  const auto add_up_to = [&](const std::byte* end) {
    const Bytes piece(std::exchange(next, end), end);
    sum = Checksum(piece, sum);
    return piece;
  };
  for (const Bytes part : rarely_read_) {
    add_up_to(part.data());
    for (const std::byte* end = std::to_address(part.end()); file_ && !is_copied_ && next < end;)
      DropPages(add_up_to(next + std::min(end - next, kMaxResident)));
  }
  add_up_to(std::to_address(bytes().end()) - sizeof sum);
  return sum == stored_checksum_;
}

Status ModelStorage::VerifyChecksum() {
  LINNET_TRY(CheckUnchanged());
  const std::scoped_lock lock(mutex_);
  is_verified_ = is_verified_ || HasRightChecksum();
  if (is_verified_) return {};
  return Error(Code::kInvalidModel, name_, " is damaged: its checksum is wrong; copy or download it again");
}

Status ModelStorage::CheckFile() {
  const std::scoped_lock lock(mutex_);
  if (!can_change()) return {};
  LINNET_ASSIGN(const FileStamp stamp, file_->Stamp());
  // A write within the same tick of the file system's clock leaves the stamp as it is. An unverified file may never
  // have had the right checksum, so there that doubt cannot be settled.
  if (stamp.Equals(stamp_) && !(stamp_.is_recent && is_verified_)) return {};
  // Renaming another file over this one, or copying the same model onto it, changes only the stamp.
  if (stamp.size < offset_ + bytes().size() || LastFourBytes(bytes()) != stored_checksum_ || !HasRightChecksum()) {
    return Error(Code::kFile, name_, " was rewritten after it was loaded; load it again. To update a model that is in ",
                 "use, rename the new file over it");
  }
  stamp_ = stamp;
  return {};
}

Status ModelStorage::Detach() {
  LINNET_TRY(CheckUnchanged());
  const std::scoped_lock lock(mutex_);
  if (!can_change()) return {};
  is_copied_ = true;
  LINNET_TRY(ReplaceMappingByCopy(bytes()));
  // The file stays open, which on Windows keeps writers out.
  can_change_.store(false, std::memory_order_release);
  return {};
}

void ModelStorage::Evict(Bytes part) {
  const std::scoped_lock lock(mutex_);
  if (file_ && !is_copied_) DropPages(part);
}

}  // namespace linnet
