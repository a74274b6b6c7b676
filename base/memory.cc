#include "base/memory.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <new>

#include "base/rounding.h"

namespace linnet {

namespace {

// No system has smaller ones.
constexpr size_t kPage = 4096;
constexpr std::align_val_t kAligned{kBufferAlignment};

template <typename Byte, typename Visit>
void ForEachPage(Byte* start, size_t size, const Visit& visit) {
  for (size_t at = 0; at < size; at += kPage) visit(start[at]);
  if (size > 0) visit(start[size - 1]);
}

struct Delete {
  void operator()(std::byte* memory) const { ::operator delete(memory, kAligned); }
};

}  // namespace

void ReadPages(Bytes bytes) {
  ForEachPage(bytes.data(), bytes.size(),
              [](const volatile std::byte& byte) { [[maybe_unused]] const std::byte read = byte; });
}

uint64_t DefaultMemoryLimit() { return PhysicalMemory() / 2; }

Status OverMemoryLimit::Describe() const {
  return Error(Code::kOverLimit, "it needs at least ", needed, " bytes, and the memory limit is ", limit);
}

void Allocator::CheckLimit(uint64_t size) const {
  if (size > limit_) throw OverMemoryLimit(size, limit_);
}

std::byte* Allocator::Allocate(size_t size) {
  if (size > SIZE_MAX / 2) throw std::bad_alloc();
  CheckLimit(uint64_t{bytes_} + size);
  std::unique_ptr<std::byte, Delete> memory(static_cast<std::byte*>(::operator new(size + kBufferAlignment, kAligned)));
  blocks_.emplace(memory.get(), Allocation{size});
  bytes_ += size;
  return memory.release();
}

void Allocator::Free(std::byte* memory) {
  if (!memory) return;
  const Allocation block = blocks_.extract(memory).mapped();
  if (block.is_locked) UnlockMemory({memory, block.size});
  Delete()(memory);
  bytes_ -= block.size;
}

Status Allocator::MakeResident(bool lock) {
  for (auto& [memory, block] : blocks_) {
    // A page that has only been read may still be the system's shared page of zeros.
    ForEachPage(memory, block.size, [](volatile std::byte& byte) { byte = std::byte{byte}; });
    if (!lock) continue;
    LINNET_TRY(LockMemory({memory, block.size}));
    block.is_locked = true;
  }
  return {};
}

void Buffer::Release() {
  allocator_->Free(std::exchange(data_, nullptr));
  capacity_ = 0;
}

std::byte* Buffer::Replace(size_t size) {
  Release();
  data_ = allocator_->Allocate(size);
  capacity_ = size;
  return data_;
}

std::byte* Buffer::Extend(size_t used, size_t size) {
  if (data_ && size <= capacity_) return data_;
  Buffer larger(*allocator_);
  larger.Reserve(std::max(size, 2 * capacity_));
  std::copy_n(data_, used, larger.data_);
  // The heap would keep it resident, and no larger buffer fits there: caches would take twice their size.
  DropPages({data_, capacity_});
  swap(larger);
  return data_;
}

std::byte* Pool::Allocate(size_t size) {
  if (size > SIZE_MAX / 2) throw std::bad_alloc();
  size = RoundUp(size, alignof(std::max_align_t));
  for (; current_ < chunks_.size() && used_ + size > chunks_[current_].capacity(); used_ = 0) ++current_;
  if (current_ == chunks_.size()) {
    constexpr size_t kFirstChunk = 4096;
    Buffer chunk(*allocator_);
    chunk.Reserve(std::max(size, chunks_.empty() ? kFirstChunk : 2 * chunks_.back().capacity()));
    chunks_.push_back(std::move(chunk));
  }
  return chunks_[current_].data() + std::exchange(used_, used_ + size);
}

}  // namespace linnet
