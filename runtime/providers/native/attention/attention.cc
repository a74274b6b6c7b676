// Attention by blocks of queries and keys, with the softmax brought up to date as the keys go by. No thread holds more
// than one block of scores, so memory grows linearly with the length.
//
// Both products are computed transposed, with the queries as columns. So keys and values are read where they lie, and
// the softmax works down the lanes.
#include "nnacl/ops/nn/attention.h"

#include <cstdlib>
#include <limits>

#include "nnacl/core/strided.h"
#include "runtime/providers/native/native.h"

namespace linnet::native {
namespace {

constexpr float kMaskedOut = -std::numeric_limits<float>::infinity();

// Their scores about fill L1.
constexpr int64_t kKeysABlock = 144;
// A plan serves less than twice the length that it was made for.
constexpr int64_t kMostGrowth = 2;

std::vector<int32_t> Multiples(int64_t count, int64_t step) {
  std::vector<int32_t> multiples(count);
  for (int64_t i = 0; i < count; ++i) multiples[i] = static_cast<int32_t>(i * step);
  return multiples;
}

class Attention final : public NativeKernel {
 public:
  // The offsets within a block have 32 bits.
  static bool Accepts(const nnacl::Call& call) {
    const Tensor &k = call.input(1), &v = call.input(2);
    return std::abs(k.stride(3)) <= INT32_MAX / k.dim(3) && std::abs(v.stride(2)) <= INT32_MAX / kKeysABlock;
  }

  Attention(const Step& step, const Target& target)
      : NativeKernel("attention", target, ProductsOf(step) / 2), call_(step.call()) {
    flops = 2 * ProductsOf(step);
    follows_length = true;
    pitch_ = std::max(kernels_.tile_columns, 32);
    query_blocks_ = Partition(queries_, CeilDiv(queries_, pitch_), kernels_.lanes);
    // The heads that share their keys go side by side where there are few queries, as in decoding.
    head_blocks_ = Partition(heads_a_group_, CeilDiv(heads_a_group_, std::max<int64_t>(pitch_ / queries_, 1)));
    const int64_t most_keys = std::min(kKeysABlock, kMostGrowth * k_.dim(2));
    // A task takes several blocks of queries past each block of keys, as many as keep their state in a part of L2.
    state_size_ = RoundUp((depth_ + width_ + 2) * pitch_, kFloatsALine);
    const int64_t others = q_.dim(0) * k_.dim(1) * head_blocks_.parts(),
                  fitting = target.caches.l2 / 4 / kFloatSize / state_size_;
    spans_ = Partition(query_blocks_.parts(), std::max(CeilDiv(query_blocks_.parts(), std::max<int64_t>(fitting, 1)),
                                                       CeilDiv(threads > 1 ? 4 * int64_t{threads} : 1, others)));
    // The product walks down the values, whose rows may all fall into a few sets of L1 where they lie.
    value_pitch_ = spans_.largest() > 2 ? SpreadStride(width_) : 0;
    key_offsets_ = Multiples(depth_, k_.stride(3));
    value_offsets_ = Multiples(most_keys, value_pitch_ > 0 ? value_pitch_ : v_.stride(2));
    states_ = Reserve(spans_.largest() * state_size_);
    scores_ = Reserve(most_keys * pitch_);
    masks_ = Reserve(mask_ ? most_keys * pitch_ : 0);
    values_ = Reserve(most_keys * value_pitch_);
  }

