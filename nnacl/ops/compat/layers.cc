// Layers that are formulas over other primitives. The converter lowers them, so that they fuse and run tuned.
#include "nnacl/ops/compat/layers.h"

#include "nnacl/core/strided.h"
#include "nnacl/ops/common/elementwise.h"
#include "nnacl/ops/common/indices.h"
#include "nnacl/ops/math/activation.h"
#include "nnacl/ops/quantized/quantize.h"

namespace nnacl {
namespace {

NNACL_LOWERED_OPERATOR(Elu, InferLikeInput, .summary = "alpha * (exp(x) - 1) where x is negative, and x elsewhere.",
                       .types = kFloats, .inputs = {{"x"}}, .outputs = {{"y"}}, .attributes = {kEluAlpha});
NNACL_LOWERED_OPERATOR(LeakyRelu, InferLikeInput, .summary = "negative_slope * x where x is negative, and x elsewhere.",
                       .types = kFloats, .inputs = {{"x"}}, .outputs = {{"y"}}, .attributes = {kNegativeSlope});
NNACL_LOWERED_OPERATOR(RealDiv, InferBroadcast, .summary = "a / b.", .types = kNumbers, .inputs = {{"a"}, {"b"}},
                       .outputs = {{"y"}});
NNACL_LOWERED_OPERATOR(SquaredDifference, InferBroadcast, .summary = "The square of a - b.", .types = kNumbers,
                       .inputs = {{"a"}, {"b"}}, .outputs = {{"y"}});
NNACL_LOWERED_OPERATOR(AddN, InferBroadcast, .summary = "The sum of all terms.", .types = kNumbers,
                       .inputs = {{"terms", kVariadic}}, .outputs = {{"y"}});
NNACL_LOWERED_OPERATOR(Eltwise, InferBroadcast, .summary = "The product, sum or maximum of all terms.",
                       .types = kNumbers, .inputs = {{"terms", kVariadic}}, .outputs = {{"y"}},
                       .attributes = {kEltwiseMode});

Status InferPerChannel(const Call& call) {
  const Tensor& x = call.input(0);
  if (x.rank() == 0) return call.Fail("a scalar has no channels");
  for (const Tensor* weight : call.inputs.subspan(1)) {
    if (weight && Shape{x.dim(-1)} != ShapeOf(*weight))
      return call.Fail("{} is not a vector with an element for each channel of {}", *weight, x);
  }
  return InferLikeInput(call);
}

NNACL_LOWERED_OPERATOR(BiasAdd, InferPerChannel, .summary = "Adds a vector along the last axis.", .types = kNumbers,
                       .inputs = {{"x"}, {"bias"}}, .outputs = {{"y"}});
NNACL_LOWERED_OPERATOR(BatchNorm, InferPerChannel,
                       .summary = "(x - mean) / sqrt(variance + epsilon), with the channels last.", .types = kFloats,
                       .inputs = {{"x"}, {"mean"}, {"variance"}}, .outputs = {{"y"}}, .attributes = {kEpsilon});
NNACL_LOWERED_OPERATOR(FusedBatchNorm, InferPerChannel, .summary = "BatchNorm, then a scale and an offset.",
                       .types = kFloats, .inputs = {{"x"}, {"scale"}, {"offset"}, {"mean"}, {"variance"}},
                       .outputs = {{"y"}}, .attributes = {kEpsilon});
NNACL_LOWERED_OPERATOR(InstanceNorm, InferPerChannel, .summary = "GroupNormFusion with a group for each channel.",
                       .types = kFloats, .inputs = {{"x"}, {"scale", kOptional}, {"bias", kOptional}},
                       .outputs = {{"y"}}, .attributes = {kEpsilon});

Status InferScale(const Call& call) {
  const Tensor& x = call.input(0);
  int axis = 0;
  NNACL_TRY(call.ResolveAxis(call.Get(kAxis), x.rank(), axis));
  for (const Tensor* factor : call.inputs.subspan(1)) {
    if (factor && (axis + factor->rank() > x.rank() ||
                   !BroadcastsTo(ShapeOf(*factor), ShapeOf(x).subspan(axis, factor->rank())))) {
      return call.Fail("{} does not fit {} from axis {} on", *factor, x, axis);
    }
  }
  return InferLikeInput(call);
}

NNACL_LOWERED_OPERATOR(ScaleFusion, InferScale,
                       .summary = "x * scale + offset, which both start at the axis, then the activation.",
                       .types = kFloats, .inputs = {{"x"}, {"scale"}, {"offset", kOptional}}, .outputs = {{"y"}},
                       .attributes = {kAxis, kActivation, kAlpha, kBeta});

Status InferGlu(const Call& call) {
  Shape shape = ShapeOf(call.input(0));
  int axis = 0;
  NNACL_TRY(call.ResolveAxis(call.Get(kLastAxis), shape.size(), axis));
  if (shape[axis] % 2 != 0) return call.Fail("axis {} of {} has an odd size", axis, shape);
  shape[axis] /= 2;
  return call.SetShape(shape);
}

NNACL_LOWERED_OPERATOR(GLU, InferGlu, .summary = "The first half of an axis, times the sigmoid of the second.",
                       .types = kFloats, .inputs = {{"x"}}, .outputs = {{"y"}}, .attributes = {kLastAxis});

Status InferUnitLength(const Call& call) {
  Shape axes = call.Get(kNormAxes);
  NNACL_TRY(ResolveAxes(call, call.input(0).rank(), axes));
  return InferLikeInput(call);
}

NNACL_LOWERED_OPERATOR(LpNormalization, InferUnitLength,
                       .summary = "Divides by the 1-norm or the 2-norm along an axis, unless that is 0.",
                       .types = kFloats, .inputs = {{"x"}}, .outputs = {{"y"}}, .attributes = {kLastAxis, kNormOrder});
NNACL_LOWERED_OPERATOR(L2NormalizeFusion, InferUnitLength,
                       .summary = "x / sqrt(max(the sum of squares over some axes, epsilon)), then the activation.",
                       .types = kFloats, .inputs = {{"x"}}, .outputs = {{"y"}},
                       .attributes = {kNormAxes, kMinSumOfSquares, kActivation, kAlpha, kBeta});

Status InferEmbedding(const Call& call) {
  if (call.input(0).rank() == 0) return call.Fail("the table is a scalar");
  Shape shape = ShapeOf(call.input(1));
  shape.append(ShapeOf(call.input(0)).subspan(1));
  return call.SetShape(shape);
}

NNACL_LOWERED_OPERATOR(EmbeddingLookupFusion, InferEmbedding,
                       .summary = "Takes rows of a table, and shortens those above max_norm.", .types = kFloats,
                       .inputs = {{"table"}, {"ids", 0, kIndices}}, .outputs = {{"y"}}, .attributes = {kMaxNorm});

Status InferMultiHead(const Call& call) {
  const Tensor &queries = call.input(kQueries), &last = call.input(kFirstWeight + 3);
  if (queries.rank() != 3 || last.rank() != 2)
    return call.Fail("q {} must be [batch,length,width], and w_out {} a matrix", queries, last);
  return call.SetShape({queries.dim(0), queries.dim(1), last.dim(1)});
}

NNACL_LOWERED_OPERATOR(Attention, InferMultiHead,
                       .summary =
                           "Multi-head attention over [batch, length, width], with weights [inputs, outputs] and a "
                           "mask that is added to the scores.",
                       .types = kFloats,
                       .inputs = {{"q"},
                                  {"k", kOptional},
                                  {"v", kOptional},
                                  {"w_q"},
                                  {"w_k"},
                                  {"w_v"},
                                  {"w_out"},
                                  {"b_q", kOptional},
                                  {"b_k", kOptional},
                                  {"b_v", kOptional},
                                  {"b_out", kOptional},
                                  {"mask", kOptional}},
                       .outputs = {{"y"}}, .attributes = {kHeadCount, kHeadSize, kCross, kScoreScale});

constexpr TypeSet kQuantizedOrReal =
    SetOf(DataType_Float32, DataType_Int8, DataType_UInt8, DataType_Int16, DataType_Int32);

Status InferQuantizedCast(const Call& call) {
  NNACL_TRY(SetTargetType(call, kQuantizedOrReal));
  return InferLikeInput(call);
}

NNACL_LOWERED_OPERATOR(QuantDTypeCast, InferQuantizedCast, .summary = "Quantize or Dequantize, as the type `to` asks.",
                       .types = kQuantizedOrReal,
                       .inputs = {{"x"}, {"scale", 0, DataType_Float32}, {"zero_point", kOptional, kQuantizedOrReal}},
                       .outputs = {{"y"}}, .attributes = {kTo, kLastAxis});

}  // namespace
}  // namespace nnacl
