// Attention by blocks of queries and keys, with the softmax brought up to date as the keys go by. No thread holds more
// than one block of scores, so memory grows linearly with the length.
#include "nnacl/ops/attention.h"

#include <limits>

#include "nnacl/strided.h"
#include "runtime/native/pack.h"

namespace linnet::native {
namespace {

int64_t Knob(const char* name, int64_t value) {
  const char* v = getenv(name);
  return v ? atoi(v) : value;
}

class Attention final : public NativeKernel {
 public:
  Attention(const Step& step, const Target& target)
      : NativeKernel("attention", target, ProductsOf(step) / 2), call_(step.call()) {
    flops = 2 * ProductsOf(step);
    if (mask_) mask_strides_ = nnacl::BroadcastStrides(*mask_, 4);
    query_block_ = CeilDiv(queries_, CeilDiv(queries_, Knob("AQ", 48)));
    key_block_ = RoundUp(CeilDiv(keys_, CeilDiv(keys_, Knob("AK", 512))), kernels_.tile_columns);
    // Each task packs its keys and values, so the queries of a head are shared out only where heads do not go round.
    const int64_t groups = k_.dim(1) * q_.dim(0);
    query_parts_ = Partition(queries_, groups % threads == 0 || groups > 4 * threads ? 1 : threads);

    packed_keys_ = Reserve(PackedSize(q_.dim(3), keys_));
    packed_values_ = Reserve(PackedSize(keys_, width_));
    scores_ = Reserve(query_block_ * ScoreStride());
    sums_ = Reserve(query_block_ * width_);
    peaks_ = Reserve(query_block_);
    totals_ = Reserve(query_block_);
    spare_queries_ = Reserve(q_.stride(3) == 1 ? 0 : query_block_ * q_.dim(3));
    spare_mask_ = Reserve(!mask_ || mask_strides_[3] == 1 ? 0 : query_block_ * key_block_);
  }

  nnacl::Status Run(const Workspace& workspace) override {
    const int64_t groups = k_.dim(1), parts = query_parts_.parts(), heads_a_group = q_.dim(1) / groups;
    return ForEach(workspace, q_.dim(0) * groups * parts, [&](int64_t task, float* scratch) {
      const int64_t item = task / parts / groups, group = task / parts % groups, end = query_parts_.end(task % parts);
      const Head head{
          Pack(kernels_, {Start(k_, item, group), k_.stride(3), k_.stride(2)}, q_.dim(3), keys_,
               scratch + packed_keys_),
          Pack(kernels_, {Start(v_, item, group), v_.stride(2), v_.stride(3)}, keys_, width_, scratch + packed_values_),
          item, scratch};
      for (int64_t index = group * heads_a_group; index < (group + 1) * heads_a_group; ++index) {
        for (int64_t query = query_parts_.begin(task % parts); query < end; query += query_block_) {
          Attend(head, index, query, std::min(query_block_, end - query));
        }
      }
    });
  }

 private:
  struct Head {
    Panels keys, values;
    int64_t item;
    float* scratch;
  };

  static double ProductsOf(const Step& step) {
    const Tensor &q = *step.inputs[0], &v = *step.inputs[2];
    return static_cast<double>(q.count(0, 3)) * static_cast<double>(v.dim(2) * (q.dim(3) + v.dim(3)));
  }

  static const float* Start(const Tensor& x, int64_t item, int64_t head) {
    return FloatsOf(&x) + (x.dim(0) == 1 ? 0 : item) * x.stride(0) + head * x.stride(1);
  }

  // The extra line keeps the rows out of one another's cache sets.
  int64_t ScoreStride() const { return key_block_ + kFloatsALine; }

  Matrix MaskOf(const Head& head, int64_t index, int64_t query, int64_t key, const Block& scores) const {
    if (!mask_) return {};
    const Shape& strides = mask_strides_;
    const float* start =
        FloatsOf(mask_) + head.item * strides[0] + index * strides[1] + query * strides[2] + key * strides[3];
    return WithAdjacentColumns(kernels_, {start, strides[2], strides[3]}, scores.rows, scores.columns,
                               head.scratch + spare_mask_);
  }

  void Attend(const Head& head, int64_t index, int64_t query, int64_t rows) const {
    const Matrix q =
        WithAdjacentColumns(kernels_, {Start(q_, head.item, index) + query * q_.stride(2), q_.stride(2), q_.stride(3)},
                            rows, q_.dim(3), head.scratch + spare_queries_);
    const Block sums{head.scratch + sums_, width_, rows, width_};
    float *peaks = head.scratch + peaks_, *totals = head.scratch + totals_;
    std::fill_n(sums.data, rows * width_, 0.0F);
    std::fill_n(peaks, rows, -std::numeric_limits<float>::infinity());
    std::fill_n(totals, rows, 0.0F);

    const int64_t visible = causal_ ? query + keys_ - queries_ + 1 : keys_, end = std::min(keys_, visible + rows - 1);
    for (int64_t key = 0; key < end; key += key_block_) {
      const Block scores{head.scratch + scores_, ScoreStride(), rows, std::min(key_block_, end - key)};
      kernels_.gemm({.c = scores,
                     .depth = q_.dim(3),
                     .a = q.data,
                     .a_stride = q.row_stride,
                     .b = {head.keys.data, head.keys.panel_stride, key}});
      kernels_.weigh_scores(
          {scores, scale_, MaskOf(head, index, query, key, scores), visible - key, peaks, totals, sums});
      kernels_.gemm({.c = sums,
                     .depth = scores.columns,
                     .a = scores.data,
                     .a_stride = scores.row_stride,
                     .b = {head.values.data + key * kPanelWidth, head.values.panel_stride},
                     .finish = {.residual = {sums.data, width_}}});
    }
    if (zero_masked_rows_) std::replace(totals, totals + rows, 0.0F, 1.0F);
    const int64_t pitch = q_.dim(1) * width_;
    float* y = call_.output().data<float>() + (head.item * queries_ + query) * pitch + index * width_;
    kernels_.map(nnacl::Function::kDivide, {sums.data, width_}, {totals, 1, 0}, {y, pitch, rows, width_});
  }

  const nnacl::Call call_;
  const Tensor &q_ = call_.input(0), &k_ = call_.input(1), &v_ = call_.input(2), *mask_ = call_.optional_input(3);
  const int64_t queries_ = q_.dim(2), keys_ = k_.dim(2), width_ = v_.dim(3);
  const float scale_ = call_.Get(nnacl::kScale);
  const bool causal_ = call_.Get(nnacl::kCausal), zero_masked_rows_ = call_.Get(nnacl::kZeroMaskedRows);
  Shape mask_strides_;
  int64_t query_block_, key_block_;
  Partition query_parts_;
  // Places in scratch memory.
  int64_t packed_keys_, packed_values_, scores_, sums_, peaks_, totals_, spare_queries_, spare_mask_;
};

LINNET_KERNEL(kNative, ScaledAttention, DataType_Float32, Format_Plain, BindAlways<Attention>);

}  // namespace
}  // namespace linnet::native
