#include "runtime/session/heap.h"

namespace linnet {
namespace {

// `Memory` is a Pool or the Heap.
template <typename Memory>
nnacl::Tensor* CopyTensorInto(Memory& memory, const nnacl::Tensor& tensor) {
  auto* copy = new (memory.Allocate(sizeof tensor)) nnacl::Tensor(tensor);
  copy->data_ = memory.Allocate(nnacl::ByteSize(tensor));
  std::copy_n(tensor.data<std::byte>(), nnacl::ByteSize(tensor), copy->data<std::byte>());
  return copy;
}

template <typename Memory>
void MoveStringsInto(Memory& memory, const nnacl::Tensor& tensor) {
  if (tensor.dtype() != DataType_String) return;
  NnaclString from{}, to{};
  for (NnaclString& text : std::span(static_cast<NnaclString*>(tensor.data_), tensor.count())) {
    // The elements of a broadcast keep sharing their bytes.
    if (text.data != from.data || text.size != from.size) {
      char* bytes = reinterpret_cast<char*>(memory.Allocate(text.size));
      std::copy_n(text.data, text.size, bytes);
      from = text;
      to = {bytes, text.size};
    }
    text = to;
  }
}

}  // namespace

std::byte* Heap::Allocate(size_t size) {
  std::byte* memory = memory_.Allocate(size);
  bytes_ += nnacl::RoundUp(size, alignof(std::max_align_t));
  return memory;
}

int64_t Heap::Box(const nnacl::Tensor& tensor) {
  boxes_.push_back(CopyTensorInto(*this, tensor));
  return std::ssize(boxes_);
}

const nnacl::Tensor* Heap::Unbox(int64_t handle) const {
  return handle > 0 && handle <= std::ssize(boxes_) ? boxes_[handle - 1] : nullptr;
}

// Cheney's copying collector, into the spare pool, and then back to where the garbage began.
void Heap::Collect(const Mark& mark, std::span<const nnacl::Tensor* const> roots) {
  const auto old_boxes = static_cast<int64_t>(mark.boxes);
  spare_.Reset();
  survivors_.clear();
  new_handles_.assign(boxes_.size() - mark.boxes, 0);
  const auto rescue_from = [&](const nnacl::Tensor& tensor) {
    MoveStringsInto(spare_, tensor);
    if (tensor.dtype() != DataType_Handle) return;
    for (int64_t& handle : std::span(static_cast<int64_t*>(tensor.data_), tensor.count())) {
      if (handle <= old_boxes || !Unbox(handle)) continue;
      int64_t& renamed = new_handles_[handle - 1 - old_boxes];
      if (renamed == 0) {
        survivors_.push_back(CopyTensorInto(spare_, *Unbox(handle)));
        renamed = old_boxes + std::ssize(survivors_);
      }
      handle = renamed;
    }
  };
  for (const nnacl::Tensor* root : roots) rescue_from(*root);
  for (size_t scanned = 0; scanned < survivors_.size();) rescue_from(*survivors_[scanned++]);

  memory_.Rewind(mark.position);
  boxes_.resize(mark.boxes);
  bytes_ = mark.bytes;
  for (const nnacl::Tensor* survivor : survivors_) MoveStringsInto(*this, *Unbox(Box(*survivor)));
  for (const nnacl::Tensor* root : roots) MoveStringsInto(*this, *root);
}

void Heap::Reset() {
  memory_.Reset();
  boxes_.clear();
  bytes_ = 0;
}

void Heap::Release() {
  Reset();
  memory_.Release();
  spare_.Release();
}

}  // namespace linnet
