// The gradients of the operators that move elements. Each takes the shape of the forward operator's input.
#include "nnacl/core/strided.h"
#include "nnacl/ops/common/indices.h"
#include "nnacl/ops/tensor/slice.h"
#include "nnacl/ops/training/training.h"
#include "nnacl/ops/vision/resize_passes.h"

namespace nnacl {
namespace {

Status InferGivenShape(const Call& call) {
  Shape shape;
  NNACL_TRY(ReadList(call, 1, shape));
  return call.SetShape(shape);
}

NNACL_LOWERED_OPERATOR(FlattenGrad, InferGivenShape, .summary = "Gives dy that shape.", .types = kFloats,
                       .inputs = {{"dy"}, {"shape", kValue, kIndices}}, .outputs = {{"dx"}});

Status SliceOfOutput(const Call& call, Shape& shape, View& view) {
  const std::array<const Tensor*, 5> inputs{&call.output(), call.inputs[2], call.inputs[3], call.optional_input(5),
                                            call.optional_input(4)};
  return DescribeSlice(Forward(call, inputs), shape, view);
}

Status InferSliceGradient(const Call& call) {
  Shape shape;
  View view;
  NNACL_TRY(InferGivenShape(call));
  NNACL_TRY(SliceOfOutput(call, shape, view));
  return shape == ShapeOf(call.input(0)) ? NNACL_OK : call.Fail("dy is {}, but the slice is {}", call.input(0), shape);
}

Status SliceGradient(const Call& call) {
  const Tensor& dy = call.input(0);
  Tensor& dx = call.output();
  Shape shape;
  View view;
  NNACL_TRY(SliceOfOutput(call, shape, view));
  std::fill_n(dx.data<std::byte>(), ByteSize(dx), std::byte{});
  if (dy.count() > 0)
    CopyStrided(dy.dtype(), shape, dy.data_, StridesOf(dy), dx.data<std::byte>() + view.offset * SizeOf(dx.dtype()),
                view.strides);
  return NNACL_OK;
}

NNACL_OPERATOR(StridedSliceGrad, InferSliceGradient, SliceGradient,
               .summary = "Zeros of that shape, with dy where StridedSlice would read.", .types = kFloats,
               .inputs = {{"dy", kStrided},
                          {"shape", kValue, kIndices},
                          {"starts", kValue, kIndices},
                          {"ends", kValue, kIndices},
                          {"steps", kOptional | kValue, kIndices},
                          {"axes", kOptional | kValue, kIndices}},
               .outputs = {{"dx"}}, .trains = true);

// Calls `use` with the call of a Resize from dx to dy.
template <typename Use>
Status AsResize(const Call& call, const Use& use) {
  Tensor dy = call.input(0);
  const Tensor sizes = MakeTensor(DataType_Int64, Shape{dy.rank()}, call.input(0).shape_);
  const std::array<const Tensor*, 4> inputs{&call.output(), call.optional_input(2), call.optional_input(3), &sizes};
  const std::array outputs{&dy};
  return use(Forward(call, inputs, outputs));
}

Status InferResizeGradient(const Call& call) {
  NNACL_TRY(InferGivenShape(call));
  return AsResize(call, InferResize);
}

Status ResizeGradient(const Call& call) {
  if (call.input(0).count() == 0) {
    std::fill_n(call.output().data<std::byte>(), ByteSize(call.output()), std::byte{});
    return NNACL_OK;
  }
  return AsResize(call, [&](const Call& resize) {
    const Shape axes = ResizedAxes(resize);
    if (axes.empty()) return CopyInput(call);
    return WithType<kFloats>(call.input(0).dtype(), [&]<typename T>(T) {
      for (int i = axes.size() - 1; i >= 0; --i) {
        Tensor from = AfterResizePasses(resize, i);
        ResizePass(resize, from, static_cast<int>(axes[i]))
            .Spread<T>(AfterResizePasses(resize, i + 1).data<T>(), from.data<T>());
      }
      return NNACL_OK;
    });
  });
}

NNACL_OPERATOR(ResizeGrad, InferResizeGradient, ResizeGradient,
               .summary = "The gradient of a Resize from that shape to the shape of dy.", .types = kFloats,
               .inputs = {{"dy"},
                          {"shape", kValue, kIndices},
                          {"roi", kOptional | kValue, DataType_Float32},
                          {"scales", kOptional | kValue, DataType_Float32}},
               .outputs = {{"dx"}},
               .attributes = {kInterpolation, kCoordinates, kNearestMode, kCubicCoefficient, kExcludeOutside,
                              kAntialias, kExtrapolation},
               .cycles = 4, .trains = true);

}  // namespace
}  // namespace nnacl
