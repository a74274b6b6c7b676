// Rows that are far shorter than a vector, such as points or the scores of a few classes, go side by side.
#ifndef NNACL_KERNELS_SHORT_ROWS_H_
#define NNACL_KERNELS_SHORT_ROWS_H_

#include "nnacl/kernels/tier.h"

namespace nnacl::NNACL_TIER {

#ifdef NNACL_SMALL
inline constexpr int64_t kMaxShortRow = 0;
#else
inline constexpr int64_t kMaxShortRow = kLanes > 4 ? kLanes / 2 : kLanes - 1;
#endif

constexpr bool AreShortRows(int64_t columns) { return kMaxShortRow > 0 && columns <= kMaxShortRow; }

// Calls `visit(first row, lines, count)`, where `lines` has those rows as its columns.
template <typename Visit>
NNACL_INLINE void ForEachTransposed(const Matrix& x, int64_t rows, int64_t columns, const Visit& visit) {
  constexpr int64_t kBand = 128;
  Element lines[kMaxShortRow * kBand + 1];
  for (int64_t first = 0; first < rows; first += kBand) {
    const int64_t count = Min(kBand, rows - first);
    Copy({x.data + first * x.row_stride, 1, x.row_stride}, {lines, kBand, columns, count});
    visit(first, Matrix{lines, kBand}, count);
  }
}

}  // namespace nnacl::NNACL_TIER

#endif  // NNACL_KERNELS_SHORT_ROWS_H_