  nnacl::Status Run(const Workspace& workspace) override {
    keys_ = k_.dim(2);
    if (v_.dim(2) != keys_ || (mask_ && mask_->rank() > 0 && mask_->dim(-1) != 1 && mask_->dim(-1) != keys_))
      return call_.Fail("the keys {}, the values {} and the mask {} differ in length", k_, v_, mask_ ? *mask_ : k_);
    key_block_ = CeilDiv(keys_, CeilDiv(keys_, kKeysABlock));
    if (mask_) mask_strides_ = nnacl::BroadcastStrides(*mask_, 4);
    const int64_t groups = k_.dim(1), blocks = head_blocks_.parts() * spans_.parts();
    return ForEach(workspace, q_.dim(0) * groups * blocks, [&](int64_t task, float* scratch) {
      const int64_t item = task / blocks / groups, group = task / blocks % groups;
      const int64_t heads = task % blocks / spans_.parts(), span = task % spans_.parts(),
                    first_head = head_blocks_.begin(heads);
      const auto for_each_block = [&](const auto& visit) {
        float* state = scratch + states_;
        for (int64_t part = spans_.begin(span); part < spans_.end(span); ++part, state += state_size_) {
          const int64_t first = query_blocks_.begin(part);
          const Queries queries{item, group * heads_a_group_ + first_head, head_blocks_.end(heads) - first_head, first,
                                query_blocks_.end(part) - first};
          visit(queries, StateAt(state, queries));
        }
      };
      for_each_block([&](const Queries& queries, const State& state) { Begin(queries, state); });
      const int64_t end = KeysSeenBefore(query_blocks_.end(spans_.end(span) - 1));
      for (int64_t key = 0; key < end; key += key_block_) {
        const Matrix keys = RowsOf(k_, item, group, key),
                     values = Spread(RowsOf(v_, item, group, key), std::min(key_block_, end - key), scratch);
        for_each_block(
            [&](const Queries& queries, const State& state) { Absorb(queries, state, key, keys, values, scratch); });
      }
      for_each_block([&](const Queries& queries, const State& state) { Finish(queries, state); });
    });
  }

 private:
  // The columns of a block: some queries of one head after another.
  struct Queries {
    int64_t OffsetIn(nnacl::Dims strides, int64_t head) const {
      return item * strides[0] + (first_head + head) * strides[1] + first * strides[2];
    }

    int64_t item, first_head, heads, first, count;
  };

  // What a block of queries carries from one block of keys to the next. ScoreBlock describes the last three.
  struct State {
    Block q, sums;
    float *peaks, *totals;
  };

  static double ProductsOf(const Step& step) {
    const Tensor &q = *step.inputs[0], &v = *step.inputs[2];
    return static_cast<double>(q.count(0, 3)) * static_cast<double>(v.dim(2) * (q.dim(3) + v.dim(3)));
  }

  static Matrix RowsOf(const Tensor& x, int64_t item, int64_t group, int64_t first) {
    return {FloatsOf(&x) + (x.dim(0) == 1 ? 0 : item) * x.stride(0) + group * x.stride(1) + first * x.stride(2),
            x.stride(2), x.stride(3)};
  }

  // Copies a part of the last axis of q or the mask, as the rows of a block.
  void Gather(const Queries& queries, const float* data, nnacl::Dims strides, int64_t rows, float* block) const {
    for (int64_t head = 0; head < queries.heads; ++head) {
      kernels_.copy({data + queries.OffsetIn(strides, head), strides[3], strides[2]},
                    {block + head * queries.count, pitch_, rows, queries.count});
    }
  }

  Matrix MaskOf(const Queries& queries, int64_t key, int64_t keys, float* block) const {
    if (!mask_) return {};
    const Shape& strides = mask_strides_;
    const float* data = FloatsOf(mask_) + key * strides[3];
    if (strides[2] == 0 && (strides[1] == 0 || queries.heads == 1))
      return {data + queries.OffsetIn(strides, 0), strides[3], 0};
    Gather(queries, data, strides, keys, block);
    return {block, pitch_};
  }

  void HideFuture(const Queries& queries, int64_t key, const Block& scores) const {
    for (int64_t row = 0; row < scores.rows; ++row) {
      const int64_t hidden = std::min(key + row - (queries.first + keys_ - queries_), queries.count);
      for (int64_t head = 0; hidden > 0 && head < queries.heads; ++head)
        std::fill_n(scores.data + row * pitch_ + head * queries.count, hidden, kMaskedOut);
    }
  }

  State StateAt(float* memory, const Queries& queries) const {
    const int64_t columns = RoundUp(queries.heads * queries.count, kernels_.lanes);
    float *sums = memory + depth_ * pitch_, *peaks = sums + width_ * pitch_;
    return {{memory, pitch_, depth_, columns}, {sums, pitch_, width_, columns}, peaks, peaks + pitch_};
  }

  int64_t KeysSeenBefore(int64_t query) const { return causal_ ? query + keys_ - queries_ : keys_; }

