// Flash attention: by blocks of queries and keys, with the softmax brought up to date as the keys go by. No thread
// holds more than one block of scores, so memory grows linearly with the length.
//
// Both products are computed transposed, with the queries as columns. So keys and values are read where they lie, and
// the softmax works down the lanes.
//
//   for each task: some heads of one group, and a span of blocks of queries      their state stays in L2
//     for each block of keys, and each of those blocks of queries
//       scores = keys x queries;  weights = online softmax(scores);  sums += values' x weights
//
// With relative tables, a query's scores with their keys are computed once, and added along the diagonals. The weights
// on those diagonals are kept below the sums, where the softmax rescales them too, and multiply their values at the
// end.
//
// A hidden key has the weight 0, and 0 times NaN or infinity is NaN. So a block of queries whose results are not finite
// is computed once more, with such values kept out of the product. Finite inputs pay only for the test.
#ifndef NNACL_DRIVERS_ATTENTION_H_
#define NNACL_DRIVERS_ATTENTION_H_

#include <bitset>
#include <cmath>
#include <limits>

#include "nnacl/drivers/floats.h"
#include "nnacl/drivers/kv_layout.h"

namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT {

struct Attention {
  enum Operand {
    kQueries,
    kKeys,
    kValues,
    kMask,
    kSinks,
    kKeyScales,
    kValueScales,
    kRelativeKeys,
    kRelativeValues,
    kY
  };

  // Their scores about fill L1.
  static constexpr Index kKeysPerBlock = 144;
  // The widest tile of any tier.
  static constexpr int kMaxPitch = 64;

  void Run(const Frame& frame) const;

  // The heads of a group share their keys.
  Index batch, groups, keys;
  // Of each relative table, or 0.
  Index relative_rows;
  KvLayout k, v;
  HeadStrides q_strides, mask_strides, y_strides;
  float scale, softcap, max_fill;
  bool causal, skips_masked, zero_nan_rows, zero_masked_rows;
  // The columns of a block; and the rows' stride in a copy of the keys and of the values.
  Index pitch, key_pitch, value_pitch;
  // Otherwise the first pass reads them where they lie.
  bool copies_values;
  // A span is some of the blocks of queries.
  Partition query_blocks, head_blocks, spans;
  std::span<const int32_t> key_offsets, value_offsets, copy_offsets, relative_offsets;
  // The size of what a block of queries carries, and places in scratch memory.
  Index state_size, states, scores, keys_copy, masks, values;
};

inline constexpr float kMaskedOut = -std::numeric_limits<float>::infinity();

inline bool AllFinite(const auto* data, Index count, Index stride) {
  for (Index i = 0; i < count; ++i) {
    if (!std::isfinite(float{data[i * stride]})) return false;
  }
  return true;
}

using Mask = MatrixOf<float>;

inline float TermOf(const Mask& mask, Index key, Index column) {
  return mask.data ? mask.data[key * mask.row_stride + column * mask.column_stride] : 0;
}

class AttentionRun {
 public:
  AttentionRun(const Attention& call, const Frame& frame) : call_(call), frame_(frame) {}

  void Run() const {
    const Index groups = call_.groups, blocks = call_.head_blocks.parts() * call_.spans.parts();
    frame_.ForEach(call_.batch * groups * blocks, [&](Index task, Element* scratch) {
      const Index item = task / blocks / groups, group = task / blocks % groups;
      const Index heads = task % blocks / call_.spans.parts(), span = task % call_.spans.parts(),
                  first_head = call_.head_blocks.begin(heads);
      const auto for_each_block = [&](const auto& visit) {
        Element* state = scratch + call_.states;
        for (Index part = call_.spans.begin(span); part < call_.spans.end(span); ++part, state += call_.state_size) {
          const Index first = call_.query_blocks.begin(part);
          const Queries queries{item, group * heads_per_group_ + first_head, call_.head_blocks.end(heads) - first_head,
                                first, call_.query_blocks.end(part) - first};
          visit(queries, StateAt(state, queries));
        }
      };
      for_each_block([&](const Queries& queries, const State& state) { Begin(queries, state); });
      const Index end = KeysSeenBefore(call_.query_blocks.end(call_.spans.end(span) - 1));
      for (Index key = 0; key < end; key += key_block_) {
        const Index rows = Min(key_block_, end - key);
        const Matrix keys = KeysOf(item, group, key, rows, scratch);
        const Values values = ValuesOf(item, group, key, rows, call_.copies_values, scratch);
        for_each_block(
            [&](const Queries& queries, const State& state) { Absorb(queries, state, key, keys, values, scratch); });
      }
      for_each_block([&](const Queries& queries, const State& state) {
        if (NeedsSecondPass(queries, state)) SecondPass(queries, state, scratch);
        WriteOutput(queries, state);
      });
    });
  }

 private:
  // The columns of a block: some queries of one head after another.
  struct Queries {
    Index OffsetIn(const HeadStrides& strides, Index head) const {
      return item * strides[0] + (first_head + head) * strides[1] + first * strides[2];
    }

    Index columns() const { return heads * count; }

    Index item, first_head, heads, first, count;
  };

  // What a block of queries carries from one block of keys to the next. ScoreBlock describes the last three.
  struct State {
    Block q, relative_scores, sums;
    float *maxima, *totals;
  };

  // A block of values, and where each of its rows starts.
  struct Values {
    Matrix rows;
    const int32_t* offsets;
  };

  static bool IsNarrow(const KvLayout& layout) { return kElementSize == 4 && layout.type != CacheRows::Type::kFloat32; }

  Matrix RowsOf(Attention::Operand operand, const KvLayout& layout, Index item, Index group, Index first) const {
    return {frame_.data(operand) + KvLayout::OffsetIn(layout.strides, item, group, first), layout.strides[2],
            layout.strides[3]};
  }

  // Copies a part of the last axis of q or the mask, as the rows of a block.
  template <typename T>
  void Gather(const Queries& queries, const T* data, const HeadStrides& strides, Index rows, T* block) const {
    for (Index head = 0; head < queries.heads; ++head) {
      const MatrixOf<T> from{data + queries.OffsetIn(strides, head), strides[3], strides[2]};
      const BlockOf<T> to{block + head * queries.count, pitch_, rows, queries.count};
      if constexpr (std::is_same_v<T, Element>) {
        frame_.kernels.Copy(from, to);
      } else {
        frame_.all_kernels.Copy(from, to);
      }
    }
  }

  Mask MaskOf(const Queries& queries, Index key, Index keys, Element* scratch) const {
    if (!mask_) return {};
    const HeadStrides& strides = call_.mask_strides;
    const float* data = mask_ + key * strides[3];
    if (strides[2] == 0 && (strides[1] == 0 || queries.heads == 1))
      return {data + queries.OffsetIn(strides, 0), strides[3], 0};
    auto* block = reinterpret_cast<float*>(scratch);
    Gather<float>(queries, data, strides, keys, block);
    return {block, pitch_};
  }

  void HideFuture(const Queries& queries, Index key, const Block& scores) const {
    for (Index row = 0; row < scores.rows; ++row) {
      const Index hidden = Min(key + row - (queries.first + keys_ - queries_), queries.count);
      for (Index head = 0; hidden > 0 && head < queries.heads; ++head)
        std::fill_n(scores.data + row * pitch_ + head * queries.count, hidden, kMaskedOut);
    }
  }

  State StateAt(Element* memory, const Queries& queries) const {
    const Index columns = RoundUp(queries.columns(), frame_.kernels.lanes);
    Element *relative = memory + depth_ * pitch_, *sums = relative + relative_rows_ * pitch_;
    auto* maxima = reinterpret_cast<float*>(sums + (width_ + relative_rows_) * pitch_);
    return {{memory, pitch_, depth_, columns},
            {relative, pitch_, relative_rows_, columns},
            {sums, pitch_, width_, columns},
            maxima,
            maxima + pitch_};
  }

  Element* RelativeWeights(const State& state) const { return state.sums.data + width_ * pitch_; }
  Block AllSums(const State& state) const {
    return {state.sums.data, pitch_, width_ + relative_rows_, state.sums.columns};
  }

  // Adds each element of `by_row`, a block by rows of the relative tables, to its key's in `by_key`; or copies it back.
  [[gnu::noinline]] void MoveDiagonals(const Queries& queries, Index key, const Block& by_key, Element* by_row,
                                       bool adds) const {
    for (Index column = 0; column < queries.columns(); ++column) {
      const Index first = queries.first + column % queries.count + keys_ - queries_ - relative_rows_ / 2 - key;
      for (Index row = Max(-first, 0); row < Min(relative_rows_, by_key.rows - first); ++row) {
        Element &of_key = by_key.data[(first + row) * pitch_ + column], &of_row = by_row[row * pitch_ + column];
        adds ? of_key += of_row : of_row = of_key;
      }
    }
  }

  // c = a x b, or c += a x b. The offsets lead along a row of `a`, whose column stride only says whether they count.
  void Multiply(const Block& c, const Matrix& a, const int32_t* depth_offsets, const Element* b, Index depth,
                bool adds) const {
    Gemm(frame_, {.c = c,
                  .depth = depth,
                  .a = a.data,
                  .a_stride = a.row_stride,
                  .b = {b, kPanel, 0, pitch_},
                  .epilogue = {.residual = {adds ? c.data : nullptr, pitch_}},
                  .depth_offsets = depth_offsets,
                  .upcoming = b,
                  .has_runs = a.column_stride == 1});
  }

  Index KeysSeenBefore(Index query) const { return call_.causal ? query + keys_ - queries_ : keys_; }

  // Widens a narrow cache's rows.
  Matrix Copied(Attention::Operand operand, const KvLayout& layout, Index item, Index group, Index first,
                const Block& copy) const {
    if (IsNarrow(layout)) {
      const float* scales =
          frame_.data<float>(operand == Attention::kKeys ? Attention::kKeyScales : Attention::kValueScales);
      frame_.all_kernels.WidenCacheRows(
          layout.RowsAt(frame_.operands[operand], scales, item, group, first),
          {reinterpret_cast<float*>(copy.data), copy.row_stride, copy.rows, copy.columns});
    } else {
      frame_.kernels.Copy(RowsOf(operand, layout, item, group, first), copy);
    }
    return {copy.data, copy.row_stride};
  }

  Matrix KeysOf(Index item, Index group, Index first, Index rows, Element* scratch) const {
    if (!IsNarrow(call_.k)) return RowsOf(Attention::kKeys, call_.k, item, group, first);
    return Copied(Attention::kKeys, call_.k, item, group, first,
                  {scratch + call_.keys_copy, call_.key_pitch, rows, depth_});
  }

  Values ValuesOf(Index item, Index group, Index first, Index rows, bool copies, Element* scratch) const {
    if (!copies && !IsNarrow(call_.v))
      return {RowsOf(Attention::kValues, call_.v, item, group, first), call_.value_offsets.data()};
    return {Copied(Attention::kValues, call_.v, item, group, first,
                   {scratch + call_.values, call_.value_pitch, rows, width_}),
            call_.copy_offsets.data()};
  }

  void Begin(const Queries& queries, const State& state) const {
    const Block& q = state.q;
    if (q.columns > queries.columns()) Fill(frame_, 0, q);
    Gather<Element>(queries, frame_.data(Attention::kQueries), call_.q_strides, depth_, q.data);
    const auto scale = static_cast<Element>(call_.scale);
    frame_.kernels.Map(Function::kMultiply, {q.data, pitch_}, {&scale, 0, 0}, q);
    if (relative_rows_ > 0)
      Multiply(state.relative_scores, {frame_.data(Attention::kRelativeKeys), depth_}, nullptr, q.data, depth_, false);
    Fill(frame_, 0, AllSums(state));
    std::fill_n(state.maxima, q.columns, kMaskedOut);
    std::fill_n(state.totals, q.columns, 0.0F);
    for (Index column = 0; sinks_ && column < queries.columns(); ++column) {
      state.maxima[column] = sinks_[queries.first_head + column / queries.count];
      state.totals[column] = std::isfinite(state.maxima[column]) ? 1 : state.maxima[column] == kMaskedOut ? 0 : NAN;
    }
  }

  // Room for the scores of the block of keys that starts at `key`. It has no rows if all of those are in the future.
  Block ScoresAt(const Queries& queries, const State& state, Index key, Element* scratch) const {
    return {scratch + call_.scores, pitch_, Min(key_block_, KeysSeenBefore(queries.first + queries.count) - key),
            state.q.columns};
  }

  void Score(const Queries& queries, const State& state, Index key, const Matrix& keys, const Block& scores) const {
    Multiply(scores, keys, call_.key_offsets.data(), state.q.data, depth_, false);
    if (relative_rows_ > 0) MoveDiagonals(queries, key, scores, state.relative_scores.data, true);
    if (call_.softcap > 0) frame_.kernels.CapScores(scores, call_.softcap);
  }

  // Turns the scores into weights, and adds the weighted values to the sums.
  void AddWeighted(const Queries& queries, const State& state, Index key, const Block& scores, const Mask& mask,
                   const Values& values) const {
    frame_.kernels.OnlineSoftmax({scores, mask, call_.max_fill, state.maxima, state.totals, AllSums(state)});
    Multiply(state.sums, {values.rows.data, values.rows.column_stride, 0}, values.offsets, scores.data, scores.rows,
             true);
    if (relative_rows_ > 0) MoveDiagonals(queries, key, scores, RelativeWeights(state), false);
  }

  // Whether the mask hides all these keys from every query, as it does the spare rows of a cache.
  bool SkipsAll(const Mask& mask, Index keys) const {
    if (!call_.skips_masked || mask.column_stride != 0) return false;
    while (keys > 0 && mask.data[(keys - 1) * mask.row_stride] == kMaskedOut) --keys;
    return keys == 0;
  }

  // Takes in the block of keys and values that starts at `key`.
  void Absorb(const Queries& queries, const State& state, Index key, const Matrix& keys, const Values& values,
              Element* scratch) const {
    const Block scores = ScoresAt(queries, state, key, scratch);
    if (scores.rows <= 0) return;
    const Mask mask = MaskOf(queries, key, scores.rows, scratch + call_.masks);
    if (SkipsAll(mask, scores.rows)) return;
    Score(queries, state, key, keys, scores);
    if (call_.causal) HideFuture(queries, key, scores);
    AddWeighted(queries, state, key, scores, mask, values);
  }

  bool NeedsSecondPass(const Queries& queries, const State& state) const {
    if (!hides_values_ && !call_.zero_nan_rows) return false;
    // A value that is not finite reaches every column of the product, so the first stands for all.
    return !AllFinite(state.totals, queries.columns(), 1) ||
           (hides_values_ && !AllFinite(state.sums.data, width_, pitch_));
  }

  // Only a pass that hides what it should can tell which rows are truly NaN.
  void SecondPass(const Queries& queries, const State& state, Element* scratch) const {
    std::bitset<Attention::kMaxPitch> is_zeroed;
    CarefulPass(queries, state, is_zeroed, scratch);
    for (Index column = 0; column < queries.columns(); ++column)
      is_zeroed[column] = call_.zero_nan_rows && std::isnan(state.totals[column]);
    if (is_zeroed.any()) CarefulPass(queries, state, is_zeroed, scratch);
  }

  void CarefulPass(const Queries& queries, const State& state, const std::bitset<Attention::kMaxPitch>& is_zeroed,
                   Element* scratch) const {
    Begin(queries, state);
    // The NaN may have come from the sink.
    for (Index column = 0; column < queries.columns(); ++column) {
      if (is_zeroed[column]) {
        state.maxima[column] = kMaskedOut;
        state.totals[column] = 0;
      }
    }
    for (Index key = 0; key < KeysSeenBefore(queries.first + queries.count); key += key_block_) {
      const Block scores = ScoresAt(queries, state, key, scratch);
      const Mask mask = MaskOf(queries, key, scores.rows, scratch + call_.masks);
      if (SkipsAll(mask, scores.rows)) continue;
      Score(queries, state, key, KeysOf(queries.item, queries.first_head / heads_per_group_, key, scores.rows, scratch),
            scores);
      for (Index row = 0; row < scores.rows; ++row) {
        for (Index column = 0; column < queries.columns(); ++column) {
          Element& score = scores.data[row * pitch_ + column];
          const float term = TermOf(mask, row, column);
          score = static_cast<Element>(mask.data && term <= call_.max_fill ? term : score + term);
          if (is_zeroed[column]) score = kMaskedOut;
        }
      }
      if (call_.causal) HideFuture(queries, key, scores);
      AddVisible(queries, state, key, scores, mask, scratch);
    }
  }

  // AddWeighted, for scores that are masked already. A row of values that is not finite reaches only the queries that
  // see it.
  void AddVisible(const Queries& queries, const State& state, Index key, const Block& scores, const Mask& mask,
                  Element* scratch) const {
    const Index group = queries.first_head / heads_per_group_;
    const Values finite = ValuesOf(queries.item, group, key, scores.rows, hides_values_, scratch);
    if (!hides_values_) return AddWeighted(queries, state, key, scores, {}, finite);
    std::bitset<Attention::kKeysPerBlock> is_left_out;
    for (Index row = 0; row < scores.rows; ++row) {
      Element* copy = scratch + call_.values + row * call_.value_pitch;
      is_left_out[row] = !AllFinite(copy, width_, 1);
      if (is_left_out[row]) std::fill_n(copy, width_, Element{});
    }
    AddWeighted(queries, state, key, scores, {}, finite);
    const Matrix values = ValuesOf(queries.item, group, key, scores.rows, false, scratch).rows;
    for (Index row = 0; row < scores.rows; ++row) {
      const auto sees = [&](Index column) {
        return key + row < KeysSeenBefore(queries.first + column % queries.count + 1) &&
               (!call_.skips_masked || TermOf(mask, row, column) != kMaskedOut);
      };
      for (Index begin = 0, end = 0; is_left_out[row] && begin < queries.columns(); begin = ++end) {
        while (end < queries.columns() && sees(end)) ++end;
        if (end == begin) continue;
        frame_.kernels.Map(Function::kAccumulate, {values.data + row * values.row_stride, values.column_stride, 0},
                           {scores.data + row * pitch_ + begin, 0},
                           {state.sums.data + begin, pitch_, width_, end - begin});
      }
    }
  }

  void WriteOutput(const Queries& queries, const State& state) const {
    const auto& [q, relative_scores, sums, maxima, totals] = state;
    if (relative_rows_ > 0) {
      Multiply(sums, {frame_.data(Attention::kRelativeValues), 1, 0}, call_.relative_offsets.data(),
               RelativeWeights(state), relative_rows_, true);
    }
    if (call_.zero_masked_rows) std::replace(totals, totals + q.columns, 0.0F, 1.0F);
    Element shares[Attention::kMaxPitch]{};
    for (Index column = 0; column < queries.columns(); ++column)
      shares[column] = static_cast<Element>(1 / totals[column]);
    frame_.kernels.Map(Function::kMultiply, {sums.data, pitch_}, {shares, 0}, sums);
    for (Index head = 0; head < queries.heads; ++head) {
      Element* start = frame_.data(Attention::kY) + queries.OffsetIn(call_.y_strides, head);
      frame_.kernels.Copy({sums.data + head * queries.count, 1, pitch_},
                          {start, call_.y_strides[2], queries.count, width_});
    }
  }

  const Attention& call_;
  const Frame& frame_;
  const float *mask_ = frame_.data<float>(Attention::kMask), *sinks_ = frame_.data<float>(Attention::kSinks);
  const Index queries_ = call_.query_blocks.size(), keys_ = call_.keys, depth_ = call_.k.width, width_ = call_.v.width,
              pitch_ = call_.pitch, relative_rows_ = call_.relative_rows, heads_per_group_ = call_.head_blocks.size(),
              key_block_ = CeilDiv(keys_, CeilDiv(keys_, Attention::kKeysPerBlock));
  const bool hides_values_ = call_.causal || call_.skips_masked;
};

inline void Attention::Run(const Frame& frame) const { AttentionRun(*this, frame).Run(); }

}  // namespace nnacl::drivers::inline NNACL_DRIVER_ELEMENT

#endif  // NNACL_DRIVERS_ATTENTION_H_
