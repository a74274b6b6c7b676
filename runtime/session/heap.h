// What tensors of handles and of strings refer to: the items of lists, and the bytes of new strings. All of it ends
// when the next run begins, and a loop collects its garbage between trips.
#ifndef RUNTIME_SESSION_HEAP_H_
#define RUNTIME_SESSION_HEAP_H_

#include "base/memory.h"
#include "nnacl/core/tensor.h"

namespace linnet {

class Heap {
 public:
  // A moment. What is older never refers to what is younger.
  struct Mark {
    Pool::Position position;
    size_t boxes;
    uint64_t bytes;
  };

  explicit Heap(Allocator& allocator) : memory_(allocator), spare_(allocator) {}

  std::byte* Allocate(size_t size);
  // Keeps a copy of a row-major tensor, and returns a handle to it.
  int64_t Box(const nnacl::Tensor& tensor);
  // Null for a number that is no handle.
  const nnacl::Tensor* Unbox(int64_t handle) const;

  Mark Now() const { return {memory_.position(), boxes_.size(), bytes_}; }
  uint64_t BytesSince(const Mark& mark) const { return bytes_ - mark.bytes; }
  // Frees what is younger than `mark`, but for what the `roots` refer to. That moves, and their elements are rewritten.
  void Collect(const Mark& mark, std::span<const nnacl::Tensor* const> roots);

  void Reset();
  // Also frees the memory.
  void Release();

 private:
  Pool memory_;
  std::vector<nnacl::Tensor*> boxes_;
  uint64_t bytes_ = 0;
  // During a collection: the survivors, and the new handle of each young box or 0.
  Pool spare_;
  std::vector<nnacl::Tensor*> survivors_;
  std::vector<int64_t> new_handles_;
};

}  // namespace linnet

#endif  // RUNTIME_SESSION_HEAP_H_
