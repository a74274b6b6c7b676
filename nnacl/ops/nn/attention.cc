#include "nnacl/ops/nn/attention.h"

#include <cmath>
#include <limits>

#include "nnacl/core/strided.h"
#include "nnacl/ops/common/minifloat.h"

namespace nnacl {
namespace {

constexpr double kMinusInfinity = -std::numeric_limits<double>::infinity();

Status InferAttention(const Call& call) {
  const Tensor &q = call.input(0), &k = call.input(1), &v = call.input(2);
  const bool fit = q.rank() == 4 && k.rank() == 4 && v.rank() == 4 && q.dim(0) == k.dim(0) && q.dim(3) == k.dim(3) &&
                   std::ranges::equal(ShapeOf(k).first(3), ShapeOf(v).first(3)) &&
                   (k.dim(1) > 0 ? q.dim(1) % k.dim(1) : q.dim(1)) == 0;
  if (!fit) return call.Fail("queries {}, keys {} and values {} do not fit [batch,heads,length,width]", q, k, v);
  const Shape scores{q.dim(0), q.dim(1), q.dim(2), k.dim(2)};
  if (const Tensor* mask = call.optional_input(kAttentionMask); mask && !BroadcastsTo(ShapeOf(*mask), scores)) {
    return call.Fail("the mask {} does not broadcast to the scores {}", *mask, scores);
  }
  if (const Tensor* sinks = call.optional_input(kAttentionSinks);
      sinks && (sinks->rank() != 1 || sinks->dim(0) != q.dim(1))) {
    return call.Fail("the sinks {} are not one for each head of the queries {}", *sinks, q);
  }
  for (const auto& [rows, operand] : {std::pair(&k, kKeyScales), std::pair(&v, kValueScales)}) {
    const Tensor* scales = call.optional_input(operand);
    if ((rows->dtype() == DataType_UInt8) != (scales != nullptr) ||
        (scales && !std::ranges::equal(ShapeOf(*scales), Shape{k.dim(0), k.dim(1), k.dim(2), 1})))
      return call.Fail("{} must have a scale for each row if it is uint8, and otherwise none", *rows);
  }
  const Tensor *near_keys = call.optional_input(kRelativeKeys), *near_values = call.optional_input(kRelativeValues);
  if (near_keys || near_values) {
    const auto fits = [&](const Tensor* table, const Tensor& rows) {
      return table && table->rank() == 2 && table->dim(0) % 2 == 1 && table->dim(1) == rows.dim(3);
    };
    if (!fits(near_keys, k) || !fits(near_values, v) || near_keys->dim(0) != near_values->dim(0))
      return call.Fail("the relative keys and values must have one odd number of rows, as wide as {} and {}", k, v);
  }
  NNACL_TRY(call.SetShape({q.dim(0), q.dim(2), q.dim(1), v.dim(3)}));
  return call.ReserveScratch({k.dim(2) + v.dim(3), sizeof(double)});
}

// One row of the last axis of a strided tensor.
template <typename T>
struct Row {
  Row(const Tensor& tensor, const Shape& index) : Row(tensor, index, StridesOf(tensor)) {}
  Row(const Tensor& tensor, const Shape& index, Dims strides)
      : data(tensor.data<T>() + OffsetOf(index, strides)), step(strides.back()) {}
  T operator[](int64_t i) const { return data[i * step]; }

  const T* data;
  int64_t step;
};

// The keys or the values of one head, in any of a cache's types.
template <typename T>
struct CachedRows {
  double At(int64_t row, int64_t column) const {
    const int64_t offset =
        item * rows.stride(0) + head * rows.stride(1) + row * rows.stride(2) + column * rows.stride(3);
    if (rows.dtype() == DataType_Float16) return DecodeMinifloat(DataType_Float16, rows.data<uint16_t>()[offset]);
    if (!scales) return rows.data<T>()[offset];
    return (rows.data<uint8_t>()[offset] - kCacheZeroPoint) * double{Row<float>(*scales, {item, head, row})[0]};
  }

