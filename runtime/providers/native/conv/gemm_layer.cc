// A convolution as a matrix product that gathers its rows through two tables of offsets.
#include "runtime/providers/native/conv/layer.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

class GemmLayer final : public Layer {
 public:
  GemmLayer(const Step& step, const Geometry& geometry, const Target& target) : Layer(step, geometry, target) {
    name = IsMatrix() ? "gemm" : "conv";
    multiplies = true;
  }

  int64_t Prepare(int64_t rows, bool from_ring) override {
    if (IsMatrix()) return 0;
    const auto& [batch, y, x, channels, out_channels, groups, batch_stride, strides] = geometry;
    right_pad_ = std::max<int64_t>(InputsUnder(x, x.output) - x.pad_begin - x.input, 0);
    const bool pads_rows = y.pad_begin > 0 || InputsUnder(y, y.output) > y.input,
               pads_columns = x.pad_begin + right_pad_ > 0;
    const bool copies = from_ring || pads_rows || pads_columns;
    // A planar image stays planar, since whole lines copy faster than a few channels interleave.
    const int64_t width = x.pad_begin + x.input + right_pad_;
    is_planar_ = strides.channel != 1 && width > channels;
    layout_ = !copies      ? strides
              : is_planar_ ? ImageStrides{width * channels, 1, width}
                           : ImageStrides{width * channels, channels, 1};
    reads_in_place_ = !from_ring && !pads_columns && layout_ == strides;

    row_offsets_.reserve(rows * x.output);
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < x.output; ++column) {
        row_offsets_.push_back(static_cast<int32_t>(row * y.stride * layout_.row + column * x.stride * layout_.pixel));
      }
    }
    depth_offsets_.reserve(depth());
    for (int64_t tap = 0; tap < geometry.taps(); ++tap) {
      const int64_t pixel = tap / x.kernel * y.dilation * layout_.row + tap % x.kernel * x.dilation * layout_.pixel;
      for (int64_t c = 0; c < channels / groups; ++c)
        depth_offsets_.push_back(static_cast<int32_t>(pixel + c * layout_.channel));
    }
    return copies ? InputsUnder(y, rows) * layout_.row : 0;
  }

  void Compute(const Band& band) const override {
    if (IsMatrix()) {
      for (int64_t row = band.begin, end = 0; row < band.end; row = end) {
        end = band.input.EndOfRun(row, band.end);
        Multiply(band, band.input[row], row, end);
      }
      return;
    }
    const int64_t first = FirstInput(geometry.y, band.begin),
                  end = first + InputsUnder(geometry.y, band.end - band.begin);
    if (reads_in_place_ && first >= 0 && end <= geometry.y.input)
      return Multiply(band, band.input[first], band.begin, band.end);
    CopyPadded(band.input, first, end, band.scratch);
    Multiply(band, band.scratch, band.begin, band.end);
  }

 private:
  bool IsMatrix() const { return geometry.is_pointwise() && geometry.is_even(); }

  // Writes `count` pixels, which lie `step` apart, at a place in the padded copy.
  void CopyPixels(const Element* from, int64_t step, int64_t channel_step, Element* to, int64_t count) const {
    if (count == 0) return;
    const int64_t channels = geometry.in_channels;
    if (is_planar_) return kernels_.Copy({from, channel_step, step}, {to, layout_.channel, channels, count});
    if (step == channels * channel_step) return kernels_.Copy({from, 0, channel_step}, {to, 0, 1, count * channels});
    kernels_.Copy({from, step, channel_step}, {to, channels, count, channels});
  }

  void CopyPadded(const Rows& input, int64_t first, int64_t end, Element* copy) const {
    static constexpr Element kZero = 0;
    const WindowAxis& x = geometry.x;
    const int64_t top = std::clamp<int64_t>(0, first, end), bottom = std::clamp(geometry.y.input, top, end);
    const auto place = [&](int64_t row) { return copy + (row - first) * layout_.row; };
    std::fill(copy, place(top), Element{});
    std::fill(place(bottom), place(end), Element{});
    const bool is_sequence = layout_.row == geometry.in_channels;
    for (int64_t row = top, next = 0; row < bottom; row = next) {
      next = is_sequence ? input.EndOfRun(row, bottom) : row + 1;
      Element* inside = place(row) + x.pad_begin * layout_.pixel;
      CopyPixels(&kZero, 0, 0, place(row), x.pad_begin);
      CopyPixels(input[row], is_sequence ? input.strides.row : input.strides.pixel, input.strides.channel, inside,
                 (next - row) * x.input);
      CopyPixels(&kZero, 0, 0, inside + x.input * layout_.pixel, right_pad_);
    }
  }

  void Multiply(const Band& band, const Element* input, int64_t begin, int64_t end) const {
    const int64_t channels = geometry.out_channels, skipped = (begin - band.begin) * geometry.x.output;
    const int64_t group_stride = geometry.group_channels() * layout_.channel;
    GemmArgs gemm{.depth = depth_, .a_stride = geometry.strides.pixel};
    if (!IsMatrix()) {
      gemm.row_offsets = row_offsets_.data();
      gemm.depth_offsets = depth_offsets_.data();
      gemm.has_runs = layout_.channel == 1 && geometry.group_channels() % nnacl::kDepthRun == 0;
    }
    for (int64_t channel = band.first_channel, next = 0; channel < band.end_channel; channel = next) {
      const int64_t group = channel / filters_, column = channel - band.first_channel;
      next = std::min((group + 1) * filters_, band.end_channel);
      gemm.c = {band.output + skipped * channels + column, channels, (end - begin) * geometry.x.output, next - channel};
      gemm.a = input + group * group_stride;
      gemm.b = {ElementsOf(step.inputs[1]), depth_ * kPanelWidth, channel};
      gemm.epilogue = band.epilogue.From(skipped, column);
      Gemm(kernels_, gemm);
    }
  }

  const int64_t depth_ = depth(), filters_ = geometry.filters();
  // Of what the offsets point into: the input, or a copy of a band with its padding.
  ImageStrides layout_ = geometry.strides;
  bool is_planar_ = false, reads_in_place_ = false;
  int64_t right_pad_ = 0;
  std::vector<int32_t> row_offsets_, depth_offsets_;
};

}  // namespace

std::unique_ptr<Layer> MakeGemmLayer(const Step& step, const Geometry& geometry, const Target& target) {
  return std::make_unique<GemmLayer>(step, geometry, target);
}

}  // namespace linnet::native::inline LINNET_ELEMENT
