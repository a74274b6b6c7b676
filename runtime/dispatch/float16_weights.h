// A session's float16 copies of its model's constants. Each is made once, and serves all plans.
#ifndef RUNTIME_DISPATCH_FLOAT16_WEIGHTS_H_
#define RUNTIME_DISPATCH_FLOAT16_WEIGHTS_H_

#include <map>

#include "base/memory.h"
#include "nnacl/core/crop.h"
#include "nnacl/kernels/kernels.h"
#include "runtime/schedule/float16.h"

namespace linnet {

// Whether this build has float16 arithmetic, for the CPUs that do.
inline constexpr bool kHasFloat16 = NNACL_HAS_FLOAT16 && nnacl::Enabled(nnacl::Variant::kHalves);

class Float16Weights {
 public:
  // The tier has float16 kernels.
  Float16Weights(const nnacl::Kernels& kernels, Allocator& allocator) : kernels_(kernels), allocator_(allocator) {}

  // The largest among some floats, or NaN. It is remembered for those that are stored in the model.
  float Magnitude(const KnownFloats& floats, bool is_stored);
  // Of floats that are stored in the model.
  const std::byte* Narrowed(const KnownFloats& floats);
  // Of any others.
  const std::byte* Narrowed(const KnownFloats& floats, Pool& memory) const;

 private:
  struct Entry {
    std::optional<float> magnitude;
    std::optional<Buffer> copy;
  };

  // Calls `visit(float32 numbers, their count, the index of the first)`.
  template <typename Visit>
  void ForEachPiece(const KnownFloats& floats, const Visit& visit) const;
  const std::byte* Narrow(const KnownFloats& floats, std::byte* copy) const;
  Entry& EntryOf(const KnownFloats& floats) { return entries_[{floats.data, floats.count}]; }

  const nnacl::Kernels& kernels_;
  Allocator& allocator_;
  // Constants of different sizes may start at one address.
  std::map<std::pair<const std::byte*, int64_t>, Entry> entries_;
};

}  // namespace linnet

#endif  // RUNTIME_DISPATCH_FLOAT16_WEIGHTS_H_
