// What the sparse GEMM is given. float32/sparse_gemm.cc tells how it works.
#ifndef NNACL_KERNELS_SPARSE_H_
#define NNACL_KERNELS_SPARSE_H_

#include <cstdint>

namespace nnacl {

#if (defined(__x86_64__) || defined(__aarch64__)) && !defined(NNACL_STANDALONE)
inline constexpr bool kHasSparseGemm = true;
#else
inline constexpr bool kHasSparseGemm = false;
#endif

// A panel is four of Arm's vectors, and a tile for each of those widths would swell the library.
#ifdef __aarch64__
inline constexpr bool kSparseTakesWholePanels = true;
#else
inline constexpr bool kSparseTakesWholePanels = false;
#endif

// A chunk of the depth has a bit for each of its steps in one word.
inline constexpr int64_t kSparseChunkDepth = 64;
// Of a strip, on the widest vectors.
inline constexpr int64_t kSparseMaxColumns = 128;

struct SparseRoom {
  // The depth is made of runs of this many neighbours.
  int64_t run;
  // The bytes of weights that L1 can keep while rows go by.
  int64_t l1_bytes;
  float* scratch;
};

constexpr int64_t SparseChunks(int64_t depth, int64_t run) { return depth / run * ((run - 1) / kSparseChunkDepth + 1); }

// These two are in floats. A strip's sums wait in memory between the blocks of the depth, unless there is one chunk.
constexpr int64_t SparseSumsSize(int64_t rows, int64_t columns, int64_t chunks) {
  return chunks == 1 ? 0 : (rows + 1) * (columns < kSparseMaxColumns ? (columns + 15) / 16 * 16 : kSparseMaxColumns);
}
// After them comes a word for each row and each chunk, and one more; and a word for each chunk of each pair.
constexpr int64_t SparseScratchSize(int64_t rows, int64_t columns, int64_t chunks) {
  return SparseSumsSize(rows, columns, chunks) + (chunks + 2) * (rows + 3);
}

}  // namespace nnacl

#endif  // NNACL_KERNELS_SPARSE_H_
