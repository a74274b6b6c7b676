// Reductions and normalisations.
#include "nnacl/kernels/float/wide/fold.h"
#include "nnacl/kernels/short_rows.h"

namespace nnacl::NNACL_TIER {
namespace {

template <typename Visit>
NNACL_INLINE void WithCombine(Reduction reduction, const Visit& visit) {
  // A softmax takes maxima, and a trainer norms.
  constexpr bool kHasAll =
      Enabled(Variant::kReductions) || kHasTraining || kAnyEnabled<PrimType_Softmax, PrimType_LogSoftmax>;
  // clang-format off
  switch (kHasAll ? reduction : Reduction::kSum) {
    case Reduction::kSum:        return visit(Adding{}, AsItIs{});
    case Reduction::kMax:        return visit(KeepingLarger{}, AsItIs{});
    case Reduction::kMin:        return visit(KeepingSmaller{}, AsItIs{});
    case Reduction::kProduct:    return visit(Multiplying{}, AsItIs{});
    case Reduction::kSumSquares: return visit(Adding{}, [](Vec x) { return x * x; });
    case Reduction::kAbsSum:     return visit(Adding{}, [](Vec x) { return Abs(x); });
  }
  // clang-format on
}

// Elements that stay there from one pass to the next.
constexpr int64_t kNormalizedInL1 = 4096;

}  // namespace

void ReduceEachRow(Reduction reduction, const Matrix& x, int64_t rows, int64_t columns, float scale, Element* y) {
  if (!kIsFloat16 && AreShortRows(columns)) {
    return ForEachTransposed(x, rows, columns, [&](int64_t first, const Matrix& lines, int64_t count) {
      ReduceEachColumn(reduction, lines, columns, count, scale, y + first);
    });
  }
  WithCombine(reduction, [&]<typename Combine>(Combine, auto term) {
    for (int64_t row = 0; row < rows; ++row) {
      const Element* from = x.data + row * x.row_stride;
      y[row] = scale * Fold<Combine>(columns, [&](int64_t i, auto part) { return term(Load(from + i, part)); })[0];
    }
  });
}

void ReduceEachColumn(Reduction reduction, const Matrix& x, int64_t rows, int64_t columns, float scale, Element* y) {
  // A band of rows is read while it is in cache. Its height grows with the root of the count, as does the error.
  const int64_t band = Max(64, static_cast<int64_t>(__builtin_sqrtf(static_cast<float>(rows))));
  WithCombine(reduction, [&]<typename Combine>(Combine combine, auto term) {
    if constexpr (kIsFloat16) {
      // A partial sum would not fit in the result, so it stays in a register.
      return ForEachVector(columns, [&](int64_t i, auto part) {
        Store(y + i, FoldColumns<Combine>(x.data + i, x.row_stride, rows, part, term) * scale, part);
      });
    }
    for (int64_t row = 0; row < rows; row += band) {
      for (int64_t i = 0; i < columns; i += kLanes) {
        const Part part(columns - i);
        Vec total =
            FoldColumns<Combine>(x.data + row * x.row_stride + i, x.row_stride, Min(band, rows - row), part, term);
        if (row > 0) total = combine(total, Load(y + i, part));
        Store(y + i, row + band < rows ? total : total * scale, part);
      }
    }
  });
}

// The variance is taken about the mean in a second pass, so a large offset costs no accuracy.
void Normalize(const Matrix& x, const Block& y, const Element* scale, const Element* bias, float epsilon, bool centre) {
  const int64_t columns = y.columns;
  const auto count = static_cast<float>(columns);
  // A few short rows go through each pass together, and have a lane each for their statistics.
  const int64_t batch = Min(kLanes, Max(kNormalizedInL1 / columns, 1));
  for (int64_t first = 0; first < y.rows; first += batch) {
    const int64_t rows = Min(batch, y.rows - first);
    const Matrix band{x.data + first * x.row_stride, x.row_stride};
    float means[kLanes]{}, gains[kLanes], shifts[kLanes]{};
    const auto mean_of_each_row = [&](auto term) __attribute__((always_inline)) {
      Vec sums[kLanes]{};
      for (int64_t row = 0; row < rows; ++row) {
        const Element* from = band.data + row * band.row_stride;
        const float mean = means[row];
        sums[row] =
            FoldInLanes<Adding>(columns, [&](int64_t i, auto part) { return term(Load(from + i, part) - mean); });
      }
      return SumOfEach(sums) / count;
    };
    if (centre) Store(means, mean_of_each_row(AsItIs{}));
    Vec variance = mean_of_each_row([](Vec offset) { return offset * offset; });
    // Far from zero, what rounding has taken from the mean is a noticeable share of the deviation.
    if (const auto is_far = Load(means) * Load(means) > 64 * variance; MaskOfLanes(is_far, kEachLane) != 0) {
      const Vec shift = is_far ? -mean_of_each_row(AsItIs{}) : Vec{};
      variance = Max(Vec{}, variance - shift * shift);
      Store(shifts, shift);
    }
    Store(gains, 1 / Sqrt(variance + epsilon));
    for (int64_t row = 0; row < rows; ++row) {
      const Element* from = band.data + row * band.row_stride;
      const float mean = means[row], gain = gains[row], shift = shifts[row] * gain;
      Element* to = y.data + (first + row) * y.row_stride;
      ForEachVector(columns, [&](int64_t i, auto part) {
        const Vec unit = Fma(Load(from + i, part) - mean, Splat(gain), Splat(shift));
        Store(to + i, Fma(unit, scale ? Load(scale + i, part) : Splat(1), bias ? Load(bias + i, part) : Vec{}), part);
      });
    }
  }
}

}  // namespace nnacl::NNACL_TIER
