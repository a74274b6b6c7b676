// The integers that drivers count in, and the cutting of a range into tasks.
#ifndef NNACL_DRIVERS_INDEX_H_
#define NNACL_DRIVERS_INDEX_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "base/rounding.h"

namespace nnacl::drivers {

#ifdef NNACL_STANDALONE
// `linnet compile` refuses larger tensors. This halves the descriptors, and a microcontroller divides in one
// instruction.
using Index = int32_t;
#else
using Index = int64_t;
#endif

constexpr Index Min(Index a, Index b) { return a < b ? a : b; }
constexpr Index Max(Index a, Index b) { return a > b ? a : b; }
using linnet::CeilDiv, linnet::RoundUp;

// Of weights, as nnacl/core/panels.h describes them.
inline constexpr Index kPanel = 16;

struct Range {
  Index size() const { return Max(end - begin, 0); }
  Index begin, end;
};

// Cuts a range into nearly equal parts, at multiples of `grain`.
class Partition {
 public:
  Partition() = default;
  // As many as `parts`, if the size allows.
  constexpr Partition(Index size, Index parts, Index grain = 1)
      : size_(size), grain_(grain), grains_(CeilDiv(size, grain)), parts_(Min(Max(parts, 1), grains_)) {}

  // A few parts for each thread, so that one that starts late or runs slowly is made up for.
  static Partition ForThreads(Index size, int threads, Index grain = 1) {
    return {size, threads == 1 ? 1 : 4 * Index{threads}, grain};
  }

  Index size() const { return size_; }
  Index grain() const { return grain_; }
  Index parts() const { return parts_; }
  Index begin(Index part) const { return Min(static_cast<Index>(int64_t{grains_} * part / parts_) * grain_, size_); }
  Index end(Index part) const { return begin(part + 1); }
  Index largest() const { return Min(CeilDiv(grains_, parts_) * grain_, size_); }

 private:
  Index size_ = 0, grain_ = 1, grains_ = 0, parts_ = 0;
};

}  // namespace nnacl::drivers

#endif  // NNACL_DRIVERS_INDEX_H_
