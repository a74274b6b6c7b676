// Reductions over any axes, as passes that each reduce one run of neighbouring axes.
#ifndef NNACL_DRIVERS_REDUCE_H_
#define NNACL_DRIVERS_REDUCE_H_

#include <utility>

#include "nnacl/drivers/frame.h"

namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT {

// Reduces the middle axis of [outer, length, inner] in chunks, to [outer, chunks, inner].
struct ReductionPass {
  Index chunks() const { return CeilDiv(length, chunk); }
  Index results() const { return outer * chunks() * inner; }

  Index outer, length, inner, chunk;
  Partition columns;
  // Of flags, the maximum is Any, and the minimum All.
  Reduction reduction;
  float scale;
};

// T is Element, or uint8_t for flags. The results between passes lie in scratch memory that the threads share.
template <typename T>
struct Reduce {
  enum Operand { kX, kY };

  void Run(const Frame& frame) const {
    const T* x = frame.data<T>(kX);
    T* spare = reinterpret_cast<T*>(frame.scratch);
    for (const ReductionPass& pass : passes) {
      T* y = &pass == &passes.back() ? frame.data<T>(kY) : std::exchange(spare, spare + pass.results());
      RunPass(frame, pass, std::exchange(x, y), y);
    }
  }

  static void RunPass(const Frame& frame, const ReductionPass& pass, const T* x, T* y) {
    const Index chunks = pass.chunks();
    const Partition& columns = pass.columns;
    frame.ForRanges(pass.outer * chunks * columns.parts(), [&](Index begin, Index end, Element* /*scratch*/) {
      if constexpr (std::is_same_v<T, Element>) {
        if (pass.inner == 1 && chunks == 1)
          return frame.kernels.ReduceEachRow(pass.reduction, {x + begin * pass.length, pass.length}, end - begin,
                                             pass.length, pass.scale, y + begin);
      }
      for (Index task = begin; task < end; ++task) {
        const Index result = task / columns.parts(), part = task % columns.parts(), column = columns.begin(part),
                    row = result % chunks * pass.chunk;
        ReduceChunk(frame, pass, x + (result / chunks * pass.length + row) * pass.inner + column,
                    Min(pass.chunk, pass.length - row), columns.end(part) - column, y + result * pass.inner + column);
      }
    });
  }

  static void ReduceChunk(const Frame& frame, const ReductionPass& pass, const T* x, Index rows, Index columns, T* y) {
    if constexpr (!std::is_same_v<T, Element>) {
      frame.all_kernels.ReduceFlags(pass.reduction == Reduction::kMax, x, pass.inner, rows, columns, y);
    } else if (pass.inner == 1) {
      frame.kernels.ReduceEachRow(pass.reduction, {x}, 1, rows, pass.scale, y);
    } else {
      frame.kernels.ReduceEachColumn(pass.reduction, {x, pass.inner}, rows, columns, pass.scale, y);
    }
  }

  std::span<const ReductionPass> passes;
};

}  // namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT

#endif  // NNACL_DRIVERS_REDUCE_H_
