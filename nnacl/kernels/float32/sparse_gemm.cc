// A GEMM for inputs that a ReLU has left half zeros or more. A tile skips the steps at which all its rows are zero.
// Neighbouring pixels are mostly zero in the same channels, so two rows have few more steps than one. So low a tile
// loads a weight for every two products, and has to find them in L1.
//
//   for each pair of rows, and each chunk of the depth     a bit for each step that is not zero
//   for each strip of columns
//     for each block of chunks                             its weights stay in L1, and the next block's are prefetched
//       for each tile of rows                              its sums come from the last block's, in L2
//         for each bit                                     sums += inputs x weights
//
// Rows with few zeros take taller tiles. Every sum goes through the depth in order, and a zero adds nothing to it, so
// neither the tile nor the neighbouring rows change its bits.
#include "nnacl/kernels/float/gemm_strip.h"
#include "nnacl/kernels/ordering.h"

#if defined(NNACL_SIMD_HAS_NONZERO_BITS) && !defined(NNACL_STANDALONE)

namespace nnacl::NNACL_TIER {
namespace sparse {
namespace {

typedef uint64_t Steps __attribute__((may_alias));
typedef const float* Start __attribute__((may_alias));

constexpr int kVectorsPerPanel = kPanel / kLanes, kMaxSums = TileRows(kTileVectors) * kTileVectors;
// Beside the sums, a tile has the inputs and one vector of weights in registers. Each panel takes a general one.
constexpr int kMaxVectors = kMaxSums / 2 < 8 ? kMaxSums / 2 : 8;

// Beside its products and loads, a step takes eight instructions. With fewer than ten products to pay for those, a tile
// runs out of instructions a cycle on a core that it shares.
constexpr int TileHeight(int vectors, bool is_dense) {
  const int wanted = is_dense || vectors <= 2 ? 6 : vectors <= 4 ? 4 : 2;
  return wanted * vectors <= kMaxSums ? wanted : 4 * vectors <= kMaxSums ? 4 : 2;
}

// Where it starts within a row of `a`, and its first step. One more marks the end.
struct [[gnu::may_alias]] Chunk {
  int32_t offset, top;
};

NNACL_INLINE uint64_t StepsOf(const float* first, const float* second, int64_t depth) {
  const auto either = [&](int64_t i) { return BitsOf(Load(first + i)) | BitsOf(Load(second + i)); };
  uint64_t steps = 0;
  int64_t i = 0;
  for (; i + kPanel <= depth; i += kPanel) {
    Bits lanes[kVectorsPerPanel];
    NNACL_UNROLL for (int v = 0; v < kVectorsPerPanel; ++v) lanes[v] = either(i + v * kLanes);
    steps |= uint64_t{NonZeroBits(lanes)} << i;
  }
  // A last few are taken in any case.
  return i < depth ? steps | ((uint64_t{1} << (depth - i)) - 1) << i : steps;
}

// The rows of `a`, and the steps that each pair of them takes. An odd last row is its own partner.
struct Rows {
  Rows(const GemmArgs& gemm, int64_t run, void* scratch)
      : count(gemm.c.rows),
        pairs((count + 1) / 2),
        starts(static_cast<Start*>(scratch)),
        chunks(reinterpret_cast<Chunk*>(static_cast<Steps*>(scratch) + 2 * pairs)),
        end(chunks) {
    for (int64_t row = 0; row < 2 * pairs; ++row) {
      const int64_t own = Min(row, count - 1);
      starts[row] = gemm.a + (gemm.row_offsets ? gemm.row_offsets[own] : own * gemm.a_stride);
    }
    for (int64_t top = 0; top < gemm.depth; top += run) {
      for (auto k = static_cast<int32_t>(top); k < top + run; k += kSparseChunkDepth)
        *end++ = {gemm.depth_offsets ? gemm.depth_offsets[k] : k, k};
    }
    end->top = static_cast<int32_t>(gemm.depth);
    steps = reinterpret_cast<Steps*>(end + 1);
  }

