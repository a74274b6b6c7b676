// Ranks integers and float64 by keys, which are int64 in the same order.
#include "nnacl/kernels/typed/loop.h"

namespace nnacl::NNACL_TIER {
namespace {

template <typename T>
NNACL_INLINE int64_t KeyOf(T x, int64_t flip, int64_t of_nan) {
  if constexpr (std::is_integral_v<T>) {
    return x ^ flip;
  } else {
    // Both zeros have the key 0.
    const auto bits = __builtin_bit_cast(int64_t, x);
    const int64_t sign = (bits >> 63) ^ flip;
    return IsNan(x) ? of_nan : ((bits & INT64_MAX) ^ sign) - sign;
  }
}

}  // namespace

void MakeKeys(const KeyOrder& order, const void* x, int64_t count, int64_t* keys, int64_t& largest) {
  WithType<kOtherNumbers>(order.dtype, [&]<typename T>(T) {
    const int64_t flip = order.smallest ? -1 : 0, of_nan = order.of_nan;
    int64_t best = INT64_MIN;
    NNACL_VECTORIZE for (int64_t i = 0; i < count; ++i) best =
        Max(best, keys[i] = KeyOf(static_cast<const T*>(x)[i], flip, of_nan));
    largest = best;
    return NNACL_OK;
  });
}

void KeepLargerKeys(const int64_t* keys, int64_t count, int64_t index, bool wins_ties, int64_t* best,
                    int64_t* winners) {
  NNACL_VECTORIZE for (int64_t i = 0; i < count; ++i) {
    const int64_t key = keys[i], before = best[i], winner = winners[i];
    winners[i] = (key > before) | (wins_ties & (key == before)) ? index : winner;
    best[i] = Max(key, before);
  }
}

}  // namespace nnacl::NNACL_TIER
