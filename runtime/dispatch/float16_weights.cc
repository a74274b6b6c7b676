#include "runtime/dispatch/float16_weights.h"

#include <bit>

namespace linnet {

float Float16Weights::Magnitude(Bytes floats, bool is_stored) {
  Entry passing;
  Entry& entry = is_stored ? EntryOf(floats) : passing;
  if (!entry.magnitude) {
    nnacl::MagnitudeRange range;
    kernels_.FindMagnitudes(reinterpret_cast<const float*>(floats.data()), std::ssize(floats) / int64_t{sizeof(float)},
                            range);
    entry.magnitude = std::bit_cast<float>(range.max);
  }
  return *entry.magnitude;
}

const std::byte* Float16Weights::Narrowed(Bytes floats) {
  Entry& entry = EntryOf(floats);
  if (entry.copy) return entry.copy->data();
  Buffer copy(allocator_);
  Narrow(floats, copy.Reserve(floats.size() / 2));
  return entry.copy.emplace(std::move(copy)).data();
}

const std::byte* Float16Weights::Narrowed(Bytes floats, Pool& memory) const {
  return Narrow(floats, memory.Allocate(floats.size() / 2));
}

const std::byte* Float16Weights::Narrow(Bytes floats, std::byte* copy) const {
  if constexpr (kHasFloat16)
    kernels_.float16->FromFloat32(reinterpret_cast<const float*>(floats.data()),
                                  std::ssize(floats) / int64_t{sizeof(float)}, reinterpret_cast<nnacl::Float16*>(copy));
  return copy;
}

}  // namespace linnet
