// A convolution on bytes as a matrix product. The kernel reads each window as runs of neighbouring bytes, four at a
// time. A band is copied if it needs padding or is planar, and windows are gathered if their runs are no multiple of 4.
#include <cstring>

#include "nnacl/core/panels.h"
#include "nnacl/ops/quantized/integer_layers.h"
#include "runtime/providers/native/int8/layer.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

// Runs are gathered in pieces of this size, so both the source and the target have that much room to spare.
constexpr int64_t kPiece = 16;

template <typename Count>
void Interleave(const uint8_t* from, int64_t pixel_stride, int64_t channel_stride, Count count,
                std::span<uint8_t> row) {
  const int64_t channels = count;
  for (uint8_t *to = row.data(), *end = to + row.size(); to != end; to += channels, from += pixel_stride) {
    _Pragma("GCC unroll 3") for (int64_t c = 0; c < channels; ++c) to[c] = from[c * channel_stride];
  }
}

class Int8GemmLayer final : public Int8Layer {
 public:
  Int8GemmLayer(const Step& step, const Geometry& geometry, const Target& target)
      : Int8Layer(geometry.is_pointwise() ? "int8_gemm" : "int8_conv", step, geometry, true, target) {
    const auto& [batch, y, x, channels, out_channels, groups, batch_stride, strides] = geometry_;
    const int64_t width = std::max(InputsUnder(x, x.output), x.pad_begin + x.input);
    const bool joins_taps = groups == 1 && x.dilation == 1;
    run_length_ = geometry.group_channels() * (joins_taps ? x.kernel : 1);
    gathers_ = run_length_ % 4 != 0;
    copies_ = gathers_ || width > x.input || y.pad_begin > 0 || InputsUnder(y, y.output) > y.input ||
              strides.channel != 1 || (x.kernel > 1 && strides.pixel != channels);
    layout_ = copies_ ? ImageStrides{width * channels, channels, 1} : strides;
    for (int64_t tap = 0; tap < geometry.taps(); tap += joins_taps ? x.kernel : 1) {
      run_offsets_.push_back(static_cast<int32_t>(tap / x.kernel * y.dilation * layout_.row +
                                                  tap % x.kernel * x.dilation * layout_.pixel));
    }
    const int64_t pixels = rows_.largest() * x.output;
    for (int64_t i = 0; x.output > 1 && i < pixels; ++i) {
      row_offsets_.push_back(
          static_cast<int32_t>(i / x.output * y.stride * layout_.row + i % x.output * x.stride * layout_.pixel));
    }
    ReserveBytes(copies_ ? InputsUnder(y, rows_.largest()) * layout_.row + kPiece : 0);
    windows_ = ReserveBytes(gathers_ ? pixels * (padded_depth_ + kPiece) : 0);
    row_sums_ = ReserveBytes(call_.optional_input(nnacl::kWeightZeroOperand) ? pixels * kElementSize : 0);
    kernel_scratch_ = ReserveBytes(padded_depth_ * kernels_.int8_scratch_per_depth);
  }

 private:
  void Compute(const Band& band) const override {
    auto* scratch = reinterpret_cast<uint8_t*>(band.scratch);
    if (copies_) CopyPadded(band, scratch);
    const uint8_t* input = copies_ ? scratch : band.image + FirstInput(geometry_.y, band.begin) * layout_.row;
    const int64_t pixels = (band.end - band.begin) * geometry_.x.output, filters = geometry_.filters();
    for (int64_t channel = band.first_channel, next = 0; channel < band.end_channel; channel = next) {
      const int64_t group = channel / filters;
      next = std::min((group + 1) * filters, band.end_channel);
      nnacl::Int8GemmArgs gemm{.y = ResultsAt(band.pixel, channel, pixels, next - channel),
                               .a = input + group * geometry_.group_channels(),
                               .a_stride = geometry_.y.stride * layout_.row,
                               .row_offsets = row_offsets_.empty() ? nullptr : row_offsets_.data(),
                               .run_offsets = run_offsets_.data(),
                               .runs = std::ssize(run_offsets_),
                               .run_length = run_length_,
                               .depth = depth_,
                               .b = WeightsFrom(channel),
                               .column_sums = nnacl::RowSumsOf(call_.input(1)),
                               .heavy_flags = nnacl::HeavyFlagsOf(call_.input(1)),
                               .narrow_weights = narrow_weights_,
                               .rescale = RescaleAt(band.pixel, channel),
                               .row_sums = reinterpret_cast<int32_t*>(scratch + row_sums_),
                               .scratch = scratch + kernel_scratch_};
      if (gathers_) Gather(gemm, scratch + windows_);
      kernels_.Int8Gemm(gemm);
    }
  }

