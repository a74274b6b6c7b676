// ArgMax and TopK in integers and float64.
#include <cstring>

#include "nnacl/ops/common/lines.h"
#include "nnacl/ops/math/reduce.h"
#include "runtime/providers/native/native.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

// So many keys are made at once. The best of a block is known at no cost, and only its place takes a search.
constexpr int64_t kKeysPerBlock = 128;

class KeyKernel : public NativeKernel {
 protected:
  KeyKernel(const char* kernel_name, const Step& step, const Target& target)
      : NativeKernel(kernel_name, target, 4 * kMoveWork * static_cast<double>(step.inputs[0]->count())),
        call_(step.call()) {
    flops = static_cast<double>(step.inputs[0]->count());
  }

  // At an offset in elements.
  const std::byte* x(int64_t offset) const { return call_.input(0).data<std::byte>() + offset * size_; }
  void Pick(int64_t offset, Tensor& y, int64_t y_offset) const {
    std::memcpy(y.data<std::byte>() + y_offset * size_, x(offset), size_);
  }

  const nnacl::Call call_;
  const DataType dtype_ = call_.input(0).dtype();
  const int64_t size_ = static_cast<int64_t>(nnacl::SizeOf(dtype_));
};

class TypedArgExtreme final : public KeyKernel {
 public:
  TypedArgExtreme(const Step& step, const Target& target) : KeyKernel("arg_extreme", step, target) {}

  nnacl::Status Run(const Workspace& workspace) override {
    return ForRanges(workspace, lines_.count, [&](int64_t begin, int64_t end, float* /*scratch*/) {
      int64_t* indices = call_.output().data<int64_t>();
      lines_.ForEachRun(begin, end, kKeysPerBlock, [&](int64_t line, int64_t count, int64_t offset) {
        lines_.step == 1 ? FindInRow(offset, indices[line]) : FindInColumns(offset, count, indices + line);
      });
      Tensor* values = call_.optional_output(1);
      for (int64_t line = begin; values && line < end; ++line)
        Pick(lines_.OffsetOf(line) + indices[line] * lines_.step, *values, line);
    });
  }

 private:
  void FindInRow(int64_t offset, int64_t& index) const {
    std::array<int64_t, kKeysPerBlock> first, second;
    int64_t *keys = first.data(), *kept = second.data(), best = 0, largest = 0, start = 0;
    for (int64_t at = 0; at < lines_.length; at += kKeysPerBlock) {
      kernels_.MakeKeys(order_, x(offset + at), std::min(kKeysPerBlock, lines_.length - at), keys, largest);
      if (at > 0 && (last_ ? largest < best : largest <= best)) continue;
      best = largest;
      start = at;
      std::swap(keys, kept);
    }
    int64_t place = last_ ? std::min(kKeysPerBlock, lines_.length - start) - 1 : 0;
    while (kept[place] != best) place += last_ ? -1 : 1;
    index = start + place;
  }

  void FindInColumns(int64_t offset, int64_t count, int64_t* indices) const {
    std::array<int64_t, kKeysPerBlock> keys, best;
    int64_t largest = 0;
    kernels_.MakeKeys(order_, x(offset), count, best.data(), largest);
    std::fill_n(indices, count, 0);
    for (int64_t row = 1; row < lines_.length; ++row) {
      kernels_.MakeKeys(order_, x(offset + row * lines_.step), count, keys.data(), largest);
      kernels_.KeepLargerKeys(keys.data(), count, row, last_, best.data(), indices);
    }
  }

  const nnacl::Lines lines_{call_.input(0), call_.Get(nnacl::kAxis)};
  const bool last_ = call_.Get(nnacl::kLastIndex);
  const nnacl::KeyOrder order_{dtype_, call_.type() == PrimType_ArgMinFusion, INT64_MAX};
};

// Keeps the best elements so far in a heap, and leaves out the blocks that have none better than its worst.
class TypedTopK final : public KeyKernel {
 public:
  // The ranking of a longer line could not be stopped in time.
  static bool Accepts(const nnacl::Call& call) {
    return call.input(0).dim(static_cast<int>(call.Get(nnacl::kAxis))) <= 1 << 18;
  }

  TypedTopK(const Step& step, const Target& target) : KeyKernel("top_k", step, target) {
    Reserve(count_ * int64_t{sizeof(Candidate)} / kElementSize);
  }

  nnacl::Status Run(const Workspace& workspace) override {
    return ForRanges(workspace, lines_.count, [&](int64_t begin, int64_t end, float* scratch) {
      for (int64_t line = begin; line < end; ++line) Select(line, reinterpret_cast<Candidate*>(scratch));
    });
  }

 private:
  // A key's complement, and an index. So the better of two is the lower.
  using Candidate = std::pair<int64_t, int64_t>;

  void Select(int64_t line, Candidate* heap) const {
    const int64_t offset = lines_.OffsetOf(line);
    std::array<int64_t, kKeysPerBlock> elements, keys;
    for (int64_t start = 0, largest = 0; start < lines_.length; start += kKeysPerBlock) {
      const int64_t count = std::min(kKeysPerBlock, lines_.length - start);
      const void* block = x(offset + start * lines_.step);
      if (lines_.step != 1)
        kernels_.CopyElements({std::exchange(block, elements.data()), size_, 0, lines_.step},
                              {elements.data(), size_, 0, 1, count});
      kernels_.MakeKeys(order_, block, count, keys.data(), largest);
      if (start >= count_ && ~largest >= heap->first) continue;
      for (int64_t index = start; index < start + count; ++index) {
        const int64_t key = ~keys[index - start], held = std::min(index + 1, count_);
        if (index >= count_) {
          if (key >= heap->first) continue;
          std::pop_heap(heap, heap + held);
        }
        heap[held - 1] = {key, index};
        std::push_heap(heap, heap + held);
      }
    }
    std::sort_heap(heap, heap + count_);
    for (int64_t i = 0, at = lines_.OffsetOf(line, count_); i < count_; ++i, at += lines_.step) {
      call_.output(1).data<int64_t>()[at] = heap[i].second;
      Pick(offset + heap[i].second * lines_.step, call_.output(0), at);
    }
  }

  const nnacl::Lines lines_{call_.input(0), call_.Get(nnacl::kAxis)};
  const int64_t count_ = call_.output().count() / lines_.count;
  const bool smallest_ = call_.Get(nnacl::kSmallest);
  const nnacl::KeyOrder order_{dtype_, smallest_, smallest_ ? INT64_MIN : INT64_MAX};
};

using nnacl::kOtherNumbers;
LINNET_KERNEL(ArgMaxFusion, kOtherNumbers, Format_Plain, BindAlways<TypedArgExtreme>);
LINNET_KERNEL(ArgMinFusion, kOtherNumbers, Format_Plain, BindAlways<TypedArgExtreme>);
LINNET_KERNEL(ArgMaxWithValue, kOtherNumbers, Format_Plain, BindAlways<TypedArgExtreme>);
LINNET_KERNEL(TopKFusion, kOtherNumbers, Format_Plain, BindIfAccepted<TypedTopK>);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