  Matrix Spread(const Matrix& values, int64_t rows, float* scratch) const {
    if (value_pitch_ == 0) return values;
    kernels_.copy(values, {scratch + values_, value_pitch_, rows, width_});
    return {scratch + values_, value_pitch_};
  }

  void Begin(const Queries& queries, const State& state) const {
    const Block& q = state.q;
    if (q.columns > queries.heads * queries.count) Fill(kernels_, 0, q);
    Gather(queries, FloatsOf(&q_), nnacl::StridesOf(q_), depth_, q.data);
    kernels_.map(nnacl::Function::kMultiply, {q.data, pitch_}, {&scale_, 0, 0}, q);
    Fill(kernels_, 0, state.sums);
    std::fill_n(state.peaks, q.columns, kMaskedOut);
    std::fill_n(state.totals, q.columns, 0.0F);
  }

  // Takes in the block of keys and values that starts at `key`.
  void Absorb(const Queries& queries, const State& state, int64_t key, const Matrix& keys, const Matrix& values,
              float* scratch) const {
    const Block scores{scratch + scores_, pitch_,
                       std::min(key_block_, KeysSeenBefore(queries.first + queries.count) - key), state.q.columns};
    if (scores.rows <= 0) return;
    kernels_.gemm({.c = scores,
                   .depth = depth_,
                   .a = keys.data,
                   .a_stride = keys.row_stride,
                   .b = {state.q.data, kPanelWidth, 0, pitch_},
                   .depth_offsets = key_offsets_.data(),
                   .has_runs = keys.column_stride == 1});
    if (causal_) HideFuture(queries, key, scores);
    kernels_.weigh_scores(
        {scores, MaskOf(queries, key, scores.rows, scratch + masks_), state.peaks, state.totals, state.sums});
    kernels_.gemm({.c = state.sums,
                   .depth = scores.rows,
                   .a = values.data,
                   .a_stride = values.column_stride,
                   .b = {scores.data, kPanelWidth, 0, pitch_},
                   .finish = {.residual = {state.sums.data, pitch_}},
                   .depth_offsets = value_offsets_.data()});
  }

  void Finish(const Queries& queries, const State& state) const {
    const auto& [q, sums, peaks, totals] = state;
    if (zero_masked_rows_) std::replace(totals, totals + q.columns, 0.0F, 1.0F);
    kernels_.map(nnacl::Function::kReciprocal, {totals}, {}, {totals, 0, 1, q.columns});
    kernels_.map(nnacl::Function::kMultiply, {sums.data, pitch_}, {totals, 0}, sums);
    Tensor& y = call_.output();
    for (int64_t head = 0; head < queries.heads; ++head) {
      float* start = y.data<float>() + queries.OffsetIn(std::array{y.stride(0), y.stride(2), y.stride(1)}, head);
      kernels_.copy({sums.data + head * queries.count, 1, pitch_}, {start, y.stride(1), queries.count, width_});
    }
  }

  const nnacl::Call call_;
  const Tensor &q_ = call_.input(0), &k_ = call_.input(1), &v_ = call_.input(2), *mask_ = call_.optional_input(3);
  const int64_t queries_ = q_.dim(2), depth_ = q_.dim(3), width_ = v_.dim(3), heads_a_group_ = q_.dim(1) / k_.dim(1);
  const float scale_ = call_.Get(nnacl::kScale);
  const bool causal_ = call_.Get(nnacl::kCausal), zero_masked_rows_ = call_.Get(nnacl::kZeroMaskedRows);
  // These three are those of the current run.
  Shape mask_strides_;
  int64_t keys_ = 0, key_block_ = 0;
  // The columns of a block.
  int64_t pitch_;
  // Of a copy of the values, or 0 if they are read where they lie.
  int64_t value_pitch_;
  Partition query_blocks_, head_blocks_, spans_;
  std::vector<int32_t> key_offsets_, value_offsets_;
  // The size of a State, and places in scratch memory.
  int64_t state_size_, states_, scores_, masks_, values_;
};

LINNET_KERNEL(kNative, ScaledAttention, DataType_Float32, Format_Plain, BindIfAccepted<Attention>);

}  // namespace
}  // namespace linnet::native
