// Steps that go element by element to, from and between bytes.
#ifndef NNACL_DRIVERS_INT8_ELEMENTWISE_H_
#define NNACL_DRIVERS_INT8_ELEMENTWISE_H_

#include "nnacl/drivers/codes.h"
#include "nnacl/drivers/frame.h"

namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT {

// Quantize or Dequantize, with one scale or one for each column, and one zero point.
template <bool kQuantizes>
struct Scaling {
  enum Operand { kX, kScale, kZeroPoint, kY };

  void Run(const Frame& frame) const {
    frame.ForRanges(rows, [&](Index begin, Index end, float* /*scratch*/) {
      if (planes == 0) return Convert(frame, begin * columns, 0, end - begin, columns);
      for (Index row = begin; row < end; ++row) Convert(frame, row * columns, row % planes, columns, 1);
    });
  }

  // Takes `count` runs of `width` elements from `at` on, with that many scales from `first` on.
  void Convert(const Frame& frame, Index at, Index first, Index count, Index width) const {
    const QuantizationParameters scales = codes.With(frame.data(kScale) + first, width > 1, frame.operands[kZeroPoint]);
    const Index byte = at * codes.size();
    if constexpr (kQuantizes) {
      frame.kernels.Quantize(frame.data(kX) + at, scales, count, width, frame.data<uint8_t>(kY) + byte);
    } else {
      frame.kernels.Dequantize(frame.data<uint8_t>(kX) + byte, scales, count, width, frame.data(kY) + at);
    }
  }

  Index rows, columns;
  Codes codes;
  // Unless it is 0, each row has one scale, and so many take turns. Otherwise each column has one.
  Index planes;
};

struct Int8Add {
  enum Operand { kX, kResidual, kY };

  void Run(const Frame& frame) const {
    frame.ForRanges(count, [&](Index begin, Index end, float* /*scratch*/) {
      Rescale part = rescale;
      part.byte_residual = frame.data<uint8_t>(kResidual) + begin;
      frame.kernels.Int8Add(frame.data<uint8_t>(kX) + begin, part, end - begin, frame.data<uint8_t>(kY) + begin);
    });
  }

  Index count;
  Rescale rescale;
};

struct TableLookup {
  enum Operand { kX, kTable, kY };

  void Run(const Frame& frame) const {
    frame.ForRanges(count, [&](Index begin, Index end, float* /*scratch*/) { RunRows(frame, begin, end); });
  }

  void RunRows(const Frame& frame, Index begin, Index end) const {
    const bool is_one_run = x_stride == width && y_stride == width;
    frame.kernels.LookUp(frame.data<uint8_t>(kX) + begin * x_stride, x_stride,
                         flips ? nullptr : frame.data<uint8_t>(kTable),
                         {frame.data<uint8_t>(kY) + begin * y_stride, 1, y_stride, is_one_run ? 1 : end - begin,
                          is_one_run ? (end - begin) * width : width});
  }

  // Of rows. A row is one element, unless an operand is some channels of each pixel.
  Index count, width, x_stride, y_stride;
  // Whether the table only goes between int8 and uint8.
  bool flips;
};

}  // namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT

#endif  // NNACL_DRIVERS_INT8_ELEMENTWISE_H_