  int64_t count, pairs;
  Start* starts;
  Chunk *chunks, *end;
  // As [chunk][pair].
  Steps* steps;
};

// Returns how many all the pairs take.
int64_t FindSteps(const Rows rows) {
  int64_t total = 0;
  for (int64_t pair = 0; pair < rows.pairs; ++pair) {
    const float *first = rows.starts[2 * pair], *second = rows.starts[2 * pair + 1];
    Steps* to = rows.steps + pair;
    for (const Chunk* chunk = rows.chunks; chunk != rows.end; ++chunk, to += rows.pairs) {
      *to = StepsOf(first + chunk->offset, second + chunk->offset, chunk[1].top - chunk->top);
      total += __builtin_popcountll(*to);
    }
  }
  return total;
}

// Some chunks of a strip's weights.
struct Weights {
  int64_t panels() const { return (width - 1) / kPanel + 1; }

  int64_t column, width;
  const Chunk *begin, *end;
};

struct Pass {
  const GemmArgs& gemm;
  const Rows& rows;
  // Between blocks, as [tile][row][vector].
  float* sums;
  Weights block, next;
};

// The tiles share the work of fetching the next block, each a slice of a panel. A burst would hold up their own loads.
class Prefetcher {
 public:
  NNACL_INLINE Prefetcher(const Pass& pass, int64_t tiles)
      : panel_(reinterpret_cast<uintptr_t>(ColumnOf(pass.gemm.b, pass.next.column) + pass.next.begin->top * kPanel)),
        panel_bytes_(pass.gemm.b.panel_stride * sizeof(float)),
        bytes_((pass.next.end->top - pass.next.begin->top) * kPanelRowBytes),
        slice_(bytes_ / Max(tiles / pass.next.panels(), 1) + 1) {}

  // Where this tile's slice starts.
  NNACL_INLINE uintptr_t Begin() const { return panel_ + done_; }
  // Fetches what the tile has left of it.
  NNACL_INLINE void Finish(uintptr_t at) {
    for (done_ += slice_; at < panel_ + done_; at += kPanelRowBytes) Fetch(at);
    if (done_ < bytes_) return;
    done_ = 0;
    panel_ += panel_bytes_;
  }
  NNACL_INLINE static void Fetch(uintptr_t at) { __builtin_prefetch(reinterpret_cast<const void*>(at), 0, 2); }

 private:
  uintptr_t panel_, panel_bytes_, bytes_, slice_, done_ = 0;
};

template <int kRows, int kVectors>
using Tile = Vec[kRows][kVectors];

// `k` counts within the chunk, and `at` is that step's place in a panel.
template <int kRows, int kVectors, int kPanels>
NNACL_INLINE void AddStep(Tile<kRows, kVectors>& sums, const float* (&a)[kRows], int64_t k,
                          const float* (&panels)[kPanels], int64_t at) {
  // x86 adds `at` within each load. AArch64 adds it once for a panel, and then loads its vectors in pairs.
  if constexpr (!kHasLaneTiles) asm("" : "+r"(at));
  const float* lines[kPanels];
  NNACL_UNROLL for (int i = 0; i < kPanels; ++i) {
    lines[i] = panels[i] + at;
    if constexpr (kHasLaneTiles) asm("" : "+r"(lines[i]));
  }
  Vec weights[kVectors];
  const auto load = [&](int v) __attribute__((always_inline)) {
    weights[v] = Load(lines[v / kVectorsPerPanel] + v % kVectorsPerPanel * kLanes);
  };
  // The operand that has fewer vectors stays in registers.
  if constexpr (kRows <= kVectors) {
    Vec inputs[kRows];
    NNACL_UNROLL for (int r = 0; r < kRows; ++r) inputs[r] = Splat(a[r][k]);
    NNACL_UNROLL for (int v = 0; v < kVectors; ++v) {
#ifdef __x86_64__
      load(v);
      // Or each product would load them again.
      asm("" : "+v"(weights[v]));
#else
      if (v % 2 == 0) {
        load(v);
        load(v + 1);
      }
#endif
      NNACL_UNROLL for (int r = 0; r < kRows; ++r) Accumulate(sums[r][v], inputs[r], weights[v]);
    }
  } else {
    NNACL_UNROLL for (int v = 0; v < kVectors; ++v) load(v);
    NNACL_UNROLL for (int r = 0; r < kRows; ++r) {
      const Vec input = Splat(a[r][k]);
      NNACL_UNROLL for (int v = 0; v < kVectors; ++v) Accumulate(sums[r][v], input, weights[v]);
      FinishRow(sums[r]);
    }
  }
}

// Writes a strip's results. It copies all that it needs, since a store could alias anything.
template <int kRows, int kVectors>
class Writer {
 public:
  NNACL_INLINE explicit Writer(const Pass& pass)
      : epilogue_(pass.gemm.epilogue.From(0, pass.block.column)),
        c_{pass.gemm.c.data + pass.block.column, pass.gemm.c.row_stride, pass.gemm.c.rows, pass.block.width} {}

