// Nearest and linear Resize of the middle axes of [outer, height, width, inner], down the rows first.
#ifndef NNACL_DRIVERS_RESIZE_H_
#define NNACL_DRIVERS_RESIZE_H_

#include "nnacl/drivers/frame.h"

namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT {

struct Resize {
  enum Operand { kX, kY };

  void Run(const Frame& frame) const {
    const auto height = static_cast<Index>(down.size());
    frame.ForRanges(outer * height, [&](Index begin, Index end, Element* scratch) {
      for (Index row = begin; row < end; ++row) {
        Blend blend = down[row % height];
        const Index start = row / height * image_size;
        const Element* image = kElementSize == 4 && kHasElementLoops && converts_bytes
                                   ? Convert(frame, start, blend, scratch + converted)
                                   : frame.data(kX) + start;
        BlendRow(frame, image, blend, scratch, frame.data(kY) + row * output_line());
      }
    });
  }

  Index output_line() const { return static_cast<Index>(across.size()) * output_stride; }

  // `between` has room for a row of the input.
  void BlendRow(const Microkernels& with, const Element* image, const Blend& blend, Element* between,
                Element* y) const {
    if (blend.weight != 0) with.kernels.Interpolate(image, &blend, {between, 0, 1, line});
    with.kernels.Interpolate(blend.weight != 0 ? between : image + blend.low, across.data(),
                             {y, output_stride, static_cast<Index>(across.size()), inner});
  }

  // Makes the blend refer to the converted rows.
  const Element* Convert(const Frame& frame, Index start, Blend& blend, Element* rows) const {
    const TypedMatrix bytes{frame.data<uint8_t>(kX) + start + blend.low, 1, blend.high - blend.low, 1};
    ElementLoop conversion = nullptr;
    frame.all_kernels.FindElementLoop({PrimType_Cast, DataType_UInt8, DataType_Float32}, conversion);
    frame.all_kernels.MapElements(conversion, &bytes, 1, {rows, kElementSize, line, blend.weight != 0 ? 2 : 1, line});
    blend = {0, line, blend.weight};
    return rows;
  }

  // The last two are the elements of a row and of an image of the input.
  Index outer, inner, line, image_size;
  std::span<const Blend> down, across;
  // Whether the input is uint8, and then the place of two rows of floats in scratch memory.
  bool converts_bytes;
  Index converted;
  // Between the runs of `inner` elements in the output.
  Index output_stride;
};

}  // namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT

#endif  // NNACL_DRIVERS_RESIZE_H_
