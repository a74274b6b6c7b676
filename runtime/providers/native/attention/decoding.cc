// Flash decoding: the keys are shared among the threads, and all heads take each block of them before the next. So a
// cache, whose rows lie by token, is read once and in order.
//
//   for each task: a range of the keys, which depends only on their number
//     for each block of it, and each head      bring its maximum, total and sums up to date
//   for each head      merge those of the ranges
#include "runtime/providers/native/attention/decoding.h"

#include <cmath>

#include "nnacl/core/strided.h"
#include "runtime/providers/native/native.h"

namespace linnet::native {
namespace {

const Tensor* ScalesOf(const nnacl::Call& call, size_t input) {
  return call.optional_input(input == 1 ? nnacl::kKeyScales : nnacl::kValueScales);
}

class Decoding final : public NativeKernel {
 public:
  Decoding(const Step& step, const Target& target, std::unique_ptr<Kernel> general)
      : NativeKernel("decoding_attention", target, 2 * general->flops),
        call_(step.call()),
        general_(std::move(general)) {
    flops = general_->flops;
    follows_lengths = true;
    ReserveShared(kMaxRanges * heads_ * pitch_);
    scratch_size = std::max(scratch_size, general_->scratch_size);
  }

  nnacl::Status Run(const Workspace& workspace) override {
    const int64_t keys = call_.input(1).dim(2);
    // The general kernel says what is wrong.
    if (!HasOneLength(call_)) return general_->Run(workspace);
    layouts_ = {LayoutOf(call_, 1), LayoutOf(call_, 2)};
    const Partition ranges(keys, std::min(CeilDiv(keys, 2 * nnacl::kMaxKeysOfOneQuery), kMaxRanges), kPanelWidth);
    auto* states = reinterpret_cast<float*>(workspace.scratch);
    for (int64_t item = 0; item < q_.dim(0); ++item) {
      ForEach(workspace, ranges.parts(), [&](int64_t part, float* /*scratch*/) {
        Absorb(item, ranges.begin(part), ranges.end(part), states + part * heads_ * pitch_);
      });
      for (int64_t head = 0; head < heads_; ++head) {
        if (!Merge(states + head * pitch_, ranges.parts(), item, head)) return general_->Run(workspace);
      }
    }
    return NNACL_OK;
  }

 private:
  // Enough for eight threads to end together.
  static constexpr int64_t kMaxRanges = 16;

  nnacl::CacheRows RowsOf(size_t input, int64_t item, int64_t group, int64_t first) const {
    return layouts_[input - 1].RowsAt(call_.input(input).data_, ElementsOf(ScalesOf(call_, input)), item, group, first);
  }

  // A head's state is its sums, its maximum and its total.
  void Absorb(int64_t item, int64_t begin, int64_t end, float* states) const {
    std::fill_n(states, heads_ * pitch_, 0.0F);
    for (int64_t head = 0; head < heads_; ++head) states[head * pitch_ + width_] = -INFINITY;
    const Tensor* mask = call_.optional_input(nnacl::kAttentionMask);
    const Shape strides = mask ? nnacl::BroadcastStrides(*mask, 4) : Shape{0, 0, 0, 0};
    for (int64_t key = begin; key < end; key += nnacl::kMaxKeysOfOneQuery) {
      const int64_t count = std::min(nnacl::kMaxKeysOfOneQuery, end - key);
      for (int64_t head = 0; head < heads_; ++head) {
        float* state = states + head * pitch_;
        nnacl::OneQuery query{q_.data<float>() + item * q_.stride(0) + head * q_.stride(1),
                              scale_,
                              {},
                              max_fill_,
                              state + width_,
                              state + width_ + 1,
                              state};
        if (mask)
          query.mask = {mask->data<float>() + item * strides[0] + head * strides[1] + key * strides[3], strides[3]};
        kernels_.AttendWithOneQuery(query, Block(1, item, head, key, count), Block(2, item, head, key, count), count);
      }
    }
  }

  // The heads share the fetching of the next block, in the order of its addresses.
  nnacl::CacheRows Block(size_t input, int64_t item, int64_t head, int64_t key, int64_t count) const {
    const Tensor& x = call_.input(input);
    nnacl::CacheRows rows = RowsOf(input, item, head / heads_per_group_, key);
    const bool lies_by_token = x.stride(2) == x.dim(1) * x.stride(1);
    if (!lies_by_token && x.stride(2) != x.dim(3)) return rows;
    const int64_t sharers = lies_by_token ? heads_ : heads_per_group_;
    const uint8_t* start = lies_by_token ? RowsOf(input, item, 0, key).data : rows.data;
    rows.upcoming_per_row = CeilDiv(rows.row_stride, sharers);
    rows.upcoming = start - rows.data + count * (rows.row_stride + head % sharers * rows.upcoming_per_row);
    return rows;
  }

