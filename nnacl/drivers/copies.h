// Transpose, Concat, Pad, Tile and Fill: each is a few strided copies into its output, which is the first operand.
#ifndef NNACL_DRIVERS_COPIES_H_
#define NNACL_DRIVERS_COPIES_H_

#include "nnacl/drivers/grid.h"

namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT {

struct Copies {
  struct Part {
    // An operand that is left out stands for zeros.
    int source;
    Index source_offset, offset;
    StridedCopy copy;
  };

  void Run(const Frame& frame) const {
    // A task takes the same share of every part, which is mostly the same rows of the output.
    const Index shares = frame.threads();
    frame.ForEach(shares, [&](Index share, Element* /*scratch*/) {
      static constexpr uint64_t kZero = 0;
      for (const auto& [source, source_offset, offset, copy] : parts) {
        const Index begin = share == 0 ? 0 : copy.cells() * share / shares;
        const Index end = share + 1 == shares ? copy.cells() : copy.cells() * (share + 1) / shares;
        const std::byte* given = frame.data<std::byte>(source);
        const void* from = given ? given + source_offset * element_size : static_cast<const void*>(&kZero);
        void* to = frame.data<std::byte>(0) + offset * element_size;
        // The writer of a Concat's part may have put it here.
        if (from == to && copy.from.values == copy.to.values) continue;
        if (element_size == kElementSize) {
          copy.Run(frame, static_cast<const Element*>(from), static_cast<Element*>(to), begin, end);
        } else if constexpr (kElementSize == 4) {
          copy.Run(frame, element_size, from, to, begin, end);
        }
      }
    });
  }

  Index element_size;
  std::span<const Part> parts;
};

}  // namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT

#endif  // NNACL_DRIVERS_COPIES_H_
