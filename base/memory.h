// The one allocator of tensor memory, which counts what it hands out.
#ifndef BASE_MEMORY_H_
#define BASE_MEMORY_H_

#include <cstddef>
#include <new>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/port/system.h"

namespace linnet {

// One cache line, and the widest vector.
inline constexpr size_t kBufferAlignment = 64;
inline constexpr int64_t kFloatsPerLine = kBufferAlignment / sizeof(float);

// Reads a byte of each page, so that none has to be fetched later.
void ReadPages(Bytes bytes);

// Half of the device's.
uint64_t DefaultMemoryLimit();

struct OverMemoryLimit : std::bad_alloc {
  OverMemoryLimit(uint64_t needed, uint64_t limit) : needed(needed), limit(limit) {}
  Status Describe() const;

  uint64_t needed, limit;
};

// It outlives its buffers.
class Allocator {
 public:
  explicit Allocator(uint64_t limit = UINT64_MAX) : limit_(limit) {}

  // Throws OverMemoryLimit if that many bytes alone would be too many.
  void CheckLimit(uint64_t size) const;

  // Throws that, or another std::bad_alloc. The memory is aligned, and may be read a cache line past its end, as
  // XNNPACK does.
  std::byte* Allocate(size_t size);
  void Free(std::byte* memory);
  size_t bytes() const { return bytes_; }

  // Makes all that it has handed out resident. With `lock`, each block stays so until it is freed.
  Status MakeResident(bool lock);

 private:
  struct Allocation {
    size_t size;
    bool is_locked = false;
  };

  std::unordered_map<std::byte*, Allocation> blocks_;
  size_t bytes_ = 0;
  uint64_t limit_;
};

// Memory that only grows, so that a steady run allocates nothing.
class Buffer {
 public:
  explicit Buffer(Allocator& allocator) : allocator_(&allocator) {}
  Buffer(Buffer&& other) noexcept : allocator_(other.allocator_) { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() { allocator_->Free(data_); }

  // Never null. If the buffer has to grow, its contents are lost.
  std::byte* Reserve(size_t size) { return data_ && size <= capacity_ ? data_ : Replace(size); }
  // Keeps the first `used` bytes, and at least doubles when it grows.
  std::byte* Extend(size_t used, size_t size);
  void Release();
  std::byte* data() const { return data_; }
  size_t capacity() const { return capacity_; }
  Allocator* allocator() const { return allocator_; }

 private:
  std::byte* Replace(size_t size);
  void swap(Buffer& other) noexcept {
    std::swap(allocator_, other.allocator_);
    std::swap(data_, other.data_);
    std::swap(capacity_, other.capacity_);
  }

  Allocator* allocator_;
  std::byte* data_ = nullptr;
  size_t capacity_ = 0;
};

// Many pieces of memory that all end at once. The next round reuses them.
class Pool {
 public:
  struct Position {
    size_t chunk, used;
  };

  explicit Pool(Allocator& allocator) : allocator_(&allocator) {}

  std::byte* Allocate(size_t size);
  Position position() const { return {current_, used_}; }
  // Ends the pieces that came after it.
  void Rewind(Position position) {
    current_ = position.chunk;
    used_ = position.used;
  }
  void Reset() { Rewind({}); }
  void Release() { *this = Pool(*allocator_); }

 private:
  Allocator* allocator_;
  std::vector<Buffer> chunks_;
  size_t current_ = 0;
  size_t used_ = 0;
};

}  // namespace linnet

#endif  // BASE_MEMORY_H_
