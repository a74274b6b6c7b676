// Widens weight-only quantised weights, and rounds the rows that are to be multiplied with them.
#include "nnacl/kernels/blocked/dequantize.h"

namespace nnacl::NNACL_TIER {
namespace {

// A row of a panel holds kGroup elements of each lane.
template <int kGroup>
void DequantizeCodes(const QuantizedPanels& weights, int64_t panel, uint64_t begin, uint64_t end, float* y) {
  const BlockParameters parameters(weights, panel);
  const uint8_t* codes = weights.codes + panel * weights.code_stride;
  for (uint64_t block = begin / weights.block_size, start = begin, stop = 0; start < end; start = stop, ++block) {
    stop = Min((block + 1) * weights.block_size, end);
    for (int v = 0; v < kVectorsPerPanel; ++v) {
      const Vec scale = parameters.Scale(block, v), zero = ToFloats(parameters.ZeroPoint(block, v));
      uint64_t k = start;
      while (k < stop) {
        const uint8_t* row = codes + k / kGroup * kPanelRowBytes + v * sizeof(Bits);
        FetchAhead(row);
        const Bits group = LoadBits(row);
        const auto dequantize_next = [&](uint64_t member) __attribute__((always_inline)) {
          const Bits code = group >> (member % 4 * 8 + member / 4 * 4) & (kGroup == 4 ? 0xFF : 0xF);
          Store(y + (k++ - begin) * kPanel + v * kLanes, (ToFloats(code) - zero) * scale);
        };
        if (k % kGroup == 0 && k + kGroup <= stop) {
          NNACL_UNROLL for (int member = 0; member < kGroup; ++member) dequantize_next(member);
        } else {
          dequantize_next(k % kGroup);
        }
      }
    }
  }
}

void ScaleBlocks(const QuantizedPanels& weights, int64_t panel, uint64_t begin, uint64_t end, float* y) {
  const BlockParameters parameters(weights, panel);
  for (uint64_t block = begin / weights.block_size, start = begin, stop = 0; start < end; start = stop, ++block) {
    stop = Min((block + 1) * weights.block_size, end);
    for (int v = 0; v < kVectorsPerPanel; ++v) {
      const Vec scale = parameters.Scale(block, v);
      for (uint64_t k = start; k < stop; ++k) {
        float* lanes = y + (k - begin) * kPanel + v * kLanes;
        Store(lanes, Load(lanes) * scale);
      }
    }
  }
}

}  // namespace

void DequantizePanel(const QuantizedPanels& weights, int64_t panel, int64_t begin, int64_t end, float* y) {
  if (weights.type == QuantizedPanels::Type::kInt8) return DequantizeCodes<4>(weights, panel, begin, end, y);
  if (weights.type == QuantizedPanels::Type::kInt4) return DequantizeCodes<8>(weights, panel, begin, end, y);
  const bool is_bfloat16 = weights.type == QuantizedPanels::Type::kBFloat16;
  const uint8_t* stored = weights.codes + panel * weights.code_stride + begin * kPanel * 2;
  for (int64_t i = 0; i < (end - begin) * kPanel; i += kLanes) {
    FetchAhead(stored + 2 * i);
    Store(y + i, is_bfloat16 ? LoadBFloat16(stored + 2 * i) : LoadFloat16(stored + 2 * i));
  }
  if (weights.scales) ScaleBlocks(weights, panel, begin, end, y);
}

void QuantizeRows(const Matrix& x, int64_t rows, const QuantizedPanels& weights, const QuantizedRows& y) {
  const int64_t depth = weights.depth, block_size = weights.block_size;
  QuantizedRows::Summary* summary = y.summaries;
  for (int64_t row = 0; row < rows; ++row) {
    auto* codes = reinterpret_cast<uint8_t*>(y.codes + row * y.code_stride);
    __builtin_memset(codes + y.code_stride - kBlockRun, 0, kBlockRun);
    for (int64_t start = 0; start < depth; start += block_size) {
      const float* block = x.data + row * x.row_stride + start;
      const int64_t size = Min(block_size, depth - start);
      // As integers, magnitudes keep their order, and NaN is the largest.
      const auto larger = [](Vec a, Vec b) { return FromBits(BitsOf(a) > BitsOf(b) ? BitsOf(a) : BitsOf(b)); };
      Vec peak{};
      ForEachVector(size, [&](int64_t i, auto part) { peak = larger(peak, Abs(Load(block + i, part))); });
      const float largest = AcrossLanes(peak, larger)[0], inverse = INT8_MAX / largest;
      Bits sum{};
      ForEachVector(size, [&](int64_t i, auto part) {
        const Vec steps = Load(block + i, part) * inverse;
        const Bits code = RoundedLowBits(Abs(steps) < kInfinity ? steps : Vec{});
        StoreBytes(codes + start + i, code, part);
        sum += code - RoundedLowBits(Vec{});
      });
      const Vec total = AcrossLanes(FromBits(sum), [](Vec a, Vec b) { return FromBits(BitsOf(a) + BitsOf(b)); });
      *summary++ = {largest / INT8_MAX, static_cast<int32_t>(BitsOf(total)[0])};
    }
  }
}

}  // namespace nnacl::NNACL_TIER
