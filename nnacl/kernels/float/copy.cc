// Copies, fills, transposes and interpolations.
#include "nnacl/kernels/tier.h"

namespace nnacl::NNACL_TIER {
namespace {

// At most kLanes by kLanes. The rows of `y` lie side by side in `x`.
NNACL_INLINE void TransposeSquare(const Element* x, int64_t x_stride, Element* y, int64_t y_stride, int64_t rows,
                                  int64_t columns) {
  const Part row_part(rows), column_part(columns);
  Vec square[kLanes];
  NNACL_UNROLL for (int i = 0; i < kLanes; ++i, x += x_stride) square[i] = i < columns ? Load(x, row_part) : Vec{};
  Transpose(square);
  NNACL_UNROLL for (int i = 0; i < kLanes; ++i, y += y_stride) {
    if (i < rows) Store(y, square[i], column_part);
  }
}

[[gnu::noinline]] void TransposeBlock(const Matrix x, const Block y) {
  // Both sides of a band use whole cache lines while they are still in L1.
  constexpr int64_t kBand = 64;
  for (int64_t band = 0; band < y.columns; band += kBand) {
    for (int64_t row = 0; row < y.rows; row += kLanes) {
      for (int64_t column = band; column < Min(band + kBand, y.columns); column += kLanes) {
        TransposeSquare(x.data + column * x.column_stride + row, x.column_stride, y.data + row * y.row_stride + column,
                        y.row_stride, y.rows - row, y.columns - column);
      }
    }
  }
}

void CopyOneByOne(const Element* from, int64_t from_step, Element* to, int64_t to_step, int64_t count) {
  for (; count > 0; --count, from += from_step, to += to_step) __builtin_memcpy(to, from, sizeof(Element));
}

// Between kLines lines and one line of their elements by turns, as for pixels, complex numbers and DepthToSpace. It
// does whole vectors, and returns how many elements of each line that is. The compiler finds the shuffles.
template <int kLines, bool kJoins>
[[gnu::noinline]] int64_t Interleave(const Element* x, int64_t line_stride, int64_t count, Element* y) {
  typedef LaneBits Unit __attribute__((may_alias));
  const auto* from = reinterpret_cast<const Unit*>(x);
  auto* to = reinterpret_cast<Unit*>(y);
  for (int64_t done = kLanes; done <= count; done += kLanes) {
    NNACL_VECTORIZE for (int i = 0; i < kLanes; ++i) {
      NNACL_UNROLL for (int line = 0; line < kLines; ++line) {
        const int64_t joined = i * kLines + line, apart = line * line_stride + i;
        to[kJoins ? joined : apart] = from[kJoins ? apart : joined];
      }
    }
    from += kJoins ? kLanes : kLines * kLanes;
    to += kJoins ? kLines * kLanes : kLanes;
  }
  return count / kLanes * kLanes;
}

template <bool kJoins>
int64_t Interleave(int64_t lines, const Element* x, int64_t line_stride, int64_t count, Element* y) {
  if (lines < 2 || lines > 4) return 0;
  return (lines == 2   ? Interleave<2, kJoins>
          : lines == 3 ? Interleave<3, kJoins>
                       : Interleave<4, kJoins>)(x, line_stride, count, y);
}

}  // namespace

void Copy(const Matrix& source, const Block& target) {
  Matrix x = source;
  Block y = target;
  if (x.row_stride == 1 && y.row_stride == y.columns) {
    const int64_t done = Interleave<true>(y.columns, x.data, x.column_stride, y.rows, y.data);
    x.data += done;
    y = {y.data + done * y.row_stride, y.row_stride, y.rows - done, y.columns};
  } else if (x.row_stride == 1 && x.column_stride == y.rows) {
    const int64_t done = Interleave<false>(y.rows, x.data, y.row_stride, y.columns, y.data);
    x.data += done * x.column_stride;
    y = {y.data + done, y.row_stride, y.rows, y.columns - done};
  }
  // A square costs as much as moving a fifth of its elements one by one.
  const bool fills_squares = 5 * Min(y.rows, kLanes) * Min(y.columns, kLanes) > kLanes * kLanes;
  if (x.row_stride == 1 && x.column_stride != 1 && x.column_stride != 0 && fills_squares) return TransposeBlock(x, y);
  if (y.columns == 1) return CopyOneByOne(x.data, x.row_stride, y.data, y.row_stride, y.rows);
  for (int64_t row = 0; row < y.rows; ++row) {
    const Element* from = x.data + row * x.row_stride;
    Element* to = y.data + row * y.row_stride;
    // The C library writes whole lines without reading them first.
    constexpr int64_t kLongRow = 4096;
    if (x.column_stride == 1 && y.columns >= kLongRow) {
      __builtin_memmove(to, from, y.columns * sizeof(Element));
    } else if (x.column_stride == 1) {
      int64_t count = y.columns;
      for (; kHasLaneTiles && count >= 4 * kLanes; count -= 4 * kLanes, from += 4 * kLanes, to += 4 * kLanes) {
        NNACL_UNROLL for (int v = 0; v < 4; v += 2) {
          const Vec first = Load(from + v * kLanes), second = Load(from + (v + 1) * kLanes);
          Store(to + v * kLanes, first);
          Store(to + (v + 1) * kLanes, second);
        }
        asm("" ::: "memory");
      }
      ForEachVector(count, [&](int64_t i, auto part) {
        Vec value = Load(from + i, part);
        // Keeps the loop from becoming a call of memcpy, which costs more than a short row.
        asm("" ::: "memory");
        Store(to + i, value, part);
      });
    } else if (x.column_stride == 0) {
      LaneBits bits = 0;
      __builtin_memcpy(&bits, from, sizeof bits);
      ForEachVector(y.columns, [&](int64_t i, auto part) { Store(to + i, FromBits(Bits{} + bits), part); });
    } else {
      CopyOneByOne(from, x.column_stride, to, 1, y.columns);
    }
  }
}

void Interpolate(const Element* x, const Blend* blends, const Block& target) {
  const Block y = target;
  for (int64_t row = 0; row < y.rows; ++row) {
    const Element *low = x + blends[row].low, *high = x + blends[row].high;
    const float weight = blends[row].weight;
    Element* to = y.data + row * y.row_stride;
    if (y.columns == 1) {
      *to = weight == 0 ? *low : static_cast<Element>(*low * (1 - weight) + *high * weight);
      continue;
    }
    ForEachVector(y.columns, [&](int64_t i, auto part) {
      const Vec first = Load(low + i, part);
      Store(to + i, weight == 0 ? first : first * Splat(1 - weight) + Load(high + i, part) * Splat(weight), part);
    });
  }
}

}  // namespace nnacl::NNACL_TIER