  NNACL_INLINE void Fetch(int64_t row) const {
    // Whole rows are a stream.
    if (c_.row_stride == c_.columns) return;
    FetchTile<kRows, kVectors>(c_.data + row * c_.row_stride, c_.row_stride);
    if (const Matrix& residual = epilogue_.residual; residual.data && residual.data != c_.data)
      FetchTile<kRows, kVectors>(residual.data + row * residual.row_stride, residual.row_stride);
  }

  NNACL_INLINE void Write(Tile<kRows, kVectors>& sums, int64_t row) const {
    const std::conditional_t<kSparseTakesWholePanels, Whole, Part> last(c_.columns - (kVectors - 1) * kLanes);
    const auto load = [&](const float* from, int v) __attribute__((always_inline)) {
      return v + 1 < kVectors ? Load(from + v * kLanes) : Load(from + v * kLanes, last);
    };
    NNACL_UNROLL for (int v = 0; v < kVectors; ++v) {
      // Skipping may change the sign of a zero, but a sum with +0 has only one.
      const Vec bias = epilogue_.bias ? load(epilogue_.bias, v) + 0.0F : Vec{};
      NNACL_UNROLL for (int r = 0; r < kRows; ++r) sums[r][v] += bias;
    }
    NNACL_UNROLL for (int r = 0; r < kRows; ++r, ++row) {
      if (r > 0 && row == c_.rows) break;
      if (const Matrix& residual = epilogue_.residual; residual.data) {
        NNACL_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] +=
            load(residual.data + row * residual.row_stride, v);
      }
      if (IsClamp(epilogue_.activation)) {
        NNACL_UNROLL for (Vec& sum : sums[r]) sum = Clamp(sum, epilogue_.activation.alpha, epilogue_.activation.beta);
      }
      float* const to = c_.data + row * c_.row_stride;
      NNACL_UNROLL for (int v = 0; v + 1 < kVectors; ++v) Store(to + v * kLanes, sums[r][v]);
      Store(to + (kVectors - 1) * kLanes, sums[r][kVectors - 1], last);
    }
  }

