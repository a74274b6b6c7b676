// The one allocator of tensor memory, which counts what it hands out.
#ifndef RUNTIME_MEMORY_H_
#define RUNTIME_MEMORY_H_

#include <cstddef>
#include <utility>
#include <vector>

namespace linnet {

// One cache line, and the widest vector.
inline constexpr size_t kBufferAlignment = 64;

// It outlives its buffers.
class Allocator {
 public:
  // Throws std::bad_alloc. The memory is aligned, and may be read a cache line past its end, as XNNPACK does.
  std::byte* Allocate(size_t size);
  void Free(std::byte* memory, size_t size);
  size_t bytes() const { return bytes_; }

 private:
  size_t bytes_ = 0;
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
  ~Buffer() { allocator_->Free(data_, capacity_); }

  // Never null. If the buffer has to grow, its contents are lost.
  std::byte* Reserve(size_t size) { return data_ && size <= capacity_ ? data_ : Replace(size); }
  // Keeps the first `used` bytes, and at least doubles when it grows.
  std::byte* Extend(size_t used, size_t size);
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
  explicit Pool(Allocator& allocator) : allocator_(&allocator) {}

  std::byte* Allocate(size_t size);
  void Reset() { current_ = used_ = 0; }

 private:
  Allocator* allocator_;
  std::vector<Buffer> chunks_;
  size_t current_ = 0;
  size_t used_ = 0;
};

}  // namespace linnet

#endif  // RUNTIME_MEMORY_H_
