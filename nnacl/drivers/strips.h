// Runs layers a few rows at a time, so that the tensors between them never exist whole. Each layer writes into a buffer
// that slides down its output. So unlike a ring, the rows at hand are evenly spaced, and a layer need not know of it.
#ifndef NNACL_DRIVERS_STRIPS_H_
#define NNACL_DRIVERS_STRIPS_H_

#include "nnacl/drivers/bytes.h"
#include "nnacl/drivers/frame.h"

namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT {

struct StageRows {
  // Among all the operands: where the stage's own start, and its input and output.
  int16_t first_operand, x, y;
  // The window down the rows of the input.
  Index extent, stride, pad, input_rows, input_row_bytes;
  Index rows, row_bytes, band_rows;
  // In bytes, of the buffer that it writes. The last stage writes the whole tensor.
  Index capacity;
};

// The rows from `origin` up to `done` are in the buffer.
struct StageProgress {
  uint8_t* buffer;
  Index origin, done;
};

// A stage has its StageRows as `window`, and `RunRows(frame, begin, end)`.
template <typename Stage>
struct Strips {
  // Brings a stage's progress up to the row `end`.
  [[gnu::noinline]] void Produce(int index, Index end) const {
    const StageRows& stage = stages[index].window;
    for (Index& row = progress[index].done; row < end;) {
      const Index stop = Min(end, row + stage.band_rows), first = row * stage.stride - stage.pad;
      const Range needed{Max(first, 0), Min(first + (stop - row - 1) * stage.stride + stage.extent, stage.input_rows)};
      if (index > 0 && needed.size() > 0)
        Provide(index - 1, needed.begin * stage.input_row_bytes, needed.end * stage.input_row_bytes);
      stages[index].RunRows({microkernels, operands + stage.first_operand, scratch}, row, stop);
      row = stop;
    }
  }

  // Sees to it that these bytes of a stage's output are at hand.
  void Provide(int index, Index first_byte, Index end_byte) const {
    const StageRows& stage = stages[index].window;
    auto& [buffer, origin, done] = progress[index];
    const Index size = stage.row_bytes, begin = first_byte / size, end = CeilDiv(end_byte, size);
    if (done <= begin) {
      origin = done = begin;
    } else if ((end - origin) * size > stage.capacity) {
      const Index distance = (begin - origin) * size, kept = (done - begin) * size;
      for (Index at = 0; at < kept; at += distance)
        CopyBytes(buffer + at, buffer + at + distance, Min(distance, kept - at));
      origin = begin;
    }
    // Where row 0 would be.
    operands[stage.y] = operands[stages[index + 1].window.x] =
        reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(buffer) - origin * size);
    Produce(index, end);
  }

  const Stage* stages;
  const void** operands;
  Element* scratch;
  StageProgress* progress;
  Microkernels microkernels;
};

}  // namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT

#endif  // NNACL_DRIVERS_STRIPS_H_
