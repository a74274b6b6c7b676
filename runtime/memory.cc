#include "runtime/memory.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <new>

#include "nnacl/tensor.h"

namespace linnet {

std::byte* Allocator::Allocate(size_t size) {
  if (size > SIZE_MAX / 2) throw std::bad_alloc();
  void* memory = ::operator new (size + kBufferAlignment, std::align_val_t{kBufferAlignment});
  bytes_ += size;
  return static_cast<std::byte*>(memory);
}

void Allocator::Free(std::byte* memory, size_t size) {
  ::operator delete (memory, std::align_val_t{kBufferAlignment});
  bytes_ -= size;
}

std::byte* Buffer::Replace(size_t size) {
  allocator_->Free(std::exchange(data_, nullptr), std::exchange(capacity_, 0));
  data_ = allocator_->Allocate(size);
  capacity_ = size;
  return data_;
}

std::byte* Buffer::Extend(size_t used, size_t size) {
  if (data_ && size <= capacity_) return data_;
  Buffer larger(*allocator_);
  larger.Reserve(std::max(size, 2 * capacity_));
  std::copy_n(data_, used, larger.data_);
  swap(larger);
  return data_;
}

std::byte* Pool::Allocate(size_t size) {
  if (size > SIZE_MAX / 2) throw std::bad_alloc();
  size = nnacl::RoundUp(size, alignof(std::max_align_t));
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
