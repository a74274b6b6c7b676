// Depthwise convolutions and maximum pools on the bytes of a microcontroller.
//
//   for each few channels                      widen their weights
//     for each batch of pixels                 their sums, over the taps that lie within the input
//       requantise the batch
#include "nnacl/kernels/micro/requantizer.h"

namespace nnacl::NNACL_TIER {
namespace {

// That of a 5 x 5 window. Larger ones are mostly averages of a whole image, whose weights are each used once.
constexpr int kMaxTaps = 25;
constexpr int kPixelsPerBatch = 8;

// The window's numbers in one word each.
class Window {
 public:
  explicit Window(const Int8WindowArgs& window)
      : given_(window),
        rows_(static_cast<int>(window.row_count)),
        width_(static_cast<int>(window.input_width)),
        pixel_stride_(static_cast<int>(window.pixel_stride)),
        taps_per_row_(static_cast<int>(window.kernel_width)),
        stride_(static_cast<int>(window.stride)),
        dilation_(static_cast<int>(window.dilation)),
        group_(static_cast<int>(window.group)),
        first_pixel_(static_cast<int>(window.first_pixel)),
        first_weight_(static_cast<int>(window.first_weight)),
        zero_point_(window.epilogue.input_zero_point) {}

  bool has_vectors() const { return group_ == 1 && dilation_ == 1; }
  bool keeps_taps() const { return rows_ * taps_per_row_ <= kMaxTaps; }

  [[gnu::noinline]] void LoadTaps(int channel, Tap* taps) const {
    const int8_t *weights = WeightsOf(channel), *zero_points = ZeroPointsOf(channel);
    const auto load = [&](const int8_t* zeros) __attribute__((always_inline)) {
      for (unsigned k = first_weight_, end = k + rows_ * taps_per_row_; k != end; ++k)
        *taps++ = LoadTap(weights + OffsetOf(k), zeros);
    };
    zero_points ? load(zero_points) : load(nullptr);
  }

  // The sums of kChannels, for some pixels.
  [[gnu::noinline]] void Convolve(int channel, const Tap* taps, int pixel, int pixels, int32_t* sums) const {
    const uint8_t *const *first_row = given_.rows, *const *end_row = first_row + rows_;
    const int stride = pixel_stride_, taps_per_row = taps_per_row_, zero_point = zero_point_;
    for (int left = first_pixel_ + pixel * stride_; pixels > 0; --pixels, left += stride_, sums += kPanel) {
      const int skipped = left < 0 ? -left : 0,
                count = (width_ - left < taps_per_row ? width_ - left : taps_per_row) - skipped;
      const int at = (left + skipped) * stride + channel;
      ChannelSums totals{};
      const Tap* tap = taps + skipped;
      const auto add_rows = [&](auto columns) __attribute__((always_inline)) {
        for (const uint8_t* const* row = first_row; row != end_row; ++row, tap += taps_per_row) {
          const uint8_t* x = *row + at;
          NNACL_UNROLL for (int i = 0; i < decltype(columns)::value; ++i, x += stride)
              AddTap(totals, x, zero_point, tap[i]);
        }
      };
      if (count == 3) {
        add_rows(std::integral_constant<int, 3>());
      } else if (count == 2) {
        add_rows(std::integral_constant<int, 2>());
      } else {
        for (const uint8_t* const* row = first_row; row != end_row; ++row, tap += taps_per_row) {
          for (int i = 0; i < count; ++i) AddTap(totals, *row + at + i * stride, zero_point, tap[i]);
        }
      }
      StoreSums(sums, totals);
    }
  }

  // The same for one pixel, with the weights as they lie.
  [[gnu::noinline]] void ConvolveOnce(int channel, int pixel, int32_t* sums) const {
    const int8_t *weights = WeightsOf(channel), *zero_points = ZeroPointsOf(channel);
    ChannelSums totals{};
    ForEachTap(pixel, [&](const uint8_t* x, int tap) {
      AddTap(totals, x + channel, zero_point_, LoadTap(weights + OffsetOf(first_weight_ + tap), zero_points));
    });
    StoreSums(sums, totals);
  }

