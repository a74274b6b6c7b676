// HashtableLookup among constant keys, through an index that is hashed once.
#include <bit>
#include <cstring>

#include "runtime/providers/native/native.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

std::string_view BytesOf(const Tensor& tensor, int64_t index) {
  if (tensor.dtype() == DataType_Int64) return {tensor.data<char>() + index * sizeof(int64_t), sizeof(int64_t)};
  return {tensor.data<NnaclString>()[index].data, tensor.data<NnaclString>()[index].size};
}

// Open addressing, in a table that is at most half full.
class KeyIndex {
 public:
  static constexpr int32_t kNone = -1;

  // Null if the keys collide as only chosen ones do. The reference's bisection takes those.
  static std::shared_ptr<const KeyIndex> Of(const Tensor& keys) {
    auto index = std::make_shared<KeyIndex>();
    index->slots_.resize(std::bit_ceil<size_t>(2 * keys.count()), kNone);
    for (int32_t i = 0; i < keys.count(); ++i) {
      const int32_t* slot = index->SlotOf(keys, BytesOf(keys, i));
      if (!slot) return nullptr;
      if (*slot == kNone) index->slots_[slot - index->slots_.data()] = i;
    }
    return index;
  }

  int32_t Find(const Tensor& keys, std::string_view query) const {
    const int32_t* slot = SlotOf(keys, query);
    return slot ? *slot : kNone;
  }

 private:
  // The key's own, or a free one for it.
  const int32_t* SlotOf(const Tensor& keys, std::string_view key) const {
    constexpr size_t kMaxProbes = 128;
    for (size_t start = std::hash<std::string_view>()(key), probe = 0; probe < kMaxProbes; ++probe) {
      const int32_t& slot = slots_[(start + probe) & (slots_.size() - 1)];
      if (slot == kNone || BytesOf(keys, slot) == key) return &slot;
    }
    return nullptr;
  }

  std::vector<int32_t> slots_;
};

class Lookup final : public NativeKernel {
 public:
  Lookup(const Step& step, std::shared_ptr<const KeyIndex> index, const Target& target)
      : NativeKernel("hash_lookup", target, 0), step_(step), index_(std::move(index)) {}

  nnacl::Status Run(const Workspace& workspace) override {
    const nnacl::Call call = step_.call(&workspace.context);
    const size_t size = nnacl::SizeOf(call.output().dtype());
    Tensor* hits = call.optional_output(1);
    for (int64_t i = 0, count = call.input(0).count(); i < count; ++i) {
      const std::string_view query = BytesOf(call.input(0), i);
      // Many elements can share one long string.
      if (query.size() > 256 && call.Stopped(std::ssize(query))) break;
      const int32_t found = index_->Find(call.input(1), query);
      std::byte* y = call.output().data<std::byte>() + i * size;
      found == KeyIndex::kNone ? std::memset(y, 0, size)
                               : std::memcpy(y, call.input(2).data<std::byte>() + found * size, size);
      if (hits) hits->data<uint8_t>()[i] = found != KeyIndex::kNone;
    }
    return NNACL_OK;
  }

 private:
  const Step& step_;
  const std::shared_ptr<const KeyIndex> index_;
};

std::unique_ptr<Kernel> BindLookup(std::span<const Step> steps, const Target& target) {
  const nnacl::Call call = steps[0].call();
  const Tensor& keys = call.input(1);
  if (!keys.data_ || keys.count() >= 1 << 28) return nullptr;
  auto index = target.prepared->Find(call, call.inputs.subspan(1, 1), [&] { return KeyIndex::Of(keys); });
  return index ? std::make_unique<Lookup>(steps[0], std::move(index), target) : nullptr;
}

LINNET_KERNEL(HashtableLookup, nnacl::SetOf(DataType_String, DataType_Int64), Format_Plain, BindLookup);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
