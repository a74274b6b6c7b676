// The GEMM of quantised rows with weights in blocks. A tile is one panel wide, so that the weights are one stream:
//
//   for each panel of 16 columns, and each tile of rows
//     for each block of the depth           totals += (integer dot products - zero point's share) * both scales
#include "nnacl/kernels/blocked/dequantize.h"

namespace nnacl::NNACL_TIER {
namespace {

constexpr int kRowsPerTile = kVectorsPerPanel == 1 ? 8 : 4;

enum class Codes : uint8_t { kInt4, kNarrowInt8, kInt8 };

template <int kRows>
using TileSums = Bits[kRows][kVectorsPerPanel];

// Adds the products of four elements of each row with the codes that `codes_of(v)` gives.
template <typename Products, int kRows, typename CodesOf>
NNACL_INLINE void AddGroup(TileSums<kRows>& sums, const int8_t* x, int64_t stride, const CodesOf& codes_of) {
  NNACL_UNROLL for (int pass = 0; pass < Products::kPasses; ++pass) {
    Bits codes[kVectorsPerPanel];
    NNACL_UNROLL for (int v = 0; v < kVectorsPerPanel; ++v) codes[v] = Products::Unsigned(codes_of(v), pass);
    NNACL_UNROLL for (int r = 0; r < kRows; ++r) {
      const Bits four = Products::Signed(SplatBits(LoadFour(x + r * stride)), pass);
      NNACL_UNROLL for (int v = 0; v < kVectorsPerPanel; ++v) Products::Add(sums[r][v], codes[v], four);
    }
  }
}

#ifdef NNACL_SIMD_HAS_INT8_LANES

// Codes of 4 bits are the same signed or not, so they need no offset.
template <int kRows>
NNACL_INLINE void AddInt4(TileSums<kRows>& sums, const int8_t* x, int64_t stride, const uint8_t* weights) {
  NNACL_UNROLL for (int k = 0; k < kBlockRun; k += 16) {
    Bits rows[kRows];
    NNACL_UNROLL for (int r = 0; r < kRows; ++r) rows[r] = LoadBits(x + r * stride + k);
    Unrolled<2>(NNACL_WITH_INDEX(kEight) {
      const uint8_t* row = weights + (k / 8 + kEight) * kPanelRowBytes;
      FetchAhead(row);
      Octets both[kVectorsPerPanel];
      LoadRow(both, row);
      Unrolled<2>(NNACL_WITH_INDEX(kHigh) {
        NNACL_UNROLL for (int v = 0; v < kVectorsPerPanel; ++v) {
          const auto codes = Bits(kHigh ? both[v] >> 4 : both[v] & 0xF);
          NNACL_UNROLL for (int r = 0; r < kRows; ++r)
              AddSignedDotByLane<2 * kEight + kHigh>(sums[r][v], codes, rows[r]);
        }
      });
    });
  }
}

template <int kRows>
NNACL_INLINE void AddSixteenInt8(TileSums<kRows>& sums, const int8_t* x, int64_t stride, const uint8_t* weights) {
  Bits rows[kRows];
  NNACL_UNROLL for (int r = 0; r < kRows; ++r) rows[r] = LoadBits(x + r * stride);
  Unrolled<4>(NNACL_WITH_INDEX(kGroup) {
    FetchAhead(weights + kGroup * kPanelRowBytes);
    NNACL_UNROLL for (int v = 0; v < kVectorsPerPanel; ++v) {
      const Bits codes = Int8Dot<false>::Unsigned(LoadBits(weights + kGroup * kPanelRowBytes + v * sizeof(Bits)), 0);
      NNACL_UNROLL for (int r = 0; r < kRows; ++r) AddDotBySignedLane<kGroup>(sums[r][v], codes, rows[r]);
    }
  });
}
#else
#ifdef NNACL_SIMD_HAS_INT8_PAIRS
// A run of products with nibbles adds up to at most 16 * 15 * 127 in each half of a lane, which fits.
struct Int4Dot : Int8Dot<true> {
  static void Add(Bits& sum, Bits u, Bits s) {
    sum = AddShorts(sum, MultiplyInt8Pairs(u, s));
    // Otherwise the compiler reorders the additions, and runs out of registers.
    asm("" : "+v"(sum));
  }
};
#endif

template <int kRows>
NNACL_INLINE void AddInt4(TileSums<kRows>& sums, const int8_t* x, int64_t stride, const uint8_t* weights) {
#ifdef NNACL_SIMD_HAS_INT8_PAIRS
  using Products = Int4Dot;
  TileSums<kRows> run{};
#else
  using Products = Int8Dot<true>;
  TileSums<kRows>& run = sums;
#endif
  NNACL_UNROLL for (int group = 0; group < kBlockRun / 4; ++group) {
    const uint8_t* row = weights + group / 2 * kPanelRowBytes;
    if (group % 2 == 0) FetchAhead(row);
    AddGroup<Products>(run, x + group * 4, stride,
                       [&](int v) { return LoadBits(row + v * sizeof(Bits)) >> group % 2 * 4 & 0x0F0F'0F0F; });
  }
#ifdef NNACL_SIMD_HAS_INT8_PAIRS
  NNACL_UNROLL for (int r = 0; r < kRows; ++r) {
    NNACL_UNROLL for (int v = 0; v < kVectorsPerPanel; ++v)
        AddShortProducts(sums[r][v], run[r][v], SplatBits(0x0001'0001));
  }
#endif
}
#endif  // NNACL_SIMD_HAS_INT8_LANES

template <Codes kCodes, int kRows>
[[gnu::noinline]] void BlockTile(const QuantizedRows& x, int64_t row, const QuantizedPanels& b, int64_t panel,
                                 float* results) {
  using Products = Int8Dot<kCodes != Codes::kInt8>;
  const BlockParameters parameters(b, panel);
  const uint8_t* weights = b.codes + panel * b.code_stride;
  const int8_t* codes = x.codes + row * x.code_stride;
  const QuantizedRows::Summary* summaries = x.summaries + row * x.blocks;
  Vec totals[kRows][kVectorsPerPanel]{};
  for (int64_t block = 0, k = 0; block < x.blocks; ++block) {
    TileSums<kRows> sums;
    // Weights of 4 bits count from 0.
    constexpr int32_t kOrigin = kCodes == Codes::kInt4 ? 0 : Products::kOrigin;
    NNACL_UNROLL for (int r = 0; r < kRows; ++r) {
      const int32_t sum = summaries[r * x.blocks + block].sum;
      NNACL_UNROLL for (int v = 0; v < kVectorsPerPanel; ++v) sums[r][v] = SplatBits((kOrigin - b.zero_point) * sum);
    }
    if (b.zero_points) {
      NNACL_UNROLL for (int v = 0; v < kVectorsPerPanel; ++v) {
        const Bits shift = kOrigin - parameters.ZeroPoint(block, v);
        NNACL_UNROLL for (int r = 0; r < kRows; ++r) sums[r][v] =
            shift * SplatBits(summaries[r * x.blocks + block].sum);
      }
    }
    const int64_t end = Min(k + b.block_size, b.depth);
#ifdef NNACL_SIMD_HAS_INT8_LANES
    for (; kCodes != Codes::kInt4 && k + 16 <= end; k += 16)
      AddSixteenInt8(sums, codes + k, x.code_stride, weights + k * kPanel);
#endif
    for (; k < end; k += kCodes == Codes::kInt4 ? kBlockRun : 4) {
      if constexpr (kCodes == Codes::kInt4) {
        AddInt4(sums, codes + k, x.code_stride, weights + k * kPanel / 2);
      } else {
        const uint8_t* group = weights + k * kPanel;
        FetchAhead(group);
        AddGroup<Products>(sums, codes + k, x.code_stride, [&](int v) { return LoadBits(group + v * sizeof(Bits)); });
      }
    }
    NNACL_UNROLL for (int v = 0; v < kVectorsPerPanel; ++v) {
      const Vec scale = parameters.Scale(block, v);
      NNACL_UNROLL for (int r = 0; r < kRows; ++r) totals[r][v] +=
          ToFloats(sums[r][v]) * (scale * summaries[r * x.blocks + block].scale);
    }
  }
  NNACL_UNROLL for (int r = 0; r < kRows; ++r) {
    NNACL_UNROLL for (int v = 0; v < kVectorsPerPanel; ++v) Store(results + r * kPanel + v * kLanes, totals[r][v]);
  }
}

#ifdef NNACL_SIMD_HAS_INT8_LANES
// The sum of such a block is below 2^22.
bool HasShortBlocks(const QuantizedPanels& b) {
  return b.block_size <= 128 && b.block_size % kBlockRun == 0 && b.depth % kBlockRun == 0 && b.zero_point >= 0 &&
         b.zero_point <= UINT8_MAX;
}

// Decoding. One row has no other to share the work for each block with, which is a third of the general tile. Here that
// is a lookup and a multiply-subtract for the zero points, and a subtraction in place of the conversion. It takes
// the forms that our quantiser writes: int4 with zero points, and int8 without.
template <Codes kCodes>
[[gnu::noinline]] void OneRow(const QuantizedRows& x, int64_t row, const QuantizedPanels& b, int64_t panel,
                              float* results) {
  // For each of the four blocks that share a lane: the indices that leave its byte alone there.
  static constexpr Bits kFirst{0xFFFF'FF00, 0xFFFF'FF04, 0xFFFF'FF08, 0xFFFF'FF0C};
  static constexpr Bits kPicks[]{kFirst, kFirst + 1, kFirst + 2, kFirst + 3};
  static constexpr Vec kOrigin{kSumOrigin, kSumOrigin, kSumOrigin, kSumOrigin};
  const BlockParameters parameters(b, panel);
  const uint8_t* weights = b.codes + panel * b.code_stride;
  const uint8_t* zero_points = kCodes == Codes::kInt4 ? b.zero_points + panel * b.zero_point_stride : nullptr;
  const Bits shared_zeros = SplatBits(b.zero_point - Int8Dot<false>::kOrigin);
  const int8_t *codes = x.codes + row * x.code_stride, *const last = codes + x.code_stride;
  const QuantizedRows::Summary* summaries = x.summaries + row * x.blocks;
  const int64_t block_size = b.block_size;
  Vec totals[kVectorsPerPanel];
  NNACL_UNROLL for (Vec& total : totals) total = Vec{};
  ReadsMemory();
  for (uint64_t block = 0; codes != last; ++block) {
    const Vec summary = LoadLanes<2>(summaries, block * sizeof *summaries);
    TileSums<1> sums;
    NNACL_UNROLL for (int v = 0; v < kVectorsPerPanel; ++v) {
      const Bits zeros = kCodes != Codes::kInt4 ? shared_zeros
                                                : PickBytes(zero_points + block / 4 * kPanelRowBytes + v * sizeof(Bits),
                                                            kPicks[block % 4]);
      sums[0][v] = BitsOf(LoadAgain<0>(&kOrigin));
      SubtractProductByLane<1>(sums[0][v], zeros, BitsOf(summary));
    }
    const int8_t* const end = codes + Min(block_size, last - codes);
    do {
      if constexpr (kCodes == Codes::kInt4) {
        AddInt4(sums, codes, 0, weights);
        weights += kBlockRun * kPanel / 2;
      } else {
        NNACL_UNROLL for (int k = 0; k < kBlockRun; k += 16, weights += 16 * kPanel)
            AddSixteenInt8(sums, codes + k, 0, weights);
      }
    } while ((codes += kBlockRun) != end);
    NNACL_UNROLL for (int v = 0; v < kVectorsPerPanel; ++v) totals[v] +=
        (FromBits(sums[0][v]) - kOrigin) * (parameters.Scale(block, v) * summary[0]);
  }
  StoreRow(results, totals);
  ReadsMemory();
}
#endif

// Takes the tallest tile that fits, and returns its rows.
template <Codes kCodes, int kRows = kRowsPerTile>
NNACL_INLINE int64_t NextTile(const QuantizedRows& x, int64_t row, int64_t end, const QuantizedPanels& b, int64_t panel,
                              float* results) {
  if constexpr (kRows > 1) {
    if (end - row < kRows) return NextTile<kCodes, kRows / 2>(x, row, end, b, panel, results);
  }
  auto* tile = BlockTile<kCodes, kRows>;
#ifdef NNACL_SIMD_HAS_INT8_LANES
  if (kRows == 1 && HasShortBlocks(b) && (kCodes == Codes::kInt4) == (b.zero_points != nullptr)) tile = OneRow<kCodes>;
#endif
  tile(x, row, b, panel, results);
  return kRows;
}

template <Codes kCodes>
void MultiplyPanels(const QuantizedRows& x, const QuantizedPanels& b, int64_t first_column, const Epilogue& epilogue,
                    const Block& c) {
  alignas(64) float results[kRowsPerTile * kPanel];
  for (int64_t left = 0; left < c.columns; left += kPanel) {
    for (int64_t row = 0; row < c.rows;) {
      const int64_t rows = NextTile<kCodes>(x, row, c.rows, b, (first_column + left) / kPanel, results);
      for (int64_t r = 0; r < rows; ++r, ++row) FinishPanel(results + r * kPanel, epilogue, c, row, left);
    }
  }
  ActivateAfterwards(epilogue.activation, c);
}

}  // namespace

void BlockedGemm(const QuantizedRows& x, const QuantizedPanels& b, int64_t first_column, const Epilogue& epilogue,
                 const Block& c) {
  constexpr Codes kNarrow = kGainsFromNarrow ? Codes::kNarrowInt8 : Codes::kInt8;
  auto* multiply = MultiplyPanels<Codes::kInt8>;
  if (b.narrow_weights) multiply = MultiplyPanels<kNarrow>;
  if (b.type == QuantizedPanels::Type::kInt4) multiply = MultiplyPanels<Codes::kInt4>;
  multiply(x, b, first_column, epilogue, c);
}

}  // namespace nnacl::NNACL_TIER
