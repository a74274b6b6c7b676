// Matrix products in float64 and int32, and of a matrix and a vector. A tile takes dot products along the depth, so
// neither operand is packed:
//
//   for each few rows of b          they stay in L1
//     for each few rows of a        a vector of partial sums for each pair, which is added up at the end
#include "nnacl/kernels/typed/loop.h"

namespace nnacl::NNACL_TIER {
namespace {

// With a vector of each row of `a`, and one of `b`, the sums fill 29 of 32 registers or 16 of 16.
constexpr int kRowsOfA = kTileVectors == 4 ? 4 : 3, kRowsOfB = kTileVectors == 4 ? 6 : 4;

template <typename T, int kRows>
class DotTile {
 public:
  typedef T Vector __attribute__((vector_size(sizeof(Vec)), aligned(sizeof(T)), may_alias));
  static constexpr int64_t kWidth = sizeof(Vec) / sizeof(T);

  // Beyond the last row of `b`, it takes that one again.
  [[gnu::noinline]] static void Run(const RowProducts& products, int64_t row, int64_t column) {
    const int64_t depth = products.depth, columns = Min(kRowsOfB, products.y.columns - column);
    const T *a[kRows], *b[kRowsOfB];
    NNACL_UNROLL for (int r = 0; r < kRows; ++r) a[r] =
        static_cast<const T*>(products.a) + (row + r) * products.a_stride;
    NNACL_UNROLL for (int c = 0; c < kRowsOfB; ++c) b[c] =
        static_cast<const T*>(products.b) + (column + Min(c, columns - 1)) * products.b_stride;
    Vector sums[kRows][kRowsOfB];
    NNACL_UNROLL for (int i = 0; i < kRows * kRowsOfB; ++i) sums[i / kRowsOfB][i % kRowsOfB] = Vector{};
    int64_t k = 0;
    for (; k + kWidth <= depth; k += kWidth) {
      Vector left[kRows];
      NNACL_UNROLL for (int r = 0; r < kRows; ++r) left[r] = *reinterpret_cast<const Vector*>(a[r] + k);
      NNACL_UNROLL for (int c = 0; c < kRowsOfB; ++c) {
        const Vector right = *reinterpret_cast<const Vector*>(b[c] + k);
        NNACL_UNROLL for (int r = 0; r < kRows; ++r) sums[r][c] = MultiplyAdd(left[r], right, sums[r][c]);
      }
    }
    Vector lanes[kRows][kRowsOfB];
    NNACL_UNROLL for (int i = 0; i < kRows * kRowsOfB; ++i) lanes[i / kRowsOfB][i % kRowsOfB] =
        sums[i / kRowsOfB][i % kRowsOfB];
    const T* bias = static_cast<const T*>(products.bias);
    for (int r = 0; r < kRows; ++r) {
      T* y = static_cast<T*>(products.y.data) + (row + r) * products.y.row_stride + column;
      for (int c = 0; c < columns; ++c) {
        T total = Total<kWidth / 2>(lanes[r][c], std::make_integer_sequence<int, kWidth>());
        for (int64_t i = k; i < depth; ++i) total += a[r][i] * b[c][i];
        y[c] = bias ? total + bias[column + c] : total;
      }
    }
  }

 private:
  NNACL_INLINE static Vector MultiplyAdd(Vector a, Vector b, Vector c) {
#ifdef NNACL_SIMD_HAS_FLOAT64_FMA
    if constexpr (std::is_same_v<T, double>) return Fma(Doubles(a), Doubles(b), Doubles(c));
#endif
    if constexpr (std::is_same_v<T, float>) return Fma(Vec(a), Vec(b), Vec(c));
    return a * b + c;
  }

  template <int kDistance, int... kLane>
  NNACL_INLINE static T Total(Vector x, std::integer_sequence<int, kLane...> lanes) {
    if constexpr (kDistance == 0) {
      return x[0];
    } else {
      return Total<kDistance / 2>(x + __builtin_shufflevector(x, x, (kLane ^ kDistance)...), lanes);
    }
  }
};

template <typename T, int kRows>
void MultiplyInTiles(const RowProducts& products) {
  for (int64_t column = 0; column < products.y.columns; column += kRowsOfB) {
    int64_t row = 0;
    for (; row + kRows <= products.y.rows; row += kRows) DotTile<T, kRows>::Run(products, row, column);
    for (; row < products.y.rows; ++row) DotTile<T, 1>::Run(products, row, column);
  }
}

}  // namespace

void MultiplyRows(const RowProducts& products) {
  if (Enabled(DataType_Float64) && products.dtype == DataType_Float64)
    return MultiplyInTiles<double, kRowsOfA>(products);
  if (products.dtype == DataType_Float32) return MultiplyInTiles<float, 1>(products);
  // Unsigned sums wrap. Multiplying them is so slow that a taller tile gains nothing.
  if (Enabled(DataType_Int32)) MultiplyInTiles<uint32_t, 1>(products);
}

}  // namespace nnacl::NNACL_TIER
