// Finds the largest elements. It compares keys, which are integers in the order of the numbers.
#include "nnacl/kernels/short_rows.h"
#include "nnacl/kernels/tier.h"
#include "nnacl/simd/int8.h"

namespace nnacl::NNACL_TIER {
namespace {

using Keys = SignedBits;

constexpr int32_t kInfinityKey = 0x7F80'0000, kAboveAll = kInfinityKey + 1, kBelowAll = INT32_MIN;

struct Order {
  // Both zeros have the key 0.
  NNACL_INLINE Keys KeysOf(Vec x) const {
    const auto magnitudes = Keys(BitsOf(Abs(x))), signs = (Keys(x) >> 31) ^ flip;
    return magnitudes > kInfinityKey ? Keys{} + of_nan : (magnitudes ^ signs) - signs;
  }

  // -1 if smaller numbers are better.
  int32_t flip, of_nan;
};

template <int... kLane>
constexpr Keys LaneNumbers(std::integer_sequence<int, kLane...> /*lanes*/) {
  return Keys{kLane...};
}

int32_t Largest(Keys x) {
  return Keys(AcrossLanes(Vec(x), [](Vec a, Vec b) { return Vec(Keys(a) > Keys(b) ? Keys(a) : Keys(b)); }))[0];
}

void InsertInOrder(Ranked* items, int64_t count, Ranked item) {
  for (; count > 0 && items[count - 1].key > item.key; --count) items[count] = items[count - 1];
  items[count] = item;
}

// So few are kept in order as they come.
constexpr int64_t kFewRanked = 24;

// A stable radix sort, by four digits of 8 bits.
void SortByKeys(Ranked* items, Ranked* spare, int64_t count) {
  if (count <= kFewRanked) {
    for (int64_t i = 1; i < count; ++i) InsertInOrder(items, i, items[i]);
    return;
  }
  uint32_t starts[4][256]{};
  for (int64_t i = 0; i < count; ++i) {
    NNACL_UNROLL for (int digit = 0; digit < 4; ++digit)++ starts[digit][items[i].key >> 8 * digit & 0xFF];
  }
  for (int digit = 0; digit < 4; ++digit) {
    uint32_t total = 0;
    for (uint32_t& start : starts[digit]) start = (total += start) - start;
    const Ranked* from = digit % 2 == 0 ? items : spare;
    Ranked* to = digit % 2 == 0 ? spare : items;
    for (int64_t i = 0; i < count; ++i) to[starts[digit][from[i].key >> 8 * digit & 0xFF]++] = from[i];
  }
}

}  // namespace

void FindExtremeOfEachRow(const Matrix& x, int64_t rows, int64_t columns, const Extreme& extreme) {
  if (AreShortRows(columns)) {
    return ForEachTransposed(x, rows, columns, [&](int64_t first, const Matrix& lines, int64_t count) {
      const auto from = [&](auto* results) { return results ? results + first : nullptr; };
      FindExtremeOfEachColumn(lines, nullptr, columns, count,
                              {extreme.smallest, extreme.last, from(extreme.indices), from(extreme.values)});
    });
  }
  const Order order{extreme.smallest ? -1 : 0, kAboveAll};
  const int32_t tie = extreme.last ? 1 : 0, direction = extreme.last ? 0 : -1;
  for (int64_t row = 0; row < rows; ++row) {
    const float* from = x.data + row * x.row_stride;
    Keys best = Keys{} + kBelowAll, winners{}, places = LaneNumbers(kEachLane);
    ForEachVector(columns, [&](int64_t i, auto part) {
      const Keys keys = order.KeysOf(Load(from + i, part));
      const auto wins = (keys + tie > best) & (places < static_cast<int32_t>(columns));
      best = wins ? keys : best;
      winners = wins ? places : winners;
      places += kLanes;
    });
    // The largest complement is that of the first place.
    const int32_t winner = Largest(best == Largest(best) ? winners ^ direction : Keys{} + kBelowAll) ^ direction;
    if (extreme.indices) extreme.indices[row] = winner;
    if (extreme.values) extreme.values[row] = from[winner];
  }
}

void FindExtremeOfEachColumn(const Matrix& x, const int64_t* offsets, int64_t rows, int64_t columns,
                             const Extreme& extreme) {
  const Order order{extreme.smallest ? -1 : 0, kAboveAll};
  const int32_t tie = extreme.last ? 1 : 0;
  const auto start = [&](int64_t row) { return x.data + (offsets ? offsets[row] : row * x.row_stride); };
  // Each row is read as one stream, past a band of results that stays in L1.
  constexpr int64_t kBand = 1024;
  Keys best[kBand / kLanes], winners[kBand / kLanes];
  for (int64_t left = 0; left < columns; left += kBand) {
    const int64_t width = Min(kBand, columns - left);
    for (int32_t row = 0; row < rows; ++row) {
      const float* from = start(row) + left;
      ForEachVector(width, [&](uint64_t i, auto part) {
        const Keys keys = order.KeysOf(Load(from + i, part)), before = row == 0 ? Keys{} + kBelowAll : best[i / kLanes];
        best[i / kLanes] = keys + tie > before ? keys : before;
        winners[i / kLanes] = row == 0 ? Keys{} : keys + tie > before ? Keys{} + row : winners[i / kLanes];
      });
    }
    for (uint64_t i = 0; extreme.values && i < static_cast<uint64_t>(width); ++i)
      extreme.values[left + i] = start(winners[i / kLanes][i % kLanes])[left + i];
    for (uint64_t i = 0; extreme.indices && i < static_cast<uint64_t>(width); ++i)
      extreme.indices[left + i] = winners[i / kLanes][i % kLanes];
  }
}

void Rank(const Ranking& ranking, int64_t& found) {
  const auto [x, size, count, smallest, leaves_out_nan, floor, items] = ranking;
  const Order order{smallest ? -1 : 0, leaves_out_nan ? kBelowAll : smallest ? -kAboveAll : kAboveAll};
  const int64_t capacity = RankingCapacity(size, count);
  // A candidate has to be better than this. Nothing is better than NaN.
  int32_t bar = floor ? Order{order.flip, kAboveAll}.KeysOf(Splat(*floor))[0] : kBelowAll;
  // It turns a key into one that is lower the better it is, and back.
  constexpr uint32_t kReversal = 0x7FFF'FFFF;
  int64_t held = 0;
  for (int64_t i = 0; i < size; i += kLanes) {
    const Keys keys = order.KeysOf(Load(x + i, Part(size - i)));
    for (uint32_t lanes = MaskOfLanes(keys > bar, kEachLane); lanes != 0; lanes &= lanes - 1) {
      const int lane = __builtin_ctz(lanes);
      if (i + lane >= size || keys[lane] <= bar) continue;
      const Ranked item{keys[lane] ^ kReversal, static_cast<uint32_t>(i + lane)};
      if (count <= kFewRanked) {
        InsertInOrder(items, Min(held, count - 1), item);
        if (++held < count) continue;
      } else {
        items[held] = item;
        if (++held < capacity || capacity == size) continue;
        SortByKeys(items, items + capacity, held);
      }
      held = count;
      bar = static_cast<int32_t>(items[count - 1].key ^ kReversal);
    }
  }
  if (count > kFewRanked) SortByKeys(items, items + capacity, held);
  found = Min(held, count);
}

}  // namespace nnacl::NNACL_TIER
