// A session's float16 copies of its model's constants. Each is made once, and serves all plans.
#ifndef RUNTIME_DISPATCH_FLOAT16_WEIGHTS_H_
#define RUNTIME_DISPATCH_FLOAT16_WEIGHTS_H_

#include <map>

#include "base/memory.h"
#include "nnacl/core/crop.h"
#include "nnacl/kernels/kernels.h"

namespace linnet {

// Whether this build has float16 arithmetic, for the CPUs that do.
inline constexpr bool kHasFloat16 = NNACL_HAS_FLOAT16 && nnacl::Enabled(nnacl::Variant::kHalves);

class Float16Weights {
 public:
  // The tier has float16 kernels.
  Float16Weights(const nnacl::Kernels& kernels, Allocator& allocator) : kernels_(kernels), allocator_(allocator) {}

  // The largest among some floats, or NaN. It is remembered for those that are stored in the model.
  float Magnitude(Bytes floats, bool is_stored);
  // Of floats that are stored in the model.
  const std::byte* Narrowed(Bytes floats);
  // Of any others.
  const std::byte* Narrowed(Bytes floats, Pool& memory) const;

 private:
  struct Entry {
    std::optional<float> magnitude;
    std::optional<Buffer> copy;
  };

  const std::byte* Narrow(Bytes floats, std::byte* copy) const;
  Entry& EntryOf(Bytes floats) { return entries_[{floats.data(), floats.size()}]; }

  const nnacl::Kernels& kernels_;
  Allocator& allocator_;
  // Constants of different sizes may start at one address.
  std::map<std::pair<const std::byte*, size_t>, Entry> entries_;
};

}  // namespace linnet

#endif  // RUNTIME_DISPATCH_FLOAT16_WEIGHTS_H_
