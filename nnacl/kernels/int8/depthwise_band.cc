// 3 x 3 int8 depthwise convolutions on VNNI's dot products, which take one row of the window at a time:
//
//   for each block of 64 channels, or of several pixels if there are 8, 16 or 32    its weights stay in registers
//     for each pixel, or run of pixels                                              its masks for the edges too
//       for each row of the input           its three taps are interleaved once, and serve up to three outputs
//         sum = three dot products, requantised in registers
#include "nnacl/kernels/tier.h"
#include "nnacl/simd/int8.h"

#if defined(NNACL_SIMD_HAS_INT8_DOT) && defined(NNACL_SIMD_HAS_MASKED_OCTETS)

namespace nnacl::NNACL_TIER {
namespace {

constexpr int kSide = 3;
constexpr int64_t kBlockBytes = sizeof(Bits);
constexpr Bits kLaneNumbers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

// A lane for each byte of a block, in the order of InterleaveOctets.
struct Interleaved {
  Bits lanes[kTileVectors];
};

// From the channels' own order: the quarters of the four vectors are transposed.
NNACL_INLINE void Interleave(Interleaved& block) {
  auto& [a, b, c, d] = block.lanes;
  constexpr Bits kEven = kLaneNumbers / 4 * 8 + kLaneNumbers % 4, kOdd = kEven + 4;
  const Bits even_ab = PickLanes(a, b, kEven), odd_ab = PickLanes(a, b, kOdd);
  const Bits even_cd = PickLanes(c, d, kEven), odd_cd = PickLanes(c, d, kOdd);
  block = {{PickLanes(even_ab, even_cd, kEven), PickLanes(odd_ab, odd_cd, kEven), PickLanes(even_ab, even_cd, kOdd),
            PickLanes(odd_ab, odd_cd, kOdd)}};
}

// The bytes from `begin` up to `end`, as far as they lie in a block.
inline uint64_t MaskOf(int64_t begin, int64_t end) {
  const auto below = [](int64_t count) {
    return count >= kBlockBytes ? ~uint64_t{0} : (uint64_t{1} << Max(count, 0)) - 1;
  };
  return below(end) & ~below(begin);
}

struct BlockWeights {
  // With `repeats`, the channels come again for each further pixel of the block.
  BlockWeights(const Int8DepthwiseArgs& band, int64_t first, bool repeats) {
    const Rescale& rescale = band.rescale;
    const int64_t channels = band.y.columns;
    const Bits own = kLaneNumbers & static_cast<uint32_t>(repeats ? channels - 1 : kLanes - 1);
    for (int v = 0; v < kTileVectors; ++v) {
      const int64_t wanted = repeats ? v * kLanes & (channels - 1) : first + v * kLanes;
      const int64_t c = wanted < channels ? wanted : first;
      const int8_t* panel = band.weights.data + (band.weights.first_column + c) / kPanel * band.weights.panel_stride;
      const auto spread = [&](Bits x) { return PickLanes(x, x, own); };
      const Bits head = spread(LoadBits(panel)), middle = spread(LoadBits(panel + kPanelRowBytes)),
                 tail = spread(LoadBits(panel + 2 * kPanelRowBytes));
      const Bits taps[kSide]{head, head >> 24 | middle << 8, middle >> 16 | tail << 16};
      Bits total{};
      for (int r = 0; r < kSide; ++r) AddInt8Dot(total, SplatBits(0x0101'0101), rows[r].lanes[v] = taps[r] & 0xFF'FFFF);
      starts.lanes[v] = total * SplatBits(-rescale.input_zero_point);
      const Part part(channels - c);
      scales.lanes[v] = spread(BitsOf(Load(rescale.scales + c, part) * rescale.input_scale));
      biases.lanes[v] = rescale.bias ? spread(BitsOf(Load(rescale.bias + c, part))) : Bits{};
    }
    NNACL_UNROLL for (Interleaved* block : {&rows[0], &rows[1], &rows[2], &starts, &scales, &biases})
        Interleave(*block);
  }

  Interleaved rows[kSide], starts, scales, biases;
};

// Walks down the band, for one block of outputs in each row. With kSkips, a block has several pixels at a stride of 2,
// so each tap picks every other pixel of two loads.
template <int kStride, bool kSkips>
NNACL_INLINE void ConvolveColumn(const Int8DepthwiseArgs& band, const BlockWeights& weights, int64_t first_channel,
                                 int64_t pixel, bool repeats) {
  const int64_t channels = band.y.columns, step = band.pixel_stride, left = band.first_pixel + pixel * kStride;
  const uint64_t own = repeats ? MaskOf(0, (band.y.rows - pixel) * channels) : MaskOf(0, channels - first_channel);
  uint64_t masks[kSide][2];
  NNACL_UNROLL for (int k = 0; k < kSide; ++k) {
    const int64_t begin = -(left + k) * step, end = begin + band.width * step;
    masks[k][0] = repeats ? MaskOf(begin, end) : begin <= 0 && end > 0 ? own : 0;
    masks[k][1] = MaskOf(begin - kBlockBytes, end - kBlockBytes);
  }
  const Bits padding = SplatBits(band.rescale.input_zero_point * 0x0101'0101U);
  const Bits picks = kLaneNumbers + (kLaneNumbers & static_cast<uint32_t>(-channels / 4));
  const uint64_t height = band.height;
  const int64_t row_stride = band.row_stride, y_stride = band.y.rows * band.y.row_stride;
  int64_t row = band.first_row;
  // As a number, since it may point outside the image.
  uintptr_t at = reinterpret_cast<uintptr_t>(band.x) + row * row_stride + left * step + first_channel;
  const auto next_row = [&](Interleaved & to) __attribute__((always_inline)) {
    Bits taps[kSide]{padding, padding, padding};
    if (static_cast<uint64_t>(row++) < height) [[likely]] {
      NNACL_UNROLL for (int k = 0; k < kSide; ++k) {
        const auto* from = reinterpret_cast<const uint8_t*>(at + k * step);
        taps[k] = LoadOctets(from, masks[k][0], padding);
        if (kSkips) taps[k] = PickLanes(taps[k], LoadOctets(from + kBlockBytes, masks[k][1], padding), picks);
      }
    }
    at += row_stride;
    InterleaveOctets(taps[0], taps[1], taps[2], to.lanes);
  };

  const Bounds bounds(band.rescale.activation);
  const int32_t zero_point = band.rescale.zero_point;
  const auto lowest = Octets(PackRounded({bounds.low, bounds.low, bounds.low, bounds.low}, zero_point));
  uint8_t* y = static_cast<uint8_t*>(band.y.data) + pixel * band.y.row_stride + first_channel;
  int64_t rows_left = band.rows;
  const auto write = [&](const Interleaved& top, const Interleaved& middle, const Interleaved& bottom)
      __attribute__((always_inline)) {
    Vec values[kTileVectors];
    NNACL_UNROLL for (int v = 0; v < kTileVectors; ++v) {
      Bits sum = weights.starts.lanes[v];
      AddInt8Dot(sum, top.lanes[v], weights.rows[0].lanes[v]);
      AddInt8Dot(sum, middle.lanes[v], weights.rows[1].lanes[v]);
      AddInt8Dot(sum, bottom.lanes[v], weights.rows[2].lanes[v]);
      values[v] =
          Min(bounds.high, ToFloats(sum) * FromBits(weights.scales.lanes[v]) + FromBits(weights.biases.lanes[v]));
    }
    // The lower bound takes one instruction on the bytes, and would take four on the floats.
    const auto bytes = Octets(PackRounded(values, zero_point));
    StoreOctets(y, Bits(bytes > lowest ? bytes : lowest), own);
    y += y_stride;
    return --rows_left > 0;
  };

  // The rows take turns at each place in the window, so that they never move between registers.
  Interleaved a, b, c;
  next_row(a);
  next_row(b);
  while (true) {
    next_row(c);
    if (!write(a, b, c)) return;
    if constexpr (kStride == 2) next_row(b);
    next_row(a);
    if (!(kStride == 1 ? write(b, c, a) : write(c, b, a))) return;
    next_row(b);
    if (kStride == 1 && !write(c, a, b)) return;
  }
}

template <int kStride, bool kSkips>
[[gnu::noinline]] void ConvolveBand(const Int8DepthwiseArgs& given, bool repeats) {
  // A copy, since a store of bytes could alias the original.
  const Int8DepthwiseArgs band = given;
  const int64_t pixels_per_block = repeats ? kBlockBytes / band.y.columns : 1;
  for (int64_t first = 0; first < band.y.columns; first += kBlockBytes) {
    const BlockWeights weights(band, first, repeats);
    for (int64_t pixel = 0; pixel < band.y.rows; pixel += pixels_per_block)
      ConvolveColumn<kStride, kSkips>(band, weights, first, pixel, repeats);
  }
}

}  // namespace

void Int8DepthwiseBand(const Int8DepthwiseArgs& band) {
  const int64_t channels = band.y.columns;
  const bool repeats = (channels == 8 || channels == 16 || channels == 32) && band.pixel_stride == channels &&
                       band.y.row_stride == channels;
  if (band.stride == 1) return ConvolveBand<1, false>(band, repeats);
  repeats ? ConvolveBand<2, true>(band, true) : ConvolveBand<2, false>(band, false);
}

}  // namespace nnacl::NNACL_TIER

#endif
