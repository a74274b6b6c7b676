// Reductions and normalisations.
#include "nnacl/kernels/fold.h"
#include "nnacl/kernels/tier.h"

namespace nnacl::NNACL_TIER {
namespace {

template <typename Visit>
NNACL_INLINE void WithCombine(Reduction reduction, const Visit& visit) {
  if (reduction == Reduction::kSum) return visit(Adding{});
  reduction == Reduction::kMax ? visit(KeepingLarger{}) : visit(KeepingSmaller{});
}

// One vector of columns. Its rows take turns among a few chains, so that none waits for the one before.
template <typename Combine>
NNACL_INLINE Vec FoldColumns(const float* x, int64_t stride, int64_t rows, Part part) {
  constexpr Combine kCombine;
  constexpr int kChains = 4;
  const Vec start = Splat(Combine::kStart);
  Vec chains[kChains]{start, start, start, start};
  for (; rows >= kChains; rows -= kChains) {
    NNACL_UNROLL for (Vec& chain : chains) {
      chain = kCombine(chain, Load(x, part));
      x += stride;
    }
  }
  for (; rows > 0; --rows, x += stride) chains[0] = kCombine(chains[0], Load(x, part));
  return kCombine(kCombine(chains[0], chains[1]), kCombine(chains[2], chains[3]));
}

}  // namespace

void ReduceEachRow(Reduction reduction, const Matrix& x, int64_t rows, int64_t columns, float scale, float* y) {
  WithCombine(reduction, [&]<typename Combine>(Combine) {
    for (int64_t row = 0; row < rows; ++row) {
      const float* from = x.data + row * x.row_stride;
      y[row] = scale * Fold<Combine>(columns, [&](int64_t i, auto part) { return Load(from + i, part); })[0];
    }
  });
}

void ReduceEachColumn(Reduction reduction, const Matrix& x, int64_t rows, int64_t columns, float scale, float* y) {
  // A band of rows is read while it is in cache. Its height grows with the root of the count, as does the error.
  const int64_t band = Max(64, static_cast<int64_t>(__builtin_sqrtf(static_cast<float>(rows))));
  WithCombine(reduction, [&]<typename Combine>(Combine combine) {
    for (int64_t row = 0; row < rows; row += band) {
      for (int64_t i = 0; i < columns; i += kLanes) {
        const Part part(columns - i);
        Vec total = FoldColumns<Combine>(x.data + row * x.row_stride + i, x.row_stride, Min(band, rows - row), part);
        if (row > 0) total = combine(total, Load(y + i, part));
        Store(y + i, row + band < rows ? total : total * scale, part);
      }
    }
  });
}

// The variance is taken about the mean in a second pass, so a large offset costs no accuracy.
void Normalize(const Matrix& x, const Block& y, const float* scale, const float* bias, float epsilon, bool centre) {
  const int64_t columns = y.columns;
  const auto count = static_cast<float>(columns);
  for (int64_t row = 0; row < y.rows; ++row) {
    const float* from = x.data + row * x.row_stride;
    float* to = y.data + row * y.row_stride;
    const Vec mean =
        centre ? Fold<Adding>(columns, [&](int64_t i, auto part) { return Load(from + i, part); }) / count : Vec{};
    const Vec squares = Fold<Adding>(columns, [&](int64_t i, auto part) {
      const Vec offset = Load(from + i, part) - mean;
      return offset * offset;
    });
    const Vec gain = Splat(1 / __builtin_sqrtf(squares[0] / count + epsilon));
    ForEachVector(columns, [&](int64_t i, auto part) {
      const Vec unit = (Load(from + i, part) - mean) * gain;
      Store(to + i, Fma(unit, scale ? Load(scale + i, part) : Splat(1), bias ? Load(bias + i, part) : Vec{}), part);
    });
  }
}

}  // namespace nnacl::NNACL_TIER
