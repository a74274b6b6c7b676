// Depthwise convolutions and pools, a few neighbouring pixels at a time.
#include "nnacl/kernels/tier.h"

namespace nnacl::NNACL_TIER {
namespace {

using Kind = Slide::Kind;

// Bit i says whether the pixel first + i * step lies within the input.
uint32_t InsideMask(const Slide& slide, int64_t first, int64_t step, int count) {
  if (first >= 0 && first + (count - 1) * step < slide.input_width) return ~0U;
  uint32_t mask = 0;
  for (int i = 0; i < count; ++i, first += step) mask |= uint32_t{first >= 0 && first < slide.input_width} << i;
  return mask;
}

// The pixels from `x` on, of which there are at least `count`. `add_row(sums, row, first input, weights, part)` adds
// one row of the window to their sums.
template <int kPixels, typename AddRow>
NNACL_INLINE void ComputePixels(const Slide& slide, int64_t x, int64_t count, const AddRow& add_row) {
  const Finish& finish = slide.finish;
  const int64_t y_stride = slide.y.row_stride, channels = slide.y.columns, row_count = slide.row_count;
  const int64_t first = (slide.first_pixel + x * slide.stride) * slide.pixel_stride;
  const Vec empty = Splat(slide.kind == Kind::kMax ? -kInfinity : 0);
  for (int64_t c = 0; c < channels; c += kLanes) {
    const Part part(channels - c);
    const Vec start = finish.bias ? Load(finish.bias + c, part) : empty;
    Vec sums[kPixels];
    NNACL_UNROLL for (Vec& sum : sums) sum = start;
    for (int64_t row = 0; row < row_count; ++row) add_row(sums, row, slide.rows[row] + first + c, c, part);

    if (const Matrix& residual = finish.residual; residual.data) {
      const float* from = residual.data + x * residual.row_stride + c;
      NNACL_UNROLL for (int i = 0; i < kPixels; ++i, from += residual.row_stride) {
        if (i < count) sums[i] += Load(from, part);
      }
    }
    if (IsClamp(finish.activation)) {
      NNACL_UNROLL for (Vec& sum : sums) sum = Clamp(sum, finish.activation.alpha, finish.activation.beta);
    }
    float* y = slide.y.data + x * y_stride + c;
    NNACL_UNROLL for (int i = 0; i < kPixels; ++i, y += y_stride) {
      if (i < count) Store(y, sums[i], part);
    }
  }
  ActivateAfterwards(finish.activation, {slide.y.data + x * y_stride, y_stride, count, channels});
}

// A row of weights stays in registers, and each input is loaded once for all the outputs that it reaches.
template <int kWidth, int kStride, int kPixels>
[[gnu::noinline]] void SlideOverlapping(const Slide& slide) {
  constexpr int kInputs = (kPixels - 1) * kStride + kWidth;
  const int64_t pixel_stride = slide.pixel_stride;
  const Panels panels = slide.weights;
  for (int64_t x = 0; x < slide.y.rows; x += kPixels) {
    const uint32_t inside = InsideMask(slide, slide.first_pixel + x * kStride, 1, kInputs);
    const auto add_row = [&](Vec(&sums)[kPixels], int64_t row, const float* input, int64_t channel, Part part) {
      const float* taps = ColumnOf(panels, channel) + row * kWidth * kPanel;
      Vec weights[kWidth];
      NNACL_UNROLL for (int k = 0; k < kWidth; ++k) weights[k] = Load(taps + k * kPanel);
      NNACL_UNROLL for (int j = 0; j < kInputs; ++j, input += pixel_stride) {
        // One running pointer, where the compiler would keep an offset for each input and spill them.
        asm("" : "+r"(input));
        if (__builtin_expect((inside >> j & 1) == 0, 0)) continue;
        const Vec value = Load(input, part);
        NNACL_UNROLL for (int i = 0; i < kPixels; ++i) {
          if (const int k = j - i * kStride; k >= 0 && k < kWidth) sums[i] = Fma(value, weights[k], sums[i]);
        }
      }
    };
    ComputePixels<kPixels>(slide, x, Min(kPixels, slide.y.rows - x), add_row);
  }
}

// Maps are mostly a multiple of 7 or 8 wide, or else of 5.
template <int kWidth, int kStride>
void SlideOverlapping(const Slide& slide) {
  const auto cost = [&](int64_t pixels) { return (slide.y.rows + pixels - 1) / pixels * (pixels + 2); };
  if (cost(8) <= Min(cost(7), cost(5))) return SlideOverlapping<kWidth, kStride, 8>(slide);
  cost(7) <= cost(5) ? SlideOverlapping<kWidth, kStride, 7>(slide) : SlideOverlapping<kWidth, kStride, 5>(slide);
}

template <Kind kKind>
[[gnu::noinline]] void SlideAny(const Slide& slide) {
  constexpr int kPixels = 8;
  const int64_t pixel_step = slide.stride * slide.pixel_stride, tap_step = slide.dilation * slide.pixel_stride;
  for (int64_t x = 0; x < slide.y.rows; x += kPixels) {
    const int64_t first = slide.first_pixel + x * slide.stride, taps = slide.kernel_width;
    const bool all_inside =
        first >= 0 && first + (kPixels - 1) * slide.stride + (taps - 1) * slide.dilation < slide.input_width;
    const auto add_row = [&](Vec(&sums)[kPixels], int64_t row, const float* input, int64_t channel, Part part) {
      for (int64_t k = 0; k < taps; ++k, input += tap_step) {
        const uint32_t inside = all_inside ? ~0U : InsideMask(slide, first + k * slide.dilation, slide.stride, kPixels);
        Vec weight{};
        if constexpr (kKind == Kind::kWeigh)
          weight = Load(ColumnOf(slide.weights, channel) + (row * taps + k) * kPanel);
        NNACL_UNROLL for (int i = 0; i < kPixels; ++i) {
          if ((inside >> i & 1) == 0) continue;
          const Vec value = Load(input + i * pixel_step, part);
          sums[i] = kKind == Kind::kWeigh ? Fma(value, weight, sums[i])
                    : kKind == Kind::kSum ? sums[i] + value
                                          : Larger(value, sums[i]);
        }
      }
    };
    ComputePixels<kPixels>(slide, x, Min(kPixels, slide.y.rows - x), add_row);
  }
}

}  // namespace

void SlideWindow(const Slide& slide) {
  if (slide.kind == Kind::kMax) return SlideAny<Kind::kMax>(slide);
  if (slide.kind == Kind::kSum) return SlideAny<Kind::kSum>(slide);
  const auto is = [&](int64_t width, int64_t stride) {
    return slide.kernel_width == width && slide.stride == stride && slide.dilation == 1;
  };
  if (is(3, 1)) return SlideOverlapping<3, 1>(slide);
  if (is(3, 2)) return SlideOverlapping<3, 2>(slide);
  if (is(5, 1)) return SlideOverlapping<5, 1>(slide);
  if (is(5, 2)) return SlideOverlapping<5, 2>(slide);
  if (is(7, 1)) return SlideOverlapping<7, 1>(slide);
  SlideAny<Kind::kWeigh>(slide);
}

}  // namespace nnacl::NNACL_TIER