  // False if the result is not finite, or if no key is seen.
  bool Merge(const float* states, int64_t parts, int64_t item, int64_t head) const {
    const Tensor* sinks = call_.optional_input(nnacl::kAttentionSinks);
    const float sink = sinks ? sinks->data<float>()[head] : -INFINITY;
    const auto state_of = [&](int64_t part) { return states + part * heads_ * pitch_; };
    float maximum = sink;
    for (int64_t part = 0; part < parts; ++part) maximum = std::max(maximum, state_of(part)[width_]);
    std::array<float, kMaxRanges> shares;
    float total = std::exp(sink - maximum);
    for (int64_t part = 0; part < parts; ++part)
      total += (shares[part] = std::exp(state_of(part)[width_] - maximum)) * state_of(part)[width_ + 1];
    float* y = call_.output().data<float>() + (item * heads_ + head) * width_;
    for (int64_t part = 0; part < parts; ++part) {
      const float share = shares[part] / total;
      kernels_.Map(part == 0 ? nnacl::Function::kMultiply : nnacl::Function::kAccumulate, {state_of(part)},
                   {&share, 0, 0}, {y, 0, 1, width_});
    }
    return std::isfinite(total) && std::all_of(y, y + width_, [](float element) { return std::isfinite(element); });
  }

  const nnacl::Call call_;
  const std::unique_ptr<Kernel> general_;
  // Of the keys and the values in this run.
  std::array<drivers::KvLayout, 2> layouts_{};
  const Tensor& q_ = call_.input(0);
  const int64_t heads_ = q_.dim(1), heads_per_group_ = heads_ / call_.input(1).dim(1), width_ = call_.input(2).dim(3),
                pitch_ = width_ + kElementsPerLine;
  const float scale_ = call_.Get(nnacl::kScale), max_fill_ = nnacl::MaxFillOf(call_);
};

}  // namespace

bool HasCacheRows(const Tensor& rows) { return rows.stride(3) == 1 && rows.dim(3) % kPanelWidth == 0; }

bool HasOneLength(const nnacl::Call& call) {
  const int64_t keys = call.input(1).dim(2);
  const Tensor* mask = call.optional_input(nnacl::kAttentionMask);
  const auto has_it = [&](size_t input) { return !call.optional_input(input) || call.input(input).dim(2) == keys; };
  return has_it(2) && has_it(nnacl::kKeyScales) && has_it(nnacl::kValueScales) &&
         (!mask || mask->rank() == 0 || mask->dim(-1) == 1 || mask->dim(-1) == keys);
}

nnacl::drivers::KvLayout LayoutOf(const nnacl::Call& call, size_t input) {
  using enum nnacl::CacheRows::Type;
  const auto strides_of = [](const Tensor& x) {
    nnacl::drivers::HeadStrides strides = HeadStridesOf(nnacl::StridesOf(x));
    // One item serves the whole batch.
    if (x.dim(0) == 1) strides[0] = 0;
    return strides;
  };
  const Tensor &x = call.input(input), *scales = ScalesOf(call, input);
  return {x.dtype() == DataType_UInt8     ? kUInt8
          : x.dtype() == DataType_Float16 ? kFloat16
                                          : kFloat32,
          x.dim(3), strides_of(x), scales ? strides_of(*scales) : nnacl::drivers::HeadStrides{}};
}

std::unique_ptr<Kernel> BindDecoding(const Step& step, const Target& target, std::unique_ptr<Kernel> general) {
  const nnacl::Call call = step.call();
  const Tensor& q = call.input(0);
  // The general kernel has a group's heads as its lanes, and loads each key once for all of them.
  const bool fills_lanes =
      call.input(1).dtype() == DataType_Float32 && 4 * q.dim(1) >= 3 * target.kernels->lanes * call.input(1).dim(1);
  const bool decodes = general && !target.is_standalone && !fills_lanes && q.dtype() == DataType_Float32 &&
                       q.dim(2) == 1 && q.stride(3) == 1 && HasCacheRows(call.input(1)) &&
                       HasCacheRows(call.input(2)) && !(call.Get(nnacl::kSoftcap) > 0) &&
                       !call.optional_input(nnacl::kRelativeKeys) && nnacl::IsContiguous(call.output());
  return decodes ? std::make_unique<Decoding>(step, target, std::move(general)) : std::move(general);
}

}  // namespace linnet::native
