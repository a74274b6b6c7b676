// Depthwise convolutions and pools.
#include "nnacl/kernels/tier.h"

namespace nnacl::NNACL_TIER {
namespace {

using Kind = Slide::Kind;

constexpr int kMostRowsInRegisters = 7;

// For the common windows. The weights of one vector of channels stay in registers while it slides along the whole row,
// and each input is loaded once, for all the outputs that it reaches.
template <int kWidth, int kStride, int kRows>
[[gnu::noinline]] void SlideInRegisters(const Slide& slide) {
  // A step takes the last kStride columns of one output, and this many outputs are under way.
  constexpr int kOpen = (kWidth + kStride - 1) / kStride;
  constexpr int kFirstNewTap = kWidth - kStride;
  const Bounds bounds(slide.finish.activation);
  const int64_t pixel_stride = slide.pixel_stride, y_stride = slide.y.row_stride, count = slide.y.rows;
  const auto width = static_cast<uint64_t>(slide.input_width);
  const float* rows[kRows];
  NNACL_UNROLL for (int r = 0; r < kRows; ++r) rows[r] = slide.rows[r];

  for (int64_t c = 0; c < slide.y.columns; c += kLanes) {
    const Part part(slide.y.columns - c);
    const float* taps = ColumnOf(slide.weights, c);
    Vec weights[kRows][kWidth], sums[kOpen];
    NNACL_UNROLL for (int tap = 0; tap < kRows * kWidth; ++tap) weights[tap / kWidth][tap % kWidth] =
        Load(taps + tap * kPanel);
    const Vec bias = slide.finish.bias ? Load(slide.finish.bias + c, part) : Vec{};
    NNACL_UNROLL for (Vec& sum : sums) sum = bias;

    int64_t column = slide.first_pixel - (kOpen - 1) * kStride + kFirstNewTap, at = column * pixel_stride + c;
    float* y = slide.y.data + c;
    for (int64_t x = 1 - kOpen;;) {
      // The sums take turns at being the oldest, so that they never move between registers.
      NNACL_UNROLL for (int oldest = 0; oldest < kOpen; ++oldest) {
        NNACL_UNROLL for (int s = 0; s < kStride; ++s, ++column, at += pixel_stride) {
          if (static_cast<uint64_t>(column) >= width) [[unlikely]]
            continue;
          NNACL_UNROLL for (int r = 0; r < kRows; ++r) {
            const Vec value = Load(rows[r] + at, part);
            NNACL_UNROLL for (int j = 0; j < kOpen; ++j) {
              Vec& sum = sums[(oldest + j) % kOpen];
              if (const int k = kFirstNewTap + s - j * kStride; k >= 0) sum = Fma(value, weights[r][k], sum);
            }
          }
        }
        if (x >= 0) [[likely]] {
          Store(y, bounds.Apply(sums[oldest]), part);
          y += y_stride;
        }
        sums[oldest] = bias;
        if (++x == count) break;
      }
      if (x == count) break;
    }
  }
}

template <int kWidth, int kStride, int kRows = kWidth>
bool TrySlideInRegisters(const Slide& slide) {
  if (slide.kernel_width != kWidth || slide.stride != kStride) return false;
  if (slide.row_count == kRows) {
    SlideInRegisters<kWidth, kStride, kRows>(slide);
    return true;
  }
  // Few rows of a large window lie within the input only on tiny maps.
  if constexpr (kRows > (kWidth > 5 ? 4 : 1)) return TrySlideInRegisters<kWidth, kStride, kRows - 1>(slide);
  return false;
}

// Adds one tap: each channel of a group in turn, times its weights for all of that group's outputs.
template <int kGroup, int kMember = 0, int kPixels>
NNACL_INLINE void Weigh(Vec (&sums)[kPixels], const Vec (&values)[kPixels], const float* weights) {
  const Vec weight = Load(weights + kMember * kPanel);
  NNACL_UNROLL for (int i = 0; i < kPixels; ++i) sums[i] =
      Fma(RepeatWithinGroups<kGroup, kMember>(values[i], kEachLane), weight, sums[i]);
  if constexpr (kMember + 1 < kGroup) Weigh<kGroup, kMember + 1>(sums, values, weights);
}

// The pixels from `x` on, under whose windows the taps from `first_tap` up to `end_tap` lie within the input.
template <Kind kKind, int kGroup, int kPixels>
NNACL_INLINE void ComputePixels(const Slide& slide, int64_t x, int64_t first_tap, int64_t end_tap) {
  const Finish& finish = slide.finish;
  const int64_t y_stride = slide.y.row_stride, channels = slide.y.columns, row_count = slide.row_count;
  const int64_t pixel_step = slide.stride * slide.pixel_stride, tap_step = slide.dilation * slide.pixel_stride;
  const int64_t first = slide.first_pixel * slide.pixel_stride + x * pixel_step + first_tap * tap_step;
  for (int64_t c = 0; c < channels; c += kLanes) {
    const Part part(channels - c);
    Vec sums[kPixels];
    NNACL_UNROLL for (Vec& sum : sums) sum = Splat(kKind == Kind::kMax ? -kInfinity : 0);
    for (int64_t row = 0; row < row_count; ++row) {
      const float* input = slide.rows[row] + first + c;
      for (int64_t k = first_tap; k < end_tap; ++k, input += tap_step) {
        Vec values[kPixels];
        NNACL_UNROLL for (int i = 0; i < kPixels; ++i) {
          values[i] = Load(input + i * pixel_step, part);
          if constexpr (kKind == Kind::kSum) sums[i] += values[i];
          if constexpr (kKind == Kind::kMax) sums[i] = Larger(values[i], sums[i]);
        }
        if constexpr (kKind == Kind::kWeigh) {
          Weigh<kGroup>(sums, values, ColumnOf(slide.weights, c) + (row * slide.kernel_width + k) * kGroup * kPanel);
        }
      }
    }
    float* y = slide.y.data + x * y_stride + c;
    NNACL_UNROLL for (int i = 0; i < kPixels; ++i, y += y_stride) {
      if constexpr (kKind == Kind::kWeigh) {
        if (finish.bias) sums[i] += Load(finish.bias + c, part);
        if (finish.residual.data)
          sums[i] += Load(finish.residual.data + (x + i) * finish.residual.row_stride + c, part);
        if (IsClamp(finish.activation)) sums[i] = Clamp(sums[i], finish.activation.alpha, finish.activation.beta);
      }
      Store(y, sums[i], part);
    }
  }
}

// Any window: several pixels at once inside the input, and one at a time at its edges.
template <Kind kKind, int kGroup = 1>
[[gnu::noinline]] void SlideAny(const Slide& slide) {
  constexpr int kPixels = 6;
  const auto first_pixel_of = [&](int64_t x) { return slide.first_pixel + x * slide.stride; };
  const int64_t reach = (slide.kernel_width - 1) * slide.dilation;
  const auto is_inside = [&](int64_t x) {
    return x < slide.y.rows && first_pixel_of(x) >= 0 && first_pixel_of(x) + reach < slide.input_width;
  };
  for (int64_t x = 0; x < slide.y.rows;) {
    if (is_inside(x) && is_inside(x + kPixels - 1)) {
      ComputePixels<kKind, kGroup, kPixels>(slide, x, 0, slide.kernel_width);
      x += kPixels;
    } else if (is_inside(x) && is_inside(x + kPixels / 2 - 1)) {
      ComputePixels<kKind, kGroup, kPixels / 2>(slide, x, 0, slide.kernel_width);
      x += kPixels / 2;
    } else {
      const auto first_tap_from = [&](int64_t pixel) {
        return (Max(pixel - first_pixel_of(x), 0) + slide.dilation - 1) / slide.dilation;
      };
      ComputePixels<kKind, kGroup, 1>(slide, x, first_tap_from(0),
                                      Min(first_tap_from(slide.input_width), slide.kernel_width));
      ++x;
    }
  }
}

template <int kGroup = kLanes / 2>
void SlideGroups(const Slide& slide) {
  if (slide.group == kGroup) return SlideAny<Kind::kWeigh, kGroup>(slide);
  if constexpr (kGroup > 1) SlideGroups<kGroup / 2>(slide);
}

void Convolve(const Slide& slide) {
  const bool is_done =
      slide.group == 1 && slide.dilation == 1 && !slide.finish.residual.data &&
      (TrySlideInRegisters<3, 1>(slide) || TrySlideInRegisters<3, 2>(slide) || TrySlideInRegisters<5, 1>(slide) ||
       TrySlideInRegisters<5, 2>(slide) || TrySlideInRegisters<7, 1>(slide));
  if (!is_done) SlideGroups(slide);
}

// With a stride of 1, every dilation-th output reads only every dilation-th input, through a window without gaps.
void ConvolveByPhases(const Slide& slide) {
  const int64_t phases = slide.dilation;
  const float* rows[kMostRowsInRegisters];
  Slide phase = slide;
  phase.rows = rows;
  phase.dilation = 1;
  phase.pixel_stride *= phases;
  for (int64_t x = 0; x < Min(phases, slide.y.rows); ++x) {
    const int64_t first = slide.first_pixel + x, offset = (first % phases + phases) % phases;
    for (int64_t r = 0; r < slide.row_count; ++r) rows[r] = slide.rows[r] + offset * slide.pixel_stride;
    phase.first_pixel = (first - offset) / phases;
    phase.input_width = (slide.input_width - offset + phases - 1) / phases;
    phase.y = {slide.y.data + x * slide.y.row_stride, slide.y.row_stride * phases,
               (slide.y.rows - x + phases - 1) / phases, slide.y.columns};
    Convolve(phase);
  }
}

}  // namespace

void SlideWindow(const Slide& slide) {
  if (slide.kind == Kind::kMax) return SlideAny<Kind::kMax>(slide);
  if (slide.kind == Kind::kSum) return SlideAny<Kind::kSum>(slide);
  const bool has_phases =
      slide.dilation > 1 && slide.stride == 1 && slide.row_count <= kMostRowsInRegisters && !slide.finish.residual.data;
  has_phases ? ConvolveByPhases(slide) : Convolve(slide);
  ActivateAfterwards(slide.finish.activation, slide.y);
}

}  // namespace nnacl::NNACL_TIER
