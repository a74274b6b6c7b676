// Maximum pools and convolutions of narrow groups, on bytes.
#include "runtime/providers/native/int8/layer.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

class Int8Window final : public Int8Layer {
 public:
  Int8Window(const Step& step, const Geometry& geometry, const Target& target)
      : Int8Layer(step.inputs.size() == 1 ? "int8_pool" : "int8_depthwise", step, geometry, false, target) {
    ReserveBytes(std::min(geometry.y.kernel, geometry.y.input) * static_cast<int64_t>(sizeof(void*)));
  }

 private:
  bool IsDepthwise3x3() const {
    const WindowAxis &y = geometry_.y, &x = geometry_.x;
    return call_.inputs.size() > 1 && geometry_.group_channels() == 1 && y.kernel == 3 && x.kernel == 3 &&
           x.dilation == 1 && x.stride <= 2 && call_.output().dtype() == DataType_UInt8 && !rescale_.weight_zero_points;
  }

  void Compute(const Band& band) const override {
    const WindowAxis &y = geometry_.y, &x = geometry_.x;
    if (kernels_.Int8DepthwiseBand && IsDepthwise3x3() && y.dilation == 1 && y.stride == x.stride) {
      return kernels_.Int8DepthwiseBand(
          {.y = ResultsAt(band.pixel, band.first_channel, x.output, band.end_channel - band.first_channel),
           .rows = band.end - band.begin,
           .x = band.image + band.first_channel,
           .height = y.input,
           .width = x.input,
           .row_stride = geometry_.strides.row,
           .pixel_stride = geometry_.strides.pixel,
           .stride = x.stride,
           .first_row = FirstInput(y, band.begin),
           .first_pixel = FirstInput(x, 0),
           .weights = WeightsFrom(band.first_channel),
           .rescale = RescaleAt(band.pixel, band.first_channel)});
    }
    Band panels = band, rest = band;
    panels.end_channel = rest.first_channel = kernels_.Int8Depthwise3x3 && IsDepthwise3x3()
                                                  ? band.end_channel / kPanelWidth * kPanelWidth
                                                  : band.first_channel;
    if (panels.first_channel < panels.end_channel) ComputeWith(kernels_.Int8Depthwise3x3, panels);
    if (rest.first_channel < rest.end_channel) ComputeWith(kernels_.Int8DepthwiseOrPool, rest);
  }

  void ComputeWith(void (*kernel)(const nnacl::Int8WindowArgs&), const Band& band) const {
    const auto** rows = reinterpret_cast<const uint8_t**>(band.scratch);
    // Along a sequence the window slides down the rows, as if they were the pixels of one row.
    const bool is_sequence = geometry_.is_sequence();
    const WindowAxis &y = geometry_.y, &along = is_sequence ? y : geometry_.x;
    const int64_t channels = band.end_channel - band.first_channel;
    const uint8_t* image = band.image + band.first_channel;
    nnacl::Int8WindowArgs window{
        .kind = call_.inputs.size() == 1 ? nnacl::WindowKind::kMax : nnacl::WindowKind::kDepthwise,
        .rows = rows,
        .row_count = 1,
        .input_width = along.input,
        .pixel_stride = is_sequence ? geometry_.strides.row : geometry_.strides.pixel,
        .kernel_width = along.kernel,
        .stride = along.stride,
        .dilation = along.dilation,
        .first_pixel = FirstInput(along, is_sequence ? band.begin : 0),
        .weights = WeightsFrom(band.first_channel),
        .epilogue = RescaleAt(band.pixel, band.first_channel),
        .group = geometry_.group_channels()};
    if (is_sequence) {
      rows[0] = image;
      window.y = ResultsAt(band.pixel, band.first_channel, band.end - band.begin, channels);
      return kernel(window);
    }
    for (int64_t row = band.begin; row < band.end; ++row) {
      const int64_t first_tap = y.FirstTapFrom(row, 0);
      window.row_count = y.FirstTapFrom(row, y.input) - first_tap;
      for (int64_t i = 0; i < window.row_count; ++i)
        rows[i] = image + (FirstInput(y, row) + (first_tap + i) * y.dilation) * geometry_.strides.row;
      window.first_weight = first_tap * along.kernel * window.group;
      window.y = ResultsAt(band.pixel + (row - band.begin) * along.output, band.first_channel, along.output, channels);
      (window.row_count > 0 ? kernel : kernels_.Int8DepthwiseOrPool)(window);
    }
  }
};

}  // namespace

std::unique_ptr<Kernel> MakeInt8Window(const Step& step, const Geometry& geometry, const Target& target) {
  return std::make_unique<Int8Window>(step, geometry, target);
}

}  // namespace linnet::native::inline LINNET_ELEMENT