  // The padding is the zero point.
  void CopyPadded(const Band& band, uint8_t* copy) const {
    const auto [row_stride, pixel_stride, channel_stride] = geometry_.strides;
    const int64_t channels = geometry_.in_channels, width = geometry_.x.input, size = width * channels,
                  left = geometry_.x.pad_begin * channels;
    const int64_t first = FirstInput(geometry_.y, band.begin),
                  end = first + InputsUnder(geometry_.y, band.end - band.begin);
    for (int64_t row = first; row < end; ++row, copy += layout_.row) {
      if (row < 0 || row >= geometry_.y.input) {
        std::memset(copy, rescale_.input_zero_point, layout_.row);
        continue;
      }
      const uint8_t* from = band.image + row * row_stride;
      std::memset(copy, rescale_.input_zero_point, left);
      std::memset(copy + left + size, rescale_.input_zero_point, layout_.row - left - size);
      if (channel_stride == 1 && (width == 1 || pixel_stride == channels)) {
        std::memcpy(copy + left, from, size);
      } else if (channels == 3) {
        Interleave(from, pixel_stride, channel_stride, std::integral_constant<int, 3>(),
                   {copy + left, copy + left + size});
      } else {
        Interleave(from, pixel_stride, channel_stride, channels, {copy + left, copy + left + size});
      }
    }
  }

  // Makes each row of the product one run.
  void Gather(nnacl::Int8GemmArgs& gemm, uint8_t* windows) const {
    const nnacl::Int8GemmArgs scattered = gemm;
    const int64_t pitch = padded_depth_ + kPiece;
    const int64_t rows = scattered.y.rows;
    // What a piece writes too much is overwritten by the next one, or lies in the room to spare after each row.
    for (int64_t run = 0; run < scattered.runs; ++run) {
      for (int64_t i = 0; i < scattered.run_length; i += kPiece) {
        const uint8_t* from = scattered.a + scattered.run_offsets[run] + i;
        uint8_t* to = windows + run * scattered.run_length + i;
        for (int64_t row = 0; row < rows; ++row, to += pitch)
          std::memcpy(to, from + (scattered.row_offsets ? scattered.row_offsets[row] : row * scattered.a_stride),
                      kPiece);
      }
    }
    // The weights there are zero, but the sums of the rows count all.
    for (int64_t row = 0; scattered.rescale.weight_zero_points && row < rows; ++row)
      std::memset(windows + row * pitch + depth_, 0, 4);
    // The first run's offset is 0.
    gemm.a = windows;
    gemm.a_stride = pitch;
    gemm.run_length = padded_depth_;
    gemm.row_offsets = nullptr;
    gemm.runs = 1;
  }

  const int64_t depth_ = nnacl::DepthOf(call_.input(1)), padded_depth_ = RoundUp(depth_, 4);
  const bool narrow_weights_ = call_.Get(nnacl::kNarrowWeights);
  bool copies_, gathers_;
  // Of what the offsets point into: the input, or the copy of a band.
  ImageStrides layout_;
  int64_t run_length_;
  std::vector<int32_t> row_offsets_, run_offsets_;
  // Places in scratch memory, after that copy.
  int64_t windows_, row_sums_, kernel_scratch_;
};

}  // namespace

std::unique_ptr<Kernel> MakeInt8Gemm(const Step& step, const Geometry& geometry, const Target& target) {
  return std::make_unique<Int8GemmLayer>(step, geometry, target);
}

}  // namespace linnet::native::inline LINNET_ELEMENT
