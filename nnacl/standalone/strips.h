// Runs layers a few rows at a time, so that the tensors between them never exist whole. Each layer writes into a buffer
// that slides down its output. So unlike a ring, the rows at hand are evenly spaced, and a layer need not know of it.
#ifndef NNACL_STANDALONE_STRIPS_H_
#define NNACL_STANDALONE_STRIPS_H_

#include "nnacl/drivers/bytes.h"
#include "nnacl/standalone/run.h"

namespace nnacl::drivers {

struct Stage {
  void (*run)(const void* driver, const Frame& frame, Index begin, Index end);
  const void* driver;
  // Among all the operands: where its own start, and its input and output.
  int16_t first_operand, x, y;
  // The window down the rows of the input.
  Index extent, stride, pad, input_rows, input_row_bytes;
  Index rows, row_bytes, band_rows;
  // In bytes, of the buffer that its output operand points to. The last stage writes the whole tensor.
  Index capacity;
};

template <typename Driver>
void RowsOf(const void* driver, const Frame& frame, Index begin, Index end) {
  static_cast<const Driver*>(driver)->RunRows(frame, begin, end);
}

class Strips {
 public:
  // The rows from `origin` up to `done` are in the buffer.
  struct Progress {
    uint8_t* buffer;
    Index origin, done;
  };

  [[gnu::noinline]] static void Run(std::span<const Stage> stages, const void** operands, void* scratch,
                                    Progress* progress) {
    for (size_t i = 0; i < stages.size(); ++i)
      progress[i] = {static_cast<uint8_t*>(const_cast<void*>(operands[stages[i].y])), 0, 0};
    Strips(stages.data(), operands, scratch, progress).Produce(static_cast<int>(stages.size()) - 1, stages.back().rows);
  }

 private:
  Strips(const Stage* stages, const void** operands, void* scratch, Progress* progress)
      : stages_(stages), operands_(operands), scratch_(static_cast<float*>(scratch)), progress_(progress) {}

  [[gnu::noinline]] void Produce(int index, Index end) const {
    const Stage& stage = stages_[index];
    for (Index& row = progress_[index].done; row < end;) {
      const Index stop = Min(end, row + stage.band_rows), first = row * stage.stride - stage.pad;
      const Range needed{Max(first, 0), Min(first + (stop - row - 1) * stage.stride + stage.extent, stage.input_rows)};
      if (index > 0 && needed.size() > 0)
        Provide(index - 1, needed.begin * stage.input_row_bytes, needed.end * stage.input_row_bytes);
      stage.run(stage.driver, {{}, operands_ + stage.first_operand, scratch_}, row, stop);
      row = stop;
    }
  }

  // Sees to it that these bytes of a stage's output are at hand.
  void Provide(int index, Index first_byte, Index end_byte) const {
    const Stage& stage = stages_[index];
    auto& [buffer, origin, done] = progress_[index];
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
    operands_[stage.y] = operands_[stages_[index + 1].x] =
        reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(buffer) - origin * size);
    Produce(index, end);
  }

  const Stage* stages_;
  const void** operands_;
  float* scratch_;
  Progress* progress_;
};

template <size_t kStages, size_t kOperands>
void RunInStrips(const Stage (&stages)[kStages], const void* (&&operands)[kOperands], void* scratch = nullptr) {
  Strips::Progress progress[kStages];
  Strips::Run(stages, operands, scratch, progress);
}

}  // namespace nnacl::drivers

#endif  // NNACL_STANDALONE_STRIPS_H_