 private:
  const Epilogue epilogue_;
  const Block c_;
};

template <int kRows, int kVectors>
[[gnu::noinline]] void Tiles(const Pass& pass, int64_t first_row, int64_t end_row) {
  constexpr int kPanels = (kVectors - 1) / kVectorsPerPanel + 1, kSums = kRows * kVectors;
  const Rows rows = pass.rows;
  const Chunk *const begin = pass.block.begin, *const end = pass.block.end;
  const float* panels[kPanels];
  NNACL_UNROLL for (int i = 0; i < kPanels; ++i) {
    panels[i] = ColumnOf(pass.gemm.b, pass.block.column + i * kPanel);
    asm("" : "+r"(panels[i]));
  }
  const Writer<kRows, kVectors> writer(pass);
  Prefetcher prefetcher(pass, (end_row - first_row - 1) / kRows + 1);
  const Steps* const steps_of_block = rows.steps + (begin - rows.chunks) * rows.pairs;
  float* kept = pass.sums + first_row * kVectors * kLanes;
  for (int64_t row = first_row; row < end_row; row += kRows, kept += kSums * kLanes) {
    Tile<kRows, kVectors> sums{};
    if (begin != rows.chunks) {
      NNACL_UNROLL for (int i = 0; i < kSums; ++i) sums[i / kVectors][i % kVectors] = Load(kept + i * kLanes);
    }
    if (end == rows.end) writer.Fetch(row);
    uintptr_t ahead = prefetcher.Begin();
    const Steps* steps_of_pairs = steps_of_block + row / 2;
    for (const Chunk* chunk = begin; chunk != end; ++chunk, steps_of_pairs += rows.pairs) {
      uint64_t steps = 0;
      const float* a[kRows];
      NNACL_UNROLL for (int r = 0; r < kRows; ++r) {
        steps |= steps_of_pairs[r / 2];
        a[r] = rows.starts[row + r] + chunk->offset;
        asm("" : "+r"(a[r]));
      }
      for (const int64_t top = chunk->top; steps != 0; steps &= steps - 1, ahead += kPanelRowBytes) {
        Prefetcher::Fetch(ahead);
        const int64_t k = static_cast<uint32_t>(__builtin_ctzll(steps));
        AddStep(sums, a, k, panels, (top + k) * kPanel);
      }
    }
    prefetcher.Finish(ahead);
    if (end == rows.end) {
      writer.Write(sums, row);
    } else {
      NNACL_UNROLL for (int i = 0; i < kSums; ++i) Store(kept + i * kLanes, sums[i / kVectors][i % kVectors]);
    }
  }
}

// Lower tiles take the rows that those of `height` leave.
template <int kVectors, int kRows = TileHeight(kVectors, kVectors <= kTileVectors)>
NNACL_INLINE void AllTiles(Pass& pass, int64_t height, int64_t row) {
  const int64_t end = kRows == 2 ? pass.rows.count : row + (pass.rows.count + 1 - row) / kRows * kRows;
  if (kRows <= height && end > row) {
    Tiles<kRows, kVectors>(pass, row, end);
    row = end;
    // They have fetched it.
    pass.next.end = pass.next.begin;
  }
  if constexpr (kRows > 2) AllTiles<kVectors, kRows - 2>(pass, height, row);
}

template <int kVectors = kMaxVectors>
NNACL_INLINE void MultiplyBlock(Pass pass, bool is_dense) {
  if constexpr (constexpr int kFewer = kVectors - (kSparseTakesWholePanels ? kVectorsPerPanel : 1); kFewer > 0) {
    if (pass.block.width <= kFewer * kLanes) return MultiplyBlock<kFewer>(pass, is_dense);
  }
  AllTiles<kVectors>(pass, TileHeight(kVectors, is_dense), 0);
}

// The strips that are left are about equally wide.
int64_t StripWidth(int64_t columns_left, int64_t max_panels) {
  const int64_t panels = (columns_left - 1) / kPanel + 1, strips = (panels - 1) / max_panels + 1;
  return Min(((panels - 1) / strips + 1) * kPanel, columns_left);
}

void Multiply(const GemmArgs& gemm, const SparseRoom& room) {
  const Block& c = gemm.c;
  const Rows rows(gemm, room.run, room.scratch + SparseSumsSize(c.rows, c.columns, SparseChunks(gemm.depth, room.run)));
  // A tall tile gains a tenth on a low one, and more on a core that it shares, but skips little.
  const bool is_dense = 10 * FindSteps(rows) > 7 * gemm.depth * rows.pairs;
  const int64_t max_vectors = is_dense && kLanes == kPanel ? kTileVectors : kMaxVectors,
                max_panels =
                    Max(Min(max_vectors / kVectorsPerPanel, room.l1_bytes / (kSparseChunkDepth * kPanelRowBytes)), 1);
  // After the last block comes an empty one.
  const auto after = [&](const Weights& block) {
    Weights next{block.column, block.width, block.end, block.end};
    if (block.end == rows.end) {
      const int64_t column = block.column + block.width;
      if (column == c.columns) return next;
      next = {column, StripWidth(c.columns - column, max_panels), rows.chunks, rows.chunks};
    }
    do {
      ++next.end;
    } while (next.end != rows.end &&
             (next.end[1].top - next.begin->top) * next.panels() * kPanelRowBytes <= room.l1_bytes);
    return next;
  };
  for (Pass pass{gemm, rows, room.scratch, after({0, 0, rows.end, rows.end})}; pass.block.begin != rows.end;
       pass.block = pass.next) {
    pass.next = after(pass.block);
    MultiplyBlock(pass, is_dense);
    if (pass.block.end == rows.end)
      ActivateAfterwards(gemm.epilogue.activation,
                         {c.data + pass.block.column, c.row_stride, c.rows, pass.block.width});
  }
}

}  // namespace
}  // namespace sparse

void SparseGemm(const GemmArgs& gemm, const SparseRoom& room) { sparse::Multiply(gemm, room); }

}  // namespace nnacl::NNACL_TIER

#endif
