// Softmax, of whole rows and of the blocks of an attention.
#include "nnacl/kernels/fold.h"
#include "nnacl/kernels/tier.h"
#include "nnacl/simd/math.h"

namespace nnacl::NNACL_TIER {
namespace {

void MultiplyRow(float* row, int64_t count, Vec factor) {
  ForEachVector(count, [&](int64_t i, auto part) { Store(row + i, Load(row + i, part) * factor, part); });
}

// Scales and masks a row of scores in place, and returns the largest.
NNACL_INLINE float PrepareScores(float* scores, int64_t count, float scale, const float* mask) {
  return Fold<KeepingPeak>(count, [&](int64_t i, auto part) {
    const Vec score = Fma(Load(scores + i, part), Splat(scale), mask ? Load(mask + i, part) : Vec{});
    Store(scores + i, score, part);
    return score;
  })[0];
}

}  // namespace

void Softmax(const Matrix& x, const Block& y, bool logarithm) {
  const int64_t columns = y.columns;
  for (int64_t row = 0; row < y.rows; ++row) {
    const float* from = x.data + row * x.row_stride;
    float* to = y.data + row * y.row_stride;
    const Vec peak = Fold<KeepingPeak>(columns, [&](int64_t i, auto part) { return Load(from + i, part); });
    const Vec total = Fold<Adding>(columns, [&](int64_t i, auto part) {
      const Vec below = Load(from + i, part) - peak, weight = Decay(below);
      Store(to + i, logarithm ? below : weight, part);
      return weight;
    });
    if (logarithm) {
      const Vec shift = Log(total);
      ForEachVector(columns, [&](int64_t i, auto part) { Store(to + i, Load(to + i, part) - shift, part); });
    } else {
      MultiplyRow(to, columns, 1 / total);
    }
  }
}

void WeighScores(const ScoreBlock& block) {
  for (int64_t row = 0; row < block.scores.rows; ++row) {
    float* scores = block.scores.data + row * block.scores.row_stride;
    const int64_t seen = Min(Max(block.visible + row, 0), block.scores.columns);
    const float* mask = block.mask.data ? block.mask.data + row * block.mask.row_stride : nullptr;
    const float old_peak = block.peaks[row], new_peak = PrepareScores(scores, seen, block.scale, mask);
    const float peak = block.peaks[row] = new_peak > old_peak ? new_peak : old_peak;
    // While every score is masked out, the weights are to be zero and not NaN.
    const Vec origin = Splat(peak == -kInfinity ? 0 : peak);
    const Vec total = Fold<Adding>(seen, [&](int64_t i, auto part) {
      const Vec weight = Decay(Load(scores + i, part) - origin);
      Store(scores + i, weight, part);
      return weight;
    });
    ForEachVector(block.scores.columns - seen, [&](int64_t i, auto part) { Store(scores + seen + i, Vec{}, part); });
    const Vec fade = Decay(old_peak - origin);
    block.totals[row] = block.totals[row] * fade[0] + total[0];
    MultiplyRow(block.sums.data + row * block.sums.row_stride, block.sums.columns, fade);
  }
}

}  // namespace nnacl::NNACL_TIER
