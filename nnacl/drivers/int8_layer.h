// What the convolutions, pools and fully connected layers on bytes share: the cut into bands, and their epilogue.
#ifndef NNACL_DRIVERS_INT8_LAYER_H_
#define NNACL_DRIVERS_INT8_LAYER_H_

#include "nnacl/drivers/frame.h"
#include "nnacl/drivers/geometry.h"

namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT {

struct Int8Layer {
  enum Operand { kX, kWeight, kBias, kResidual, kScale, kInputScale, kInputZero, kWeightZero, kY, kOperands };

  // Some rows and channels of one image's output. The first channel starts a panel.
  struct Band {
    const uint8_t* image;
    Index begin, end, first_channel, end_channel;
    // The first row's first pixel, counted through the whole batch.
    Index pixel;
    uint8_t* scratch;
  };

  // `driver` computes a band.
  template <typename Driver>
  void Run(const Driver& driver, const Frame& frame) const {
    if (!frame.is_shared()) {
      for (Index image = 0; image < geometry.batch; ++image) RunRows(driver, frame, image, 0, geometry.y.output);
      return;
    }
    const Index tasks_per_image = rows.parts() * channels.parts();
    frame.ForEach(geometry.batch * tasks_per_image, [&](Index task, float* scratch) {
      const Index part = task % rows.parts(), columns = task % tasks_per_image / rows.parts();
      driver.Compute(frame, BandOf(frame, task / tasks_per_image, {rows.begin(part), rows.end(part)},
                                   {channels.begin(columns), channels.end(columns)}, scratch));
    });
  }

  template <typename Driver>
  [[gnu::noinline]] void RunRows(const Driver& driver, const Frame& frame, Index image, Index begin, Index end) const {
    for (const Index band_rows = rows.largest(); begin < end; begin += band_rows)
      driver.Compute(
          frame, BandOf(frame, image, {begin, Min(begin + band_rows, end)}, {0, geometry.out_channels}, frame.scratch));
  }

  Band BandOf(const Frame& frame, Index image, Range band, Range columns, float* scratch) const {
    return {frame.data<uint8_t>(kX) + image * geometry.batch_stride,
            band.begin,
            band.end,
            columns.begin,
            columns.end,
            (image * geometry.y.output + band.begin) * geometry.x.output,
            reinterpret_cast<uint8_t*>(scratch)};
  }

  static int32_t InputZeroPoint(const Frame& frame) {
    const uint8_t* zero = frame.data<uint8_t>(kInputZero);
    return zero ? *zero : 0;
  }

  Int8Panels WeightsFrom(const Frame& frame, Index channel) const {
    return {frame.data<int8_t>(kWeight), panel_bytes, channel};
  }

  Results ResultsAt(const Frame& frame, Index pixel, Index channel, Index pixels, Index width) const {
    const Index offset = (pixel * output_stride + channel) * (type == Results::Type::kInt8 ? 1 : kElementSize);
    return {frame.data<std::byte>(kY) + offset, type, output_stride, pixels, width};
  }

  Rescale RescaleAt(const Frame& frame, Index pixel, Index channel) const {
    const auto from = [](const auto* pointer, Index elements) { return pointer ? pointer + elements : nullptr; };
    Rescale result = rescale;
    result.scales = from(frame.data(kScale), channel);
    result.bias = from(frame.data(kBias), channel);
    result.weight_zero_points = from(frame.data<int8_t>(kWeightZero), channel);
    if (const float* scale = frame.data(kInputScale)) result.input_scale = *scale;
    result.input_zero_point = InputZeroPoint(frame);
    const Index element = pixel * geometry.out_channels + channel;
    result.byte_residual = from(has_byte_residual ? frame.data<uint8_t>(kResidual) : nullptr, element);
    result.residual = from(has_byte_residual ? nullptr : frame.data(kResidual), element);
    return result;
  }

  Geometry geometry;
  // Between the pixels of the output. With a residual, it is the number of channels.
  Index output_stride;
  Partition rows, channels;
  Index panel_bytes;
  Results::Type type;
  bool has_byte_residual;
  // Without what the operands give.
  Rescale rescale;
};

}  // namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT

#endif  // NNACL_DRIVERS_INT8_LAYER_H_
