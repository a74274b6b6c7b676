// Layers on bytes that run in strips, on one image. Each task takes some rows of the last one.
#ifndef NNACL_DRIVERS_INT8_CHAIN_H_
#define NNACL_DRIVERS_INT8_CHAIN_H_

#include "nnacl/drivers/int8_gemm.h"
#include "nnacl/drivers/int8_window.h"
#include "nnacl/drivers/strips.h"

namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT {

// Its operands are those of one layer after another.
struct Int8Chain {
  struct Stage {
    void RunRows(const Frame& frame, Index begin, Index end) const {
      for (const Int8Window& driver : sliding) driver.RunRows(frame, begin, end);
      for (const Int8Gemm& driver : product) driver.RunRows(frame, begin * split, end * split);
    }

    // It is one of these.
    std::span<const Int8Window> sliding;
    std::span<const Int8Gemm> product;
    // The driver's rows for each row of the image. A pointwise layer has one for each pixel.
    Index split;
    StageRows window;
    // The place of its buffer in scratch memory, after that which the drivers take turns at.
    Index buffer;
  };

  void Run(const Frame& frame) const {
    const int last = static_cast<int>(stages.size()) - 1;
    frame.ForEach(rows.parts(), [&](Index part, Element* scratch) {
      const void* operands[kMaxChainLength * Int8Layer::kOperands];
      std::memcpy(operands, frame.operands, stages.size() * Int8Layer::kOperands * sizeof(void*));
      StageProgress progress[kMaxChainLength];
      for (int i = 0; i < last; ++i) progress[i] = {reinterpret_cast<uint8_t*>(scratch) + stages[i].buffer, 0, 0};
      Index& row = progress[last].done = rows.begin(part);
      const Strips<Stage> strips{stages.data(), operands, scratch, progress, frame};
      while (row < rows.end(part) && !frame.Stopped(band_operations))
        strips.Produce(last, Min(row + stages.back().window.band_rows, rows.end(part)));
    });
  }

  std::span<const Stage> stages;
  Partition rows;
  Index band_operations;
};

}  // namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT

#endif  // NNACL_DRIVERS_INT8_CHAIN_H_
