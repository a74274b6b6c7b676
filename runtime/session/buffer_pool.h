// Memory for the tensors that pass from one segment to a later one, or into and out of a body. Their sizes are known
// only as the model runs, so buffers are counted references, and one that is dropped serves the next tensor.
#ifndef RUNTIME_SESSION_BUFFER_POOL_H_
#define RUNTIME_SESSION_BUFFER_POOL_H_

#include "base/memory.h"

namespace linnet {

// Which buffer a request gets depends only on the requests since Reset. So a run that repeats an earlier one finds each
// of its buffers large enough, and allocates nothing.
class BufferPool {
 public:
  // Refers to nothing at first, and again after a Reset.
  struct Reference {
    uint64_t round = 0;
    uint32_t size_class = 0, index = 0;
  };

  explicit BufferPool(Allocator& allocator) : allocator_(allocator) {}

  bool Holds(Reference reference) const { return reference.round == round_; }
  // These three drop what `reference` has referred to.
  std::byte* Take(Reference& reference, size_t size);
  void Share(Reference& reference, Reference other);
  void Drop(Reference& reference);
  // For a buffer with one reference: keeps its first `used` bytes, and at least doubles when it grows.
  std::byte* Extend(Reference& reference, size_t used, size_t size);

  void Reset();
  // Also frees the memory.
  void Release();

 private:
  static constexpr uint32_t kNone = UINT32_MAX;
  struct Entry {
    Buffer buffer;
    uint32_t references = 0;
    uint32_t next_free = kNone;
  };
  // Of the sizes with one number of bits, so that a small tensor never occupies a large buffer.
  struct SizeClass {
    std::vector<Entry> entries;
    uint32_t used = 0;
    uint32_t first_free = kNone;
  };

  Entry& EntryOf(Reference reference) { return classes_[reference.size_class].entries[reference.index]; }

  Allocator& allocator_;
  std::vector<SizeClass> classes_;
  uint64_t round_ = 1;
};

}  // namespace linnet

#endif  // RUNTIME_SESSION_BUFFER_POOL_H_
