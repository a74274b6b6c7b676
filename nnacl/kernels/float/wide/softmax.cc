// Softmax, of whole rows and of the blocks of an attention.
#include "nnacl/kernels/float/wide/fold.h"
#include "nnacl/kernels/tier.h"
#include "nnacl/simd/math.h"

namespace nnacl::NNACL_TIER {
namespace {

// A mask's usual "minus infinity" is the lowest float32, which must not pass for an overflow of float16.
NNACL_INLINE Vec WithinRange(Vec score) {
  if constexpr (!kIsFloat16) return score;
  constexpr float kLowest = -65504;
  return score == -kInfinity ? score : Max(Splat(kLowest), score);
}

// Applies the mask to one vector of columns.
void MaskScores(const Block& scores, const MatrixOf<float>& mask, float max_fill, int64_t column) {
  Element* score = scores.data + column;
  const float* bias = mask.data + column * mask.column_stride;
  for (int64_t key = 0; key < scores.rows; ++key, score += scores.row_stride, bias += mask.row_stride) {
    const Vec term = mask.column_stride == 0 ? Splat(*bias) : Load(bias);
    Store(score, WithinRange(term <= max_fill ? term : Load(score) + term));
  }
}

// As most do that only hide the padding of a batch.
bool ChangesNothing(const MatrixOf<float>& mask, int64_t keys, float max_fill) {
  if (mask.column_stride != 0 || max_fill >= 0) return false;
  while (keys > 0 && mask.data[(keys - 1) * mask.row_stride] == 0) --keys;
  return keys == 0;
}

}  // namespace

void Softmax(const Matrix& x, const Block& y, bool logarithm) {
  const int64_t columns = y.columns;
  for (int64_t row = 0; row < y.rows; ++row) {
    const Element* from = x.data + row * x.row_stride;
    Element* to = y.data + row * y.row_stride;
    const Vec maximum = Fold<KeepingMax>(columns, [&](int64_t i, auto part) { return Load(from + i, part); });
    const Vec total = Fold<Adding>(columns, [&](int64_t i, auto part) {
      const Vec below = Load(from + i, part) - maximum, weight = Decay(below);
      Store(to + i, logarithm ? below : weight, part);
      return weight;
    });
    if (logarithm) {
      const Vec shift = Log(total);
      ForEachVector(columns, [&](int64_t i, auto part) { Store(to + i, Load(to + i, part) - shift, part); });
    } else {
      const Vec share = 1 / total;
      ForEachVector(columns, [&](int64_t i, auto part) { Store(to + i, Load(to + i, part) * share, part); });
    }
  }
}

void CapScores(const Block& scores, float softcap) {
  for (int64_t key = 0; key < scores.rows; ++key) {
    Element* row = scores.data + key * scores.row_stride;
    for (int64_t i = 0; i < scores.columns; i += kLanes) Store(row + i, Tanh(Load(row + i) / softcap) * softcap);
  }
}

void OnlineSoftmax(const ScoreBlock& given) {
  const auto [scores, mask, max_fill, maxima, totals, sums] = given;
  const bool masks = mask.data && !ChangesNothing(mask, scores.rows, max_fill);
  for (int64_t column = 0; column < scores.columns; column += kLanes) {
    if (masks) MaskScores(scores, mask, max_fill, column);
    const Vec old_maximum = Load(maxima + column);
    const Vec maximum =
        Max(FoldColumns<KeepingMax>(scores.data + column, scores.row_stride, scores.rows, Whole{}), old_maximum);
    Store(maxima + column, maximum);
    // While every score is masked out, the weights are to be zero and not NaN.
    const Vec origin = maximum == -kInfinity ? Vec{} : maximum, fade = Decay(old_maximum - origin);
    Vec total{};
    Element* score = scores.data + column;
    _Pragma("GCC unroll 4") for (int64_t key = 0; key < scores.rows; ++key, score += scores.row_stride) {
      const Vec weight = Decay(Load(score) - origin);
      Store(score, weight);
      total += weight;
    }
    Store(totals + column, Fma(Load(totals + column), fade, total));
    Element* sum = sums.data + column;
    for (int64_t row = 0; row < sums.rows; ++row, sum += sums.row_stride) Store(sum, Load(sum) * fade);
  }
}

}  // namespace nnacl::NNACL_TIER
