// A convolution as a matrix product that gathers its rows through two tables of offsets.
#ifndef NNACL_DRIVERS_GEMM_LAYER_H_
#define NNACL_DRIVERS_GEMM_LAYER_H_

#include "nnacl/drivers/layer.h"

namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT {

class GemmBand {
 public:
  static void Compute(const Layer& layer, const Frame& frame, const Band& band) { GemmBand(layer, frame, band).Run(); }

 private:
  GemmBand(const Layer& layer, const Frame& frame, const Band& band) : layer_(layer), frame_(frame), band_(band) {}

  void Run() const {
    if (geometry_.is_matrix()) {
      for (Index row = band_.begin, end = 0; row < band_.end; row = end) {
        end = band_.input.EndOfRun(row, band_.end);
        Multiply(band_.input[row], row, end);
      }
      return;
    }
    if (frame_.kernels.StemRow && FitsStem() && !band_.epilogue.residual.data && !band_.epilogue.slopes)
      return RunStem();
    const Index first = FirstInput(geometry_.y, band_.begin),
                end = first + InputsUnder(geometry_.y, band_.end - band_.begin);
    const bool is_in_place = layer_.reads_in_place && first >= 0 && end <= geometry_.y.input;
    if (!is_in_place) CopyPadded(band_.input, first, end, band_.scratch);
    Multiply(is_in_place ? band_.input[first] : band_.scratch, band_.begin, band_.end);
  }

  static constexpr Index kMaxStemHeight = 7;

  // A planar image of a few channels, or one of RGB pixels. With more filters, or rows that do not fill a tile, the
  // GEMM is as fast.
  bool FitsStem() const {
    const WindowAxis& x = geometry_.x;
    const Index pixel = geometry_.strides.pixel;
    return (pixel == 1 || pixel == 3) && geometry_.in_channels <= 4 && geometry_.groups == 1 &&
           geometry_.out_channels <= 4 * kPanel && geometry_.y.kernel <= kMaxStemHeight && x.dilation == 1 &&
           x.output >= kPanel && (x.kernel == 3 ? x.stride <= 2 : x.kernel == 5 && x.stride == 2) && AllReachInput(x);
  }

  void RunStem() const {
    const WindowAxis &y = geometry_.y, &x = geometry_.x;
    const Index channels = geometry_.in_channels;
    std::array<const Element*, kMaxStemHeight> rows;
    WindowArgs window{.kind = WindowKind::kDepthwise,
                      .y = {band_.output, band_.output_stride, x.output, band_.end_channel - band_.first_channel},
                      .rows = rows.data(),
                      .input_width = x.input,
                      .pixel_stride = geometry_.strides.pixel,
                      .kernel_width = x.kernel,
                      .stride = x.stride,
                      .dilation = 1,
                      .first_pixel = -x.pad_begin,
                      .weights = WeightsOf(frame_, layer_.depth(), band_.first_channel),
                      .epilogue = band_.epilogue,
                      .group = channels};
    for (Index row = band_.begin; row < band_.end; ++row, window.y.data += x.output * band_.output_stride) {
      band_.ListRowsUnder(y, row, 0, rows.data(), window);
      frame_.kernels.StemRow(window, geometry_.strides.channel);
    }
  }

  // Writes `count` pixels, which lie `step` apart, at a place in the padded copy.
  void CopyPixels(const Element* from, Index step, Index channel_step, Element* to, Index count) const {
    if (count == 0) return;
    const Index channels = geometry_.in_channels;
    if (layer_.is_planar)
      return frame_.kernels.Copy({from, channel_step, step}, {to, layout_.channel, channels, count});
    if (step == channels * channel_step)
      return frame_.kernels.Copy({from, 0, channel_step}, {to, 0, 1, count * channels});
    frame_.kernels.Copy({from, step, channel_step}, {to, channels, count, channels});
  }

  void CopyPadded(const Rows& input, Index first, Index end, Element* copy) const {
    static constexpr Element kZero = 0;
    const WindowAxis& x = geometry_.x;
    const Index top = std::clamp<Index>(0, first, end), bottom = std::clamp(geometry_.y.input, top, end);
    const auto place = [&](Index row) { return copy + (row - first) * layout_.row; };
    std::fill(copy, place(top), Element{});
    std::fill(place(bottom), place(end), Element{});
    const bool is_sequence = layout_.row == geometry_.in_channels;
    for (Index row = top, next = 0; row < bottom; row = next) {
      next = is_sequence ? input.EndOfRun(row, bottom) : row + 1;
      Element* inside = place(row) + x.pad_begin * layout_.pixel;
      CopyPixels(&kZero, 0, 0, place(row), x.pad_begin);
      CopyPixels(input[row], is_sequence ? input.strides.row : input.strides.pixel, input.strides.channel, inside,
                 (next - row) * x.input);
      CopyPixels(&kZero, 0, 0, inside + x.input * layout_.pixel, layer_.right_pad);
    }
  }

  void Multiply(const Element* input, Index begin, Index end) const {
    const Index stride = band_.output_stride, skipped = (begin - band_.begin) * geometry_.x.output;
    // A division takes as long as a small tile.
    const bool is_grouped = geometry_.groups > 1;
    const Index group_channels = is_grouped ? geometry_.group_channels() : geometry_.in_channels,
                filters = is_grouped ? geometry_.filters() : geometry_.out_channels,
                depth = geometry_.taps() * group_channels;
    for (Index channel = band_.first_channel, next = 0; channel < band_.end_channel; channel = next) {
      const Index group = is_grouped ? channel / filters : 0, column = channel - band_.first_channel;
      next = Min((group + 1) * filters, band_.end_channel);
      const GemmArgs gemm{
          .c = {band_.output + skipped * stride + column, stride, (end - begin) * geometry_.x.output, next - channel},
          .depth = depth,
          .a = input + group * group_channels * layout_.channel,
          .a_stride = geometry_.strides.pixel,
          .b = WeightsOf(frame_, depth, channel),
          .epilogue = band_.epilogue.From(skipped, column),
          .row_offsets = layer_.row_offsets.data(),
          .depth_offsets = layer_.depth_offsets.data(),
          .has_runs = layout_.channel == 1 && group_channels % kDepthRun == 0};
#ifndef NNACL_STANDALONE
      // Such a layer has one group.
      if (kHasPairedGemm && layer_.pairs) return GemmInPairs(frame_, gemm, band_.scratch + layer_.gemm_scratch);
      if (kHasSparseGemm && layer_.sparse_l1_bytes > 0) return MultiplySparse(gemm);
#endif
      Gemm(frame_, gemm);
    }
  }

#ifndef NNACL_STANDALONE
  void MultiplySparse(const GemmArgsOf<float>& gemm) const {
    frame_.all_kernels.SparseGemm(gemm, {geometry_.in_channels, layer_.sparse_l1_bytes,
                                         reinterpret_cast<float*>(band_.scratch + layer_.gemm_scratch)});
  }
  void MultiplySparse(const auto& /*float16*/) const {}
#endif

  const Layer& layer_;
  const Frame& frame_;
  const Band& band_;
  const Geometry& geometry_ = layer_.geometry;
  const ImageStrides& layout_ = layer_.layout;
};

}  // namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT

#endif  // NNACL_DRIVERS_GEMM_LAYER_H_
