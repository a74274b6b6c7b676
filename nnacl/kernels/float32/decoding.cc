// Attention on a KV cache. With one query, the lanes lie along a key, and then along the keys:
//
//   for each vector of keys      scores = the sums of the lanes of (key * query)
//   weights = online softmax(scores)
//   for each four vectors of the values' width, and each value      sums += weight * value
#include "nnacl/core/cache.h"
#include "nnacl/kernels/float/wide/fold.h"
#include "nnacl/kernels/tier.h"
#include "nnacl/simd/int8.h"
#include "nnacl/simd/math.h"

namespace nnacl::NNACL_TIER {
namespace {

using CacheType = CacheRows::Type;

template <CacheType kType>
NNACL_INLINE Vec LoadCached(const uint8_t* row, int64_t column) {
  if constexpr (kType == CacheType::kFloat32) return Load(reinterpret_cast<const float*>(row) + column);
  if constexpr (kType == CacheType::kFloat16) return LoadFloat16(row + 2 * column);
  return ToFloats(LoadBytes(row + column)) - float{kCacheZeroPoint};
}

// Fetches what goes with the rows from `first` up to `end`.
NNACL_INLINE void FetchUpcoming(const CacheRows& rows, int64_t first, int64_t end) {
  constexpr uintptr_t kLine = 64;
  const uintptr_t start = reinterpret_cast<uintptr_t>(rows.data) + rows.upcoming;
  for (uintptr_t at = (start + first * rows.upcoming_per_row + kLine - 1) & -kLine;
       at < start + end * rows.upcoming_per_row; at += kLine)
    __builtin_prefetch(reinterpret_cast<const void*>(at));
}

// Lane i of the result is the sum of the lanes of vector i.
template <int kDistance = kLanes / 2>
NNACL_INLINE Vec SumEach(Vec (&vectors)[kLanes]) {
  NNACL_UNROLL for (int i = 0; i < kDistance; ++i) {
    SwapCorners<kDistance>(vectors[i], vectors[i + kDistance], kEachLane);
    vectors[i] += vectors[i + kDistance];
  }
  if constexpr (kDistance > 1) return SumEach<kDistance / 2>(vectors);
  return vectors[0];
}

template <CacheType kType>
void ScoreKeys(const float* query, const CacheRows& keys, int64_t count, float* scores) {
  int64_t first = 0;
  for (; first + kLanes <= count; first += kLanes) {
    Vec products[kLanes];
    NNACL_UNROLL for (Vec& product : products) product = Vec{};
    FetchUpcoming(keys, first, first + kLanes);
    for (int64_t column = 0; column < keys.width; column += kLanes) {
      const Vec part = Load(query + column);
      const uint8_t* row = keys.data + first * keys.row_stride;
      NNACL_UNROLL for (Vec& product : products) {
        product = Fma(LoadCached<kType>(row, column), part, product);
        row += keys.row_stride;
        // Otherwise each row takes a register.
        asm("" : "+r"(row));
      }
    }
    Store(scores + first, SumEach(products));
  }
  Store(scores + first, Vec{});
  for (; first < count; ++first) {
    Vec product{};
    for (int64_t column = 0; column < keys.width; column += kLanes)
      product = Fma(LoadCached<kType>(keys.data + first * keys.row_stride, column), Load(query + column), product);
    scores[first] = SumOfLanes(product)[0];
  }
}

template <CacheType kType, int kVectors>
NNACL_INLINE void AddValues(const float* weights, const CacheRows& values, int64_t count, int64_t column, Vec fade,
                            float* sums) {
  constexpr int64_t kFetchedAtOnce = 8;
  // Two values at a time, so that a sum does not wait for itself. After an odd count comes a weight of 0.
  Vec even[kVectors], odd[kVectors];
  NNACL_UNROLL for (int v = 0; v < kVectors; ++v) even[v] = odd[v] = Vec{};
  for (int64_t i = 0; i < count; i += 2) {
    const uint8_t *row = values.data + i * values.row_stride, *next = i + 1 < count ? row + values.row_stride : row;
    if (column == 0 && i % kFetchedAtOnce == 0) FetchUpcoming(values, i, i + kFetchedAtOnce);
    NNACL_UNROLL for (int v = 0; v < kVectors; ++v) {
      even[v] = Fma(LoadCached<kType>(row, column + v * kLanes), Splat(weights[i]), even[v]);
      odd[v] = Fma(LoadCached<kType>(next, column + v * kLanes), Splat(weights[i + 1]), odd[v]);
    }
  }
  NNACL_UNROLL for (int v = 0; v < kVectors; ++v) {
    float* sum = sums + column + v * kLanes;
    Store(sum, Fma(Load(sum), fade, even[v] + odd[v]));
  }
}

template <CacheType kType>
void AddAllValues(const float* weights, const CacheRows& values, int64_t count, Vec fade, float* sums) {
  constexpr int kVectors = 4;
  int64_t column = 0;
  for (; column + kVectors * kLanes <= values.width; column += kVectors * kLanes)
    AddValues<kType, kVectors>(weights, values, count, column, fade, sums);
  if constexpr (kVectors * kLanes > kPanel) {
    for (; column < values.width; column += kLanes) AddValues<kType, 1>(weights, values, count, column, fade, sums);
  }
}

template <CacheType kType>
void WidenRows(const CacheRows& x, const Block& y) {
  for (int64_t row = 0; row < y.rows; ++row) {
    const float scale = kType == CacheType::kUInt8 ? x.scales.data[row * x.scales.row_stride] : 1;
    for (int64_t i = 0; i < x.width; i += kLanes)
      Store(y.data + row * y.row_stride + i, LoadCached<kType>(x.data + row * x.row_stride, i) * scale);
  }
}

void ScaleByRows(const CacheRows& rows, int64_t count, float* numbers) {
  for (int64_t i = 0; rows.scales.data && i < count; ++i) numbers[i] *= rows.scales.data[i * rows.scales.row_stride];
}

}  // namespace

void AttendWithOneQuery(const OneQuery& query, const CacheRows& keys, const CacheRows& values, int64_t count) {
  using enum CacheRows::Type;
  alignas(64) float scores[kMaxKeysOfOneQuery + kLanes];
  (keys.type == kFloat32   ? ScoreKeys<kFloat32>
   : keys.type == kFloat16 ? ScoreKeys<kFloat16>
                           : ScoreKeys<kUInt8>)(query.query, keys, count, scores);
  ScaleByRows(keys, count, scores);
  for (int64_t i = 0; i < count; i += kLanes) Store(scores + i, Load(scores + i) * query.scale);
  for (int64_t i = 0; query.mask.data && i < count; ++i) {
    const float term = query.mask.data[i * query.mask.row_stride];
    scores[i] = term <= query.max_fill ? term : scores[i] + term;
  }
  const Vec old_maximum = Splat(*query.maximum);
  const Vec maximum =
      Max(Fold<KeepingMax>(count, [&](int64_t i, auto /*part*/) { return Load(scores + i); }), old_maximum);
  // While every score is masked out, the weights are to be zero and not NaN.
  const Vec origin = maximum == -kInfinity ? Vec{} : maximum, fade = Decay(old_maximum - origin);
  for (int64_t i = 0; i < count; i += kLanes) Store(scores + i, Decay(Load(scores + i) - origin));
  *query.maximum = maximum[0];
  *query.total =
      *query.total * fade[0] + Fold<Adding>(count, [&](int64_t i, auto /*part*/) { return Load(scores + i); })[0];
  ScaleByRows(values, count, scores);
  scores[count] = 0;
  (values.type == kFloat32   ? AddAllValues<kFloat32>
   : values.type == kFloat16 ? AddAllValues<kFloat16>
                             : AddAllValues<kUInt8>)(scores, values, count, fade, query.sums);
}

void WidenCacheRows(const CacheRows& x, const Block& y) {
  (x.type == CacheType::kFloat16 ? WidenRows<CacheType::kFloat16> : WidenRows<CacheType::kUInt8>)(x, y);
}

}  // namespace nnacl::NNACL_TIER
