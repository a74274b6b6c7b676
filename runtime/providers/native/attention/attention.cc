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
// A hidden key has the weight 0, and 0 times NaN or infinity is NaN. So a block of queries whose results are not finite
// is computed once more, with such values kept out of the product. Finite inputs pay only for the test.
#include "nnacl/ops/nn/attention.h"

#include <bitset>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "nnacl/core/strided.h"
#include "runtime/providers/native/attention/decoding.h"
#include "runtime/providers/native/native.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

constexpr float kMaskedOut = -std::numeric_limits<float>::infinity();

// Their scores about fill L1.
constexpr int64_t kKeysPerBlock = 144;
// The mask, the maxima and the totals are float32 whatever the element.
constexpr int64_t kElementsPerFloat = int64_t{sizeof(float)} / kElementSize;
// The widest tile of any tier.
constexpr int kMaxPitch = 64;
// A plan serves less than twice the length that it was made for.
constexpr int64_t kMaxGrowth = 2;

std::vector<int32_t> Multiples(int64_t count, int64_t step) {
  std::vector<int32_t> multiples(count);
  for (int64_t i = 0; i < count; ++i) multiples[i] = static_cast<int32_t>(i * step);
  return multiples;
}

bool AllFinite(const auto* data, int64_t count, int64_t stride) {
  for (int64_t i = 0; i < count; ++i) {
    if (!std::isfinite(float{data[i * stride]})) return false;
  }
  return true;
}

using Mask = nnacl::MatrixOf<float>;

float TermOf(const Mask& mask, int64_t key, int64_t column) {
  return mask.data ? mask.data[key * mask.row_stride + column * mask.column_stride] : 0;
}

class Attention final : public NativeKernel {
 public:
  static bool Accepts(const nnacl::Call& call) {
    // The mask is applied last, so a fill would uncover the future. No conversion gives both.
    if (call.Get(nnacl::kCausal) && call.Get(nnacl::kMaxFill) < 0) return false;
    // The offsets within a block have 32 bits.
    const Tensor &k = call.input(1), &v = call.input(2);
    const auto can_read = [](const Tensor& x) {
      return x.dtype() == kElementType || (kElementType == DataType_Float32 && HasCacheRows(x));
    };
    return can_read(k) && can_read(v) && std::abs(k.stride(3)) <= INT32_MAX / k.dim(3) &&
           std::abs(v.stride(2)) <= INT32_MAX / kKeysPerBlock;
  }

  Attention(const Step& step, const Target& target)
      : NativeKernel("attention", target, ProductsOf(step) / 2), float32_kernels_(*target.kernels), call_(step.call()) {
    flops = 2 * ProductsOf(step);
    follows_lengths = true;
    pitch_ = std::clamp(kernels_.tile_columns, 32, kMaxPitch);
    query_blocks_ = Partition(queries_, CeilDiv(queries_, pitch_), kernels_.lanes);
    // The heads that share their keys go side by side where there are few queries, as in decoding.
    head_blocks_ = Partition(heads_per_group_, CeilDiv(heads_per_group_, std::max<int64_t>(pitch_ / queries_, 1)));
    const int64_t max_keys = std::min(kKeysPerBlock, kMaxGrowth * k_.dim(2));
    // A task takes several blocks of queries past each block of keys, as many as keep their state in a part of L2.
    state_size_ = RoundUp((depth_ + width_ + 2 * kElementsPerFloat) * pitch_, kElementsPerLine);
    const int64_t others = q_.dim(0) * k_.dim(1) * head_blocks_.parts(),
                  fitting = target.caches.l2 / 4 / kElementSize / state_size_;
    spans_ = Partition(query_blocks_.parts(), std::max(CeilDiv(query_blocks_.parts(), std::max<int64_t>(fitting, 1)),
                                                       CeilDiv(threads > 1 ? 4 * int64_t{threads} : 1, others)));
    // The product walks down the values, whose rows may all fall into a few sets of L1 where they lie.
    copies_values_ = spans_.largest() > 2 || v_.dtype() != kElementType;
    key_offsets_ = Multiples(depth_, k_.stride(3));
    value_offsets_ = Multiples(max_keys, v_.stride(2));
    copy_offsets_ = Multiples(max_keys, value_pitch_);
    states_ = Reserve(spans_.largest() * state_size_);
    scores_ = Reserve(max_keys * pitch_);
    keys_copy_ = Reserve(k_.dtype() != kElementType ? max_keys * key_pitch_ : 0);
    masks_ = Reserve(mask_ ? max_keys * pitch_ * kElementsPerFloat : 0);
    values_ = Reserve(copies_values_ || hides_values_ ? max_keys * value_pitch_ : 0);
  }

