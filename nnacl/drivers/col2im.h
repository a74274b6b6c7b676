// Adds patches into images. Each pixel gets its terms in the reference's order: patch by patch, which is from the last
// tap to the first.
#ifndef NNACL_DRIVERS_COL2IM_H_
#define NNACL_DRIVERS_COL2IM_H_

#include "nnacl/drivers/floats.h"
#include "nnacl/drivers/geometry.h"

namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT {

struct Col2Im {
  enum Operand { kX, kY };

  void Run(const Frame& frame) const {
    const Index size = down.input * across.input * channels;
    // Where the taps of a patch are neighbours, a row of patches is used up while it is in cache.
    const Index band = patches.pixel == 1 ? down.output : 1;
    const bool has_long_runs = patches.channel == 1 && across.dilation == 1 && across.kernel * channels >= 2 * kPanel;
    frame.ForRanges(batch, [&](Index begin, Index end, Element* /*scratch*/) {
      for (Index image = begin; image < end; ++image) {
        Element* y = frame.data(kY) + image * size;
        Fill(frame, 0, {y, size, 1, size});
        for (Index top = 0; top < down.output; top += band) {
          for (Index ky = down.kernel; ky-- > 0;) {
            const Range reached = OutputsOfTap(down, ky), rows{Max(reached.begin, top), Min(reached.end, top + band)};
            if (rows.size() == 0) continue;
            const Element* from = frame.data(kX) + image * batch_stride + rows.begin * patches.row +
                                  ky * across.kernel * channels * patches.channel;
            Element* to = y + (FirstInput(down, rows.begin) + ky * down.dilation) * across.input * channels;
            if (has_long_runs && band == 1) {
              AddPatches(frame, from, to);
            } else {
              for (Index kx = across.kernel; kx-- > 0;) AddTap(frame, from, kx, rows.size(), to);
            }
          }
        }
      }
    });
  }

  // One row of taps of each patch in a row.
  void AddPatches(const Frame& frame, const Element* x, Element* y) const {
    for (Index patch = 0; patch < across.output; ++patch) {
      const Range taps{across.FirstTapFrom(patch, 0), across.FirstTapFrom(patch, across.input)};
      if (taps.size() == 0) continue;
      Element* to = y + (FirstInput(across, patch) + taps.begin) * channels;
      frame.kernels.Map(Function::kAdd, {to}, {x + patch * patches.pixel + taps.begin * channels},
                        {to, 0, 1, taps.size() * channels});
    }
  }

  // One tap of the patches in some rows.
  void AddTap(const Frame& frame, const Element* x, Index kx, Index rows, Element* y) const {
    const Range columns = OutputsOfTap(across, kx);
    if (columns.size() == 0) return;
    const Index x_pixel = patches.pixel, y_pixel = across.stride * channels,
                y_row = down.stride * across.input * channels;
    x += columns.begin * x_pixel + kx * channels * patches.channel;
    y += (FirstInput(across, columns.begin) + kx * across.dilation) * channels;
    if (channels == 1 && x_pixel == 1 && y_pixel == 1)
      return frame.kernels.Map(Function::kAdd, {y, y_row}, {x, patches.row}, {y, y_row, rows, columns.size()});
    for (; rows > 0; --rows, x += patches.row, y += y_row) {
      if (channels > kMaxScalarChannels) {
        frame.kernels.Map(Function::kAdd, {y, y_pixel}, {x, x_pixel}, {y, y_pixel, columns.size(), channels});
        continue;
      }
      for (Index c = 0; c < channels; ++c) {
        for (Index i = 0; i < columns.size(); ++i) y[i * y_pixel + c] += x[i * x_pixel + c];
      }
    }
  }

  // The partial vectors of such narrow pixels would overlap, and each load would wait for the last store.
  static constexpr Index kMaxScalarChannels = 4;

  Index batch, channels;
  // Their inputs are the image's pixels, and their outputs the patches.
  WindowAxis down, across;
  Index batch_stride;
  // A channel of the patches is a tap's channel. With several channels in the image, those are neighbours.
  ImageStrides patches;
};

}  // namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT

#endif  // NNACL_DRIVERS_COL2IM_H_