  // Of any window, for one result.
  [[gnu::noinline]] int32_t SumOf(int channel, int pixel) const {
    const int8_t *weights = WeightsOf(channel), *zero_point = ZeroPointsOf(channel);
    int32_t sum = 0;
    ForEachTap(pixel, [&](const uint8_t* x, int tap) {
      for (int i = 0; i < group_; ++i)
        sum += (x[channel / group_ * group_ + i] - zero_point_) *
               (weights[OffsetOf(first_weight_ + tap * group_ + i)] - (zero_point ? *zero_point : 0));
    });
    return sum;
  }

  void Pool(int pixel, int channels, uint8_t* y) const {
    __builtin_memset(y, 0, channels);
    ForEachTap(pixel, [&](const uint8_t* x, int /*tap*/) {
      for (int c = 0; c < channels; ++c) y[c] = x[c] > y[c] ? x[c] : y[c];
    });
  }

 private:
  static unsigned OffsetOf(unsigned k) { return k / 4 * kPanelStep + k % 4; }

  const int8_t* WeightsOf(int channel) const {
    const unsigned column = static_cast<unsigned>(given_.weights.first_column) + channel;
    return given_.weights.data + column / kPanel * static_cast<int>(given_.weights.panel_stride) + column % kPanel * 4;
  }
  const int8_t* ZeroPointsOf(int channel) const {
    return given_.epilogue.weight_zero_points ? given_.epilogue.weight_zero_points + channel : nullptr;
  }

  template <typename Visit>
  NNACL_INLINE void ForEachTap(int pixel, const Visit& visit) const {
    for (int r = 0, tap = 0; r < rows_; ++r) {
      for (int i = 0, x = first_pixel_ + pixel * stride_; i < taps_per_row_; ++i, ++tap, x += dilation_) {
        if (x >= 0 && x < width_) visit(given_.rows[r] + x * pixel_stride_, tap);
      }
    }
  }

  const Int8WindowArgs& given_;
  const int rows_, width_, pixel_stride_, taps_per_row_, stride_, dilation_, group_, first_pixel_, first_weight_;
  const int32_t zero_point_;
};

}  // namespace

void Int8DepthwiseOrPool(const Int8WindowArgs& given) {
  const Window window(given);
  const auto pixels = static_cast<int>(given.y.rows), channels = static_cast<int>(given.y.columns);
  if (Enabled(PrimType_MaxPoolFusion) && given.kind == WindowKind::kMax) {
    for (int pixel = 0; pixel < pixels; ++pixel)
      window.Pool(pixel, channels, static_cast<uint8_t*>(given.y.data) + pixel * given.y.row_stride);
    return;
  }
  const Requantizer requantizer(given.epilogue, given.y);
  alignas(16) int32_t sums[kPixelsPerBatch * kPanel];
  Tap taps[kMaxTaps];
  for (int channel = 0, count = 0; channel < channels; channel += count) {
    count = window.has_vectors() && channels - channel >= kChannels ? kChannels : 1;
    const bool keeps_taps = count > 1 && window.keeps_taps();
    if (keeps_taps) window.LoadTaps(channel, taps);
    for (int pixel = 0, batch = 0; pixel < pixels; pixel += batch) {
      batch = pixels - pixel < kPixelsPerBatch ? pixels - pixel : kPixelsPerBatch;
      if (keeps_taps) window.Convolve(channel, taps, pixel, batch, sums);
      for (int i = 0; !keeps_taps && i < batch; ++i) {
        if (count > 1) {
          window.ConvolveOnce(channel, pixel + i, sums + i * kPanel);
        } else {
          sums[i * kPanel] = window.SumOf(channel, pixel + i);
        }
      }
      requantizer.Write({sums, pixel, batch, channel, count});
    }
  }
}

}  // namespace nnacl::NNACL_TIER
