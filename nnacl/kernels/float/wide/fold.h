// Combines all the elements of a row, or of each column.
#ifndef NNACL_KERNELS_FLOAT_WIDE_FOLD_H_
#define NNACL_KERNELS_FLOAT_WIDE_FOLD_H_

#include "nnacl/simd/simd.h"

namespace nnacl::NNACL_TIER {

struct Adding {
  static constexpr float kStart = 0;
  Vec operator()(Vec a, Vec b) const { return a + b; }
};

struct KeepingLarger {
  static constexpr float kStart = -kInfinity;
  Vec operator()(Vec a, Vec b) const { return Larger(a, b); }
};

struct KeepingSmaller {
  static constexpr float kStart = kInfinity;
  Vec operator()(Vec a, Vec b) const { return Smaller(a, b); }
};

struct Multiplying {
  static constexpr float kStart = 1;
  Vec operator()(Vec a, Vec b) const { return a * b; }
};

struct AsItIs {
  Vec operator()(Vec x) const { return x; }
};

// Quicker, for callers to whom a NaN shows itself later anyway.
struct KeepingMax {
  static constexpr float kStart = -kInfinity;
  Vec operator()(Vec a, Vec b) const { return Max(a, b); }
};

// Long sums go in chunks, so that no partial sum grows large enough to swallow its terms.
inline constexpr int64_t kTermsPerChunk = 512;

// Combines `term(index, part)` over the vectors of `count` floats, lane by lane.
template <typename Combine, typename Term>
NNACL_INLINE Vec FoldInLanes(int64_t count, const Term& term) {
  constexpr Combine kCombine;
  constexpr int kChains = 4;
  constexpr int64_t kStep = kChains * kLanes;
  const Vec start = Splat(Combine::kStart);
  Vec total = start;
  int64_t index = 0;
  while (index + kStep <= count) {
    Vec chains[kChains]{start, start, start, start};
    for (const int64_t end = Min(count, index + kTermsPerChunk * kStep); index + kStep <= end; index += kStep) {
      NNACL_UNROLL for (int i = 0; i < kChains; ++i) chains[i] = kCombine(chains[i], term(index + i * kLanes, Whole{}));
    }
    total = kCombine(total, kCombine(kCombine(chains[0], chains[1]), kCombine(chains[2], chains[3])));
  }
  for (; index + kLanes <= count; index += kLanes) total = kCombine(total, term(index, Whole{}));
  if (const Part part(count - index); index < count) total = kCombine(total, Keep(term(index, part), part, start));
  return total;
}

// The same across the lanes too. It leaves the result in each.
template <typename Combine, typename Term>
NNACL_INLINE Vec Fold(int64_t count, const Term& term) {
  return AcrossLanes(FoldInLanes<Combine>(count, term), Combine{});
}

// Lane i gets the sum of the lanes of rows[i], in the same order for each.
template <int kDistance = kLanes / 2>
NNACL_INLINE Vec SumOfEach(Vec (&rows)[kLanes]) {
  NNACL_UNROLL for (int i = 0; i < kDistance; ++i) {
    SwapCorners<kDistance>(rows[i], rows[i + kDistance], kEachLane);
    rows[i] += rows[i + kDistance];
  }
  if constexpr (kDistance > 1) return SumOfEach<kDistance / 2>(rows);
  return rows[0];
}

// One vector of columns. Its rows take turns among a few chains, so that none waits for the one before.
template <typename Combine, typename Term = AsItIs>
NNACL_INLINE Vec FoldColumns(const auto* x, int64_t stride, int64_t rows, auto part, Term term = {}) {
  constexpr Combine kCombine;
  constexpr int kChains = 4;
  const Vec start = Splat(Combine::kStart);
  Vec chains[kChains]{start, start, start, start};
  for (; rows >= kChains; rows -= kChains) {
    NNACL_UNROLL for (Vec& chain : chains) {
      chain = kCombine(chain, term(Load(x, part)));
      x += stride;
    }
  }
  for (; rows > 0; --rows, x += stride) chains[0] = kCombine(chains[0], term(Load(x, part)));
  return kCombine(kCombine(chains[0], chains[1]), kCombine(chains[2], chains[3]));
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_KERNELS_FLOAT_WIDE_FOLD_H_