  nnacl::Status Run(const Workspace& workspace) override {
    keys_ = k_.dim(2);
    if (const Tensor* sinks = call_.optional_input(nnacl::kAttentionSinks)) sinks_ = sinks->data<float>();
    if (v_.dim(2) != keys_ || (mask_ && mask_->rank() > 0 && mask_->dim(-1) != 1 && mask_->dim(-1) != keys_))
      return call_.Fail("the keys {}, the values {} and the mask {} differ in length", k_, v_, mask_ ? *mask_ : k_);
    for (const size_t operand : {nnacl::kKeyScales, nnacl::kValueScales}) {
      if (const Tensor* scales = call_.optional_input(operand); scales && scales->dim(2) != keys_)
        return call_.Fail("the keys {} and the scales {} differ in length", k_, *scales);
    }
    key_block_ = CeilDiv(keys_, CeilDiv(keys_, kKeysPerBlock));
    if (mask_) mask_strides_ = nnacl::BroadcastStrides(*mask_, 4);
    const int64_t groups = k_.dim(1), blocks = head_blocks_.parts() * spans_.parts();
    return ForEach(workspace, q_.dim(0) * groups * blocks, [&](int64_t task, Element* scratch) {
      const int64_t item = task / blocks / groups, group = task / blocks % groups;
      const int64_t heads = task % blocks / spans_.parts(), span = task % spans_.parts(),
                    first_head = head_blocks_.begin(heads);
      const auto for_each_block = [&](const auto& visit) {
        Element* state = scratch + states_;
        for (int64_t part = spans_.begin(span); part < spans_.end(span); ++part, state += state_size_) {
          const int64_t first = query_blocks_.begin(part);
          const Queries queries{item, group * heads_per_group_ + first_head, head_blocks_.end(heads) - first_head,
                                first, query_blocks_.end(part) - first};
          visit(queries, StateAt(state, queries));
        }
      };
      for_each_block([&](const Queries& queries, const State& state) { Begin(queries, state); });
      const int64_t end = KeysSeenBefore(query_blocks_.end(spans_.end(span) - 1));
      for (int64_t key = 0; key < end; key += key_block_) {
        const int64_t rows = std::min(key_block_, end - key);
        const Matrix keys = KeysOf(item, group, key, rows, scratch);
        const Values values = ValuesOf(item, group, key, rows, copies_values_, scratch);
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
    int64_t OffsetIn(nnacl::Dims strides, int64_t head) const {
      return item * strides[0] + (first_head + head) * strides[1] + first * strides[2];
    }

    int64_t columns() const { return heads * count; }

    int64_t item, first_head, heads, first, count;
  };

  // What a block of queries carries from one block of keys to the next. ScoreBlock describes the last three.
  struct State {
    Block q, sums;
    float *maxima, *totals;
  };

  // A block of values, and where each of its rows starts.
  struct Values {
    Matrix rows;
    const int32_t* offsets;
  };

  static double ProductsOf(const Step& step) {
    const Tensor &q = *step.inputs[0], &v = *step.inputs[2];
    return static_cast<double>(q.count(0, 3)) * static_cast<double>(v.dim(2) * (q.dim(3) + v.dim(3)));
  }

  static Matrix RowsOf(const Tensor& x, int64_t item, int64_t group, int64_t first) {
    return {ElementsOf(&x) + (x.dim(0) == 1 ? 0 : item) * x.stride(0) + group * x.stride(1) + first * x.stride(2),
            x.stride(2), x.stride(3)};
  }

  // Copies a part of the last axis of q or the mask, as the rows of a block.
  template <typename T>
  void Gather(const nnacl::FloatKernels<T>& kernels, const Queries& queries, const T* data, nnacl::Dims strides,
              int64_t rows, T* block) const {
    for (int64_t head = 0; head < queries.heads; ++head) {
      kernels.Copy({data + queries.OffsetIn(strides, head), strides[3], strides[2]},
                   {block + head * queries.count, pitch_, rows, queries.count});
    }
  }

  Mask MaskOf(const Queries& queries, int64_t key, int64_t keys, Element* scratch) const {
    if (!mask_) return {};
    const Shape& strides = mask_strides_;
    const float* data = mask_->data<float>() + key * strides[3];
    if (strides[2] == 0 && (strides[1] == 0 || queries.heads == 1))
      return {data + queries.OffsetIn(strides, 0), strides[3], 0};
    auto* block = reinterpret_cast<float*>(scratch);
    Gather<float>(float32_kernels_, queries, data, strides, keys, block);
    return {block, pitch_};
  }

  void HideFuture(const Queries& queries, int64_t key, const Block& scores) const {
    for (int64_t row = 0; row < scores.rows; ++row) {
      const int64_t hidden = std::min(key + row - (queries.first + keys_ - queries_), queries.count);
      for (int64_t head = 0; hidden > 0 && head < queries.heads; ++head)
        std::fill_n(scores.data + row * pitch_ + head * queries.count, hidden, kMaskedOut);
    }
  }

  State StateAt(Element* memory, const Queries& queries) const {
    const int64_t columns = RoundUp(queries.columns(), kernels_.lanes);
    Element* sums = memory + depth_ * pitch_;
    auto* maxima = reinterpret_cast<float*>(sums + width_ * pitch_);
    return {{memory, pitch_, depth_, columns}, {sums, pitch_, width_, columns}, maxima, maxima + pitch_};
  }

  int64_t KeysSeenBefore(int64_t query) const { return causal_ ? query + keys_ - queries_ : keys_; }

  // Widens a narrow cache's rows.
  Matrix Copied(size_t input, int64_t item, int64_t group, int64_t first, const Block& copy) const {
    if (call_.input(input).dtype() == kElementType) {
      kernels_.Copy(RowsOf(call_.input(input), item, group, first), copy);
    } else {
      float32_kernels_.WidenCacheRows(CacheRowsOf(call_, input, item, group, first),
                                      {reinterpret_cast<float*>(copy.data), copy.row_stride, copy.rows, copy.columns});
    }
    return {copy.data, copy.row_stride};
  }

  Matrix KeysOf(int64_t item, int64_t group, int64_t first, int64_t rows, Element* scratch) const {
    if (k_.dtype() == kElementType) return RowsOf(k_, item, group, first);
    return Copied(1, item, group, first, {scratch + keys_copy_, key_pitch_, rows, depth_});
  }

  Values ValuesOf(int64_t item, int64_t group, int64_t first, int64_t rows, bool copies, Element* scratch) const {
    if (!copies && v_.dtype() == kElementType) return {RowsOf(v_, item, group, first), value_offsets_.data()};
    return {Copied(2, item, group, first, {scratch + values_, value_pitch_, rows, width_}), copy_offsets_.data()};
  }

  void Begin(const Queries& queries, const State& state) const {
    const Block& q = state.q;
    if (q.columns > queries.columns()) Fill(kernels_, 0, q);
    Gather<Element>(kernels_, queries, ElementsOf(&q_), nnacl::StridesOf(q_), depth_, q.data);
    const auto scale = static_cast<Element>(scale_);
    kernels_.Map(nnacl::Function::kMultiply, {q.data, pitch_}, {&scale, 0, 0}, q);
    Fill(kernels_, 0, state.sums);
    std::fill_n(state.maxima, q.columns, kMaskedOut);
    std::fill_n(state.totals, q.columns, 0.0F);
    for (int64_t column = 0; sinks_ && column < queries.columns(); ++column) {
      state.maxima[column] = sinks_[queries.first_head + column / queries.count];
      state.totals[column] = std::isfinite(state.maxima[column]) ? 1 : state.maxima[column] == kMaskedOut ? 0 : NAN;
    }
  }

  // Room for the scores of the block of keys that starts at `key`. It has no rows if all of those are in the future.
  Block ScoresAt(const Queries& queries, const State& state, int64_t key, Element* scratch) const {
    return {scratch + scores_, pitch_, std::min(key_block_, KeysSeenBefore(queries.first + queries.count) - key),
            state.q.columns};
  }

  void Score(const State& state, const Matrix& keys, const Block& scores) const {
    Gemm(kernels_, {.c = scores,
                    .depth = depth_,
                    .a = keys.data,
                    .a_stride = keys.row_stride,
                    .b = {state.q.data, kPanelWidth, 0, pitch_},
                    .depth_offsets = key_offsets_.data(),
                    .upcoming = state.q.data,
                    .has_runs = keys.column_stride == 1});
    if (softcap_ > 0) kernels_.CapScores(scores, softcap_);
  }

  // Turns the scores into weights, and adds the weighted values to the sums.
  void AddWeighted(const State& state, const Block& scores, const Mask& mask, const Values& values) const {
    kernels_.OnlineSoftmax({scores, mask, max_fill_, state.maxima, state.totals, state.sums});
    Gemm(kernels_, {.c = state.sums,
                    .depth = scores.rows,
                    .a = values.rows.data,
                    .a_stride = values.rows.column_stride,
                    .b = {scores.data, kPanelWidth, 0, pitch_},
                    .epilogue = {.residual = {state.sums.data, pitch_}},
                    .depth_offsets = values.offsets,
                    .upcoming = scores.data});
  }

  // Whether the mask hides all these keys from every query, as it does the spare rows of a cache.
  bool SkipsAll(const Mask& mask, int64_t keys) const {
    if (!skips_masked_ || mask.column_stride != 0) return false;
    while (keys > 0 && mask.data[(keys - 1) * mask.row_stride] == kMaskedOut) --keys;
    return keys == 0;
  }

  // Takes in the block of keys and values that starts at `key`.
  void Absorb(const Queries& queries, const State& state, int64_t key, const Matrix& keys, const Values& values,
              Element* scratch) const {
    const Block scores = ScoresAt(queries, state, key, scratch);
    if (scores.rows <= 0) return;
    const Mask mask = MaskOf(queries, key, scores.rows, scratch + masks_);
    if (SkipsAll(mask, scores.rows)) return;
    Score(state, keys, scores);
    if (causal_) HideFuture(queries, key, scores);
    AddWeighted(state, scores, mask, values);
  }

  bool NeedsSecondPass(const Queries& queries, const State& state) const {
    if (!hides_values_ && !zero_nan_rows_) return false;
    // A value that is not finite reaches every column of the product, so the first stands for all.
    return !AllFinite(state.totals, queries.columns(), 1) ||
           (hides_values_ && !AllFinite(state.sums.data, width_, pitch_));
  }

  // Only a pass that hides what it should can tell which rows are truly NaN.
  void SecondPass(const Queries& queries, const State& state, Element* scratch) const {
    std::bitset<kMaxPitch> is_zeroed;
    CarefulPass(queries, state, is_zeroed, scratch);
    for (int64_t column = 0; column < queries.columns(); ++column)
      is_zeroed[column] = zero_nan_rows_ && std::isnan(state.totals[column]);
    if (is_zeroed.any()) CarefulPass(queries, state, is_zeroed, scratch);
  }

  void CarefulPass(const Queries& queries, const State& state, const std::bitset<kMaxPitch>& is_zeroed,
                   Element* scratch) const {
    Begin(queries, state);
    // The NaN may have come from the sink.
    for (int64_t column = 0; column < queries.columns(); ++column) {
      if (is_zeroed[column]) std::tie(state.maxima[column], state.totals[column]) = std::pair(kMaskedOut, 0.0F);
    }
    for (int64_t key = 0; key < KeysSeenBefore(queries.first + queries.count); key += key_block_) {
      const Block scores = ScoresAt(queries, state, key, scratch);
      const Mask mask = MaskOf(queries, key, scores.rows, scratch + masks_);
      if (SkipsAll(mask, scores.rows)) continue;
      Score(state, KeysOf(queries.item, queries.first_head / heads_per_group_, key, scores.rows, scratch), scores);
      for (int64_t row = 0; row < scores.rows; ++row) {
        for (int64_t column = 0; column < queries.columns(); ++column) {
          Element& score = scores.data[row * pitch_ + column];
          const float term = TermOf(mask, row, column);
          score = static_cast<Element>(mask.data && term <= max_fill_ ? term : score + term);
          if (is_zeroed[column]) score = kMaskedOut;
        }
      }
      if (causal_) HideFuture(queries, key, scores);
      AddVisible(queries, state, key, scores, mask, scratch);
    }
  }

  // AddWeighted, for scores that are masked already. A row of values that is not finite reaches only the queries that
  // see it.
  void AddVisible(const Queries& queries, const State& state, int64_t key, const Block& scores, const Mask& mask,
                  Element* scratch) const {
    const int64_t group = queries.first_head / heads_per_group_;
    const Values finite = ValuesOf(queries.item, group, key, scores.rows, hides_values_, scratch);
    if (!hides_values_) return AddWeighted(state, scores, {}, finite);
    std::bitset<kKeysPerBlock> is_left_out;
    for (int64_t row = 0; row < scores.rows; ++row) {
      Element* copy = scratch + values_ + row * value_pitch_;
      is_left_out[row] = !AllFinite(copy, width_, 1);
      if (is_left_out[row]) std::fill_n(copy, width_, Element{});
    }
    AddWeighted(state, scores, {}, finite);
    const Matrix values = ValuesOf(queries.item, group, key, scores.rows, false, scratch).rows;
    for (int64_t row = 0; row < scores.rows; ++row) {
      const auto sees = [&](int64_t column) {
        return key + row < KeysSeenBefore(queries.first + column % queries.count + 1) &&
               (!skips_masked_ || TermOf(mask, row, column) != kMaskedOut);
      };
      for (int64_t begin = 0, end = 0; is_left_out[row] && begin < queries.columns(); begin = ++end) {
        while (end < queries.columns() && sees(end)) ++end;
        if (end == begin) continue;
        kernels_.Map(nnacl::Function::kAccumulate, {values.data + row * values.row_stride, values.column_stride, 0},
                     {scores.data + row * pitch_ + begin, 0}, {state.sums.data + begin, pitch_, width_, end - begin});
      }
    }
  }

  void WriteOutput(const Queries& queries, const State& state) const {
    const auto& [q, sums, maxima, totals] = state;
    if (zero_masked_rows_) std::replace(totals, totals + q.columns, 0.0F, 1.0F);
    Element shares[kMaxPitch]{};
    for (int64_t column = 0; column < queries.columns(); ++column)
      shares[column] = static_cast<Element>(1 / totals[column]);
    kernels_.Map(nnacl::Function::kMultiply, {sums.data, pitch_}, {shares, 0}, sums);
    Tensor& y = call_.output();
    for (int64_t head = 0; head < queries.heads; ++head) {
      Element* start = y.data<Element>() + queries.OffsetIn(std::array{y.stride(0), y.stride(2), y.stride(1)}, head);
      kernels_.Copy({sums.data + head * queries.count, 1, pitch_}, {start, y.stride(1), queries.count, width_});
    }
  }

  const nnacl::Kernels& float32_kernels_;
  const nnacl::Call call_;
  const Tensor &q_ = call_.input(0), &k_ = call_.input(1), &v_ = call_.input(2),
               *mask_ = call_.optional_input(nnacl::kAttentionMask);
  const int64_t queries_ = q_.dim(2), depth_ = q_.dim(3), width_ = v_.dim(3), heads_per_group_ = q_.dim(1) / k_.dim(1);
  const float scale_ = call_.Get(nnacl::kScale), softcap_ = call_.Get(nnacl::kSoftcap),
              max_fill_ = nnacl::MaxFillOf(call_);
  const bool causal_ = call_.Get(nnacl::kCausal), skips_masked_ = mask_ && call_.Get(nnacl::kSkipMasked);
  const bool hides_values_ = causal_ || skips_masked_, zero_nan_rows_ = call_.Get(nnacl::kZeroNanRows);
  const bool zero_masked_rows_ = zero_nan_rows_ || call_.Get(nnacl::kZeroMaskedRows);
  // These four are those of the current run.
  Shape mask_strides_;
  const float* sinks_ = nullptr;
  int64_t keys_ = 0, key_block_ = 0;
  // The columns of a block.
  int64_t pitch_;
  // Of a copy of the values. The first pass may read them where they lie instead.
  const int64_t value_pitch_ = SpreadStride(width_), key_pitch_ = SpreadStride(depth_);
  bool copies_values_;
  Partition query_blocks_, head_blocks_, spans_;
  std::vector<int32_t> key_offsets_, value_offsets_, copy_offsets_;
  // The size of a State, and places in scratch memory.
  int64_t state_size_, states_, scores_, keys_copy_, masks_, values_;
};

std::unique_ptr<Kernel> BindAttention(std::span<const Step> steps, const Target& target) {
  return BindDecoding(steps.front(), target, BindIfAccepted<Attention>(steps, target));
}

LINNET_KERNEL(ScaledAttention, kElementType, Format_Plain, BindAttention);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
