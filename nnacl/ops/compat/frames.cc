// Operators that reorder or join the frames of sequences.
#include "nnacl/ops/compat/frames.h"

#include "nnacl/ops/common/indices.h"
#include "nnacl/ops/common/lines.h"
#include "nnacl/ops/math/activation.h"

namespace nnacl {
namespace {

Status SplicedShape(const Call& call, Shape& shape) {
  const Tensor& x = call.input(0);
  const Dims context = call.Get(kContext), frames = call.Get(kForwardIndexes);
  const auto is_frame = [&](int64_t frame) { return frame >= 0 && frame < x.dim(1); };
  const auto is_near = [](int64_t offset) { return offset > -kMaxElements && offset < kMaxElements; };
  if (x.rank() != 3 || context.empty() || frames.size() % context.size() != 0 ||
      !std::ranges::all_of(frames, is_frame) || !std::ranges::all_of(context, is_near) ||
      !IsValidShape(Shape{std::ssize(context), x.dim(2)})) {
    return call.Fail("the context {} and the frames {} do not fit {}, which must be [batch,frames,width]", context,
                     frames, x);
  }
  const auto [earliest, latest] = std::ranges::minmax(context);
  shape = {
      x.dim(0),
      frames.empty() ? std::max<int64_t>(x.dim(1) - (latest - earliest), 0) : std::ssize(frames) / std::ssize(context),
      x.dim(2) * std::ssize(context)};
  const int64_t width = call.Get(kJoinedWidth);
  return width == 0 || width == shape[2]
             ? NNACL_OK
             : call.Fail("output_dim is {}, but a joined row has {} elements", width, shape[2]);
}

Status InferSplice(const Call& call) {
  Shape shape;
  NNACL_TRY(SplicedShape(call, shape));
  return call.SetShape(shape);
}

Status Splice(const Call& call) {
  const Tensor& x = call.input(0);
  Tensor& y = call.output();
  const Dims context = call.Get(kContext), frames = call.Get(kForwardIndexes);
  const int64_t earliest = std::ranges::min(context), joined = std::ssize(context);
  const size_t frame_size = x.dim(2) * SizeOf(x.dtype());
  auto* target = y.data<std::byte>();
  for (int64_t item = 0; item < y.dim(0); ++item) {
    for (int64_t i = 0; i < y.dim(1) * joined; ++i) {
      const int64_t frame = frames.empty() ? i / joined + context[i % joined] - earliest : frames[i];
      target = std::copy_n(x.data<std::byte>() + (item * x.dim(1) + frame) * frame_size, frame_size, target);
    }
  }
  return NNACL_OK;
}

NNACL_OPERATOR(Splice, InferSplice, Splice, .summary = "Joins frames of x [batch, frames, width] into each row.",
               .types = kAnyType, .inputs = {{"x"}}, .outputs = {{"y"}},
               .attributes = {kContext, kForwardIndexes, kJoinedWidth});

Status InferAffine(const Call& call) {
  Shape shape;
  NNACL_TRY(SplicedShape(call, shape));
  const Tensor& weight = call.input(1);
  const int inputs = call.Get(kTransposeWeight) ? 1 : 0;
  if (weight.rank() != 2 || weight.dim(inputs) != shape.back())
    return call.Fail("cannot multiply the joined frames {} by {}", shape, weight);
  shape.back() = weight.dim(1 - inputs);
  return call.SetShape(shape);
}

NNACL_LOWERED_OPERATOR(Affine, InferAffine, .summary = "Splice, a matrix product, a bias and an activation.",
                       .types = kFloats, .inputs = {{"x"}, {"weight"}, {"bias", kOptional}}, .outputs = {{"y"}},
                       .attributes = {kContext, kJoinedWidth, kTransposeWeight, kActivation, kAlpha, kBeta});

constexpr Int kSequenceAxis{"seq_dim", kRequired};
constexpr Int kBatchAxis{"batch_dim", 0};

Status InferReversal(const Call& call) {
  const Tensor &x = call.input(0), &lengths = call.input(1);
  Shape axes{call.Get(kBatchAxis), call.Get(kSequenceAxis)};
  NNACL_TRY(ResolveAxes(call, x.rank(), axes));
  if (Shape{x.shape_[axes[0]]} != ShapeOf(lengths))
    return call.Fail("the lengths {} do not match axis {} of {}", lengths, axes[0], x);
  return InferLikeInput(call);
}

Status ReverseSequence(const Call& call) {
  const Tensor& x = call.input(0);
  const Lines lines(x, call.Get(kSequenceAxis)), batch(x, call.Get(kBatchAxis));
  return WithElementSize(x.dtype(), [&]<typename T>(T) {
    for (int64_t line = 0; line < lines.count; ++line) {
      const Line<const T> from = lines.at(x.data<T>(), line);
      const Line<T> to = lines.at(call.output().data<T>(), line);
      const int64_t length = IndexAt(call.input(1), (from.first - x.data<T>()) / batch.step % batch.length);
      if (length < 0 || length > lines.length)
        return call.Fail("a length is {}, but the sequences have {} frames", length, lines.length);
      for (int64_t i = 0; i < lines.length; ++i) to[i] = from[i < length ? length - 1 - i : i];
    }
    return NNACL_OK;
  });
}

NNACL_OPERATOR(ReverseSequence, InferReversal, ReverseSequence,
               .summary = "Reverses the first frames of each sequence, up to its length.", .types = kAnyType,
               .inputs = {{"x"}, {"lengths", 0, kIndices}}, .outputs = {{"y", kLikeInput}},
               .attributes = {kSequenceAxis, kBatchAxis});

}  // namespace
}  // namespace nnacl
