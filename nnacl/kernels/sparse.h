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

// In floats: a strip of sums; a word for each row and each chunk, and one more; and a word for each chunk of each pair.
constexpr int64_t SparseScratchSize(int64_t rows, int64_t depth, int64_t run) {
  return (rows + 1) * kSparseMaxColumns + (SparseChunks(depth, run) + 2) * (rows + 3);
}

}  // namespace nnacl

#endif  // NNACL_KERNELS_SPARSE_H_