  const Tensor& rows;
  const Tensor* scales;
  int64_t item, head;
};

// Turns scores into the numerators of their softmax, and returns the denominator.
double Exponentiate(std::span<double> scores, double sink) {
  double top = sink;
  for (const double score : scores) top = std::max(top, score);
  // If every score is -inf, the numerators and their sum are 0.
  if (top == kMinusInfinity) top = 0;
  double total = std::exp(sink - top);
  for (double& score : scores) total += score = std::exp(score - top);
  return total;
}

template <typename T>
void Attend(const Call& call) {
  const Tensor &q = call.input(0), &k = call.input(1), &v = call.input(2);
  const Tensor *mask = call.optional_input(kAttentionMask), *sinks = call.optional_input(kAttentionSinks);
  const Tensor *near_keys = call.optional_input(kRelativeKeys), *near_values = call.optional_input(kRelativeValues);
  const int64_t queries = q.dim(2), keys = k.dim(2), heads_per_group = q.dim(1) / k.dim(1),
                near_rows = near_keys ? near_keys->dim(0) : 0;
  const double scale = call.Get(kScale), softcap = call.Get(kSoftcap), max_fill = MaxFillOf(call);
  const bool causal = call.Get(kCausal), skip_masked = mask && call.Get(kSkipMasked);
  const bool zero_nan_rows = call.Get(kZeroNanRows);
  const bool zero_masked_rows = call.Get(kZeroMaskedRows) || zero_nan_rows || keys == 0;
  const std::span sums(call.scratch<double>() + keys, v.dim(3));
  T* y = call.output().data<T>();
  ForEachIndex(ShapeOf(call.output()).first(3), [&](const Shape& index) {
    if (call.Stopped(keys * (q.dim(3) + v.dim(3) + 1))) return;
    const Shape query_index{index[0], index[2], index[1]};
    const int64_t seen = causal ? std::max<int64_t>(index[1] + keys - queries + 1, 0) : keys;
    const std::span scores(call.scratch<double>(), seen);
    const Row<T> query(q, query_index), biases = mask ? Row<T>(*mask, query_index, BroadcastStrides(*mask, 4)) : query;
    const CachedRows<T> key{k, call.optional_input(kKeyScales), index[0], index[2] / heads_per_group},
        value{v, call.optional_input(kValueScales), key.item, key.head};
    // The key that has the first row of the relative tables.
    const int64_t near = index[1] + keys - queries - near_rows / 2;
    for (int64_t j = 0; j < seen; ++j) {
      double score = 0;
      for (int64_t d = 0; d < q.dim(3); ++d) score += query[d] * key.At(j, d);
      for (int64_t d = 0; j >= near && j < near + near_rows && d < q.dim(3); ++d)
        score += double{query[d]} * near_keys->data<T>()[(j - near) * q.dim(3) + d];
      score *= scale;
      if (softcap > 0) score = softcap * std::tanh(score / softcap);
      // Rounded to T, so that a huge mask swallows a score just as it does in separate operators.
      if (mask) score = biases[j] <= max_fill ? biases[j] : static_cast<T>(score + biases[j]);
      scores[j] = score;
    }
    double total = Exponentiate(scores, sinks ? sinks->data<T>()[index[2]] : kMinusInfinity);
    if (std::isnan(total) ? zero_nan_rows : total == 0 && zero_masked_rows) {
      std::ranges::fill(scores, 0.0);
      total = 1;
    }
    std::ranges::fill(sums, 0.0);
    for (int64_t j = 0; j < seen; ++j) {
      if (skip_masked && biases[j] == kMinusInfinity) continue;
      for (int64_t d = 0; d < v.dim(3); ++d) sums[d] += scores[j] * value.At(j, d);
    }
    for (int64_t j = near; j < near + near_rows; ++j) {
      for (int64_t d = 0; d < v.dim(3); ++d)
        sums[d] += (j >= 0 && j < seen ? scores[j] : 0) * near_values->data<T>()[(j - near) * v.dim(3) + d];
    }
    for (const double sum : sums) *y++ = static_cast<T>(sum / total);
  });
}

Status Attention(const Call& call) {
  return WithType<kFloats>(call.input(0).dtype(), [&]<typename T>(T) {
    Attend<T>(call);
    return NNACL_OK;
  });
}

int64_t RotatedWidth(const Call& call) {
  const int64_t width = call.Get(kRotatedWidth);
  return width == 0 ? call.input(0).dim(-1) : width;
}

Status InferRotaryEmbedding(const Call& call) {
  const Tensor &x = call.input(0), &cos = call.input(1), &sin = call.input(2);
  if (x.rank() < 1 || cos.rank() < 1 || !SameShape(cos, sin)) {
    return call.Fail("cannot rotate {} with cosines {} and sines {}", x, cos, sin);
  }
  const int64_t width = RotatedWidth(call);
  if (width < 0 || width > x.dim(-1) || width % 2 != 0) return call.Fail("cannot pair {} elements of {}", width, x);
  if ((cos.dim(-1) != width && cos.dim(-1) != width / 2) ||
      !BroadcastsTo(ShapeOf(cos).first(cos.rank() - 1), ShapeOf(x).first(x.rank() - 1))) {
    return call.Fail("cosines {} do not fit {} elements of each row of {}", cos, width, x);
  }
  return InferLikeInput(call);
}

Status Rotate(const Call& call) {
  const Tensor& x = call.input(0);
  const int64_t width = RotatedWidth(call), pairs = width / 2;
  const bool interleaved = call.Get(kInterleaved), angle_per_pair = call.input(1).dim(-1) == pairs;
  // Pair p is the elements p * step and p * step + gap.
  const int64_t step = interleaved ? 2 : 1, gap = interleaved ? 1 : pairs;
  const int64_t angle_step = angle_per_pair ? 1 : step, angle_gap = angle_per_pair ? 0 : gap;
  const Shape angle_strides = BroadcastStrides(call.input(1), x.rank());
  return WithType<kFloats>(x.dtype(), [&]<typename T>(T) {
    T* y = call.output().data<T>();
    ForEachIndex(ShapeOf(x).first(x.rank() - 1), [&](const Shape& index) {
      const Row<T> row(x, index);
      const int64_t angles = OffsetOf(index, angle_strides);
      const T *cos = call.input(1).data<T>() + angles, *sin = call.input(2).data<T>() + angles;
      for (int64_t p = 0; p < pairs; ++p) {
        const T first = row[p * step], second = row[p * step + gap];
        const int64_t angle = p * angle_step;
        y[p * step] = first * cos[angle] - second * sin[angle];
        y[p * step + gap] = second * cos[angle + angle_gap] + first * sin[angle + angle_gap];
      }
      for (int64_t i = width; i < x.dim(-1); ++i) y[i] = row[i];
      y += x.dim(-1);
    });
    return NNACL_OK;
  });
}

NNACL_OPERATOR(ScaledAttention, InferAttention, Attention,
               .summary =
                   "Computes softmax(scale * q k' + mask) v for q [B, H, S, D] and k, v [B, H / n, T, D], as "
                   "[B, S, H, D]. A sink [H] is one more score in each softmax of its head, and has no value. "
                   "Beside float32, k and v may be float16, or uint8 around 128 with scales [B, H / n, T, 1]. "
                   "For query i, row R + j - (i + T - S) of the relative keys and values [2 R + 1, D] is added to key "
                   "and value j.",
               .types = kFloats,
               .inputs = {{"q", kStrided},
                          {"k", kStrided | kMayBeNarrow, {}, 2},
                          {"v", kStrided | kMayBeNarrow, {}, 2},
                          {"mask", kOptional | kStrided | kFullRange, {}, -1},
                          {"sinks", kOptional | kFullRange},
                          {"k_scales", kOptional | kStrided, DataType_Float32, 2},
                          {"v_scales", kOptional | kStrided, DataType_Float32, 2},
                          {"relative_keys", kOptional},
                          {"relative_values", kOptional}},
               .outputs = {{"y"}},
               .attributes = {kScale, kCausal, kZeroMaskedRows, kZeroNanRows, kMaxFill, kSkipMasked, kSoftcap});

NNACL_OPERATOR(
    RotaryEmbedding, InferRotaryEmbedding, Rotate,
    .summary = "Rotates pairs of elements of the last axis, with an angle for each element or for each pair.",
    .types = kFloats, .inputs = {{"x", kStrided}, {"cos"}, {"sin"}}, .outputs = {{"y", kLikeInput}},
    .attributes = {kRotatedWidth, kInterleaved}, .cycles = 2);

}  // namespace

float MaxFillOf(const Call& call) {
  if (const float max_fill = call.Get(kMaxFill); max_fill < 0) return max_fill;
  return call.Get(kSkipMasked) ? -std::numeric_limits<float>::infinity() : std::numeric_limits<float>::quiet_NaN();
}

}  // namespace nnacl
