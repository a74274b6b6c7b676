// Convolutions, pools, products, norms and resizes, and MediaPipe's custom ones.
#include "converter/import/tflite/node.h"
#include "nnacl/ops/math/cast.h"
#include "nnacl/ops/nn/norm.h"
#include "nnacl/ops/nn/window.h"
#include "nnacl/ops/vision/resize.h"

namespace linnet::converter::tflite {
namespace {

enum Padding { kSame, kValid };

bool PadsToSame(int padding) {
  if (padding != kSame && padding != kValid) Unsupported("Linnet does not know its padding, number ", padding);
  return padding == kSame;
}

Attributes WindowOf(int padding, const Integers& strides, const Integers& dilations = {}) {
  const Attributes window{{nnacl::kStrides, strides}, {nnacl::kDilations, dilations}};
  return PadsToSame(padding) ? window.With({{nnacl::kPadMode, nnacl::PadMode::kSameUpper}}) : window;
}

// The channels of `x` and of the weight [O, kernel..., C / groups] give the groups.
Value Convolved(const TfNode& node, const Value& weight, const Attributes& window, int activation) {
  const Value x = WithRank(Widened(node.input(0)), weight.rank());
  const int64_t each = weight.static_dim(-1).value_or(0);
  const Integers declared = node.file().ShapeOf(node.declared_input(0).tensor);
  const int64_t channels = x.static_dim(-1).value_or(declared.empty() ? each : declared.back());
  const int64_t groups = each > 0 ? std::max<int64_t>(channels / each, 1) : 1;
  return Clamped(Emit(PrimType_Conv2DFusion, {x, weight, node.Bias(2)}, window.With({{nnacl::kGroups, groups}})),
                 activation);
}

template <typename Table>
Value ImportConv(const TfNode& node) {
  const auto& options = node.options<Table>();
  const Value weight = WithRank(node.Weight(1), 4);
  return Convolved(node, std::is_same_v<Table, format::Depthwise> ? Transpose(weight, {3, 1, 2, 0}) : weight,
                   WindowOf(options.padding(), {options.stride_h(), options.stride_w()},
                            {options.dilation_h(), options.dilation_w()}),
                   options.activation());
}

Value ImportConv3d(const TfNode& node) {
  const auto& options = node.options<format::Conv3d>();
  return Convolved(node, Transpose(node.Weight(1), {4, 0, 1, 2, 3}),
                   WindowOf(options.padding(), {options.stride_d(), options.stride_h(), options.stride_w()},
                            {options.dilation_d(), options.dilation_h(), options.dilation_w()}),
                   options.activation());
}

// A transposed convolution, of whose full result `sizes` elements are kept along each spatial axis.
struct TransposedConv {
  Value Extents() const { return (ShapeOf(weight, 1, -1) - 1) * Constant(dilations) + 1; }
  Value FullSizes() const { return (ShapeOf(x, 1, -1) - 1) * Constant(strides) + Extents(); }

  // From `before` on. Beyond the full result there is only the bias.
  Value Cropped(const Value& before, const Value& sizes) const {
    const Attributes window{{nnacl::kStrides, strides}, {nnacl::kDilations, dilations}};
    const Value after = FullSizes() - before - sizes;
    if (after.is_constant() && before.is_constant() &&
        Emit(PrimType_All, {Less(-after, Constant(strides))}).scalar() == 1) {
      return Emit(PrimType_Conv2dTransposeFusion, {x, weight, bias},
                  window.With({{nnacl::kPads, Concat({before, Max(after, 0)}, 0).integers()},
                               {nnacl::kOutputPadding, Max(-after, 0).integers()}}));
    }
    const Value y = Pad(Emit(PrimType_Conv2dTransposeFusion, {x, weight}, window), {0, -before, 0, 0, -after, 0});
    return bias ? y + bias : y;
  }

  // With the padding of the convolution that would take a result of that shape back to `x`.
  Value ToShape(const Value& shape, int padding) const {
    const Value sizes = Slice(shape, {1}, {-1}), steps = Constant(strides);
    const Value windows = (PadsToSame(padding) ? sizes + steps - 1 : sizes + steps - Extents()) / steps;
    return Cropped(Max((windows - 1) * steps + Extents() - sizes, 0) / 2, sizes);
  }

  Value x, weight, bias;
  Integers strides, dilations;
};

Value ImportTransposeConv(const TfNode& node) {
  const auto& options = node.options<format::TransposeConv>();
  const TransposedConv layer{WithRank(Widened(node.input(2)), 4),
                             WithRank(node.Weight(1, 2), 4),
                             node.Bias(3, 2),
                             {options.stride_h(), options.stride_w()},
                             {1, 1}};
  return Clamped(layer.ToShape(node.Vector(0), options.padding()), options.activation());
}

Value ImportTransposeConv3d(const TfNode& node) {
  const auto& options = node.options<format::Conv3d>();
  const TransposedConv layer{WithRank(node.input(2), 5),
                             Transpose(node.Weight(1, 2), {3, 0, 1, 2, 4}),
                             node.Bias(3, 2),
                             {options.stride_d(), options.stride_h(), options.stride_w()},
                             {options.dilation_d(), options.dilation_h(), options.dilation_w()}};
  return Clamped(layer.ToShape(node.Vector(0), options.padding()), options.activation());
}

struct Pooling {
  Attributes Window() const { return WindowOf(padding, strides).With({{nnacl::kKernel, kernel}}); }

  int padding;
  Integers strides, kernel;
  int activation;
};

Pooling PoolingOf(const TfNode& node) {
  const auto& options = node.options<format::Pool>();
  return {options.padding(),
          {options.stride_h(), options.stride_w()},
          {options.height(), options.width()},
          options.activation()};
}

template <PrimType kType>
Value ImportPool(const TfNode& node) {
  const Pooling pooling = PoolingOf(node);
  return Clamped(Emit(kType, {WithRank(node.input(0), 4)}, pooling.Window()), pooling.activation);
}

Value ImportL2Pool(const TfNode& node) {
  const Pooling pooling = PoolingOf(node);
  return Clamped(Sqrt(Emit(PrimType_AvgPoolFusion, {Square(WithRank(node.input(0), 4))}, pooling.Window())),
                 pooling.activation);
}

// MediaPipe's options are C structs of int32: the padding counted from 1, the strides across and down, and for pools
// the width, the height and the activation.
Pooling MediaPipeOptions(const TfNode& node, bool is_pool) {
  const Bytes fields = node.file().CustomOptions(node.op());
  const auto field = [&](size_t index) { return index < 3 || is_pool ? WordAt(fields, index) : 0; };
  return {std::max(field(0), 0) - 1, {field(2), field(1)}, {field(4), field(3)}, field(5)};
}

Value ImportTransposeConvWithBias(const TfNode& node) {
  const Pooling options = MediaPipeOptions(node, false);
  const TransposedConv layer{
      WithRank(node.input(0), 4), WithRank(node.Weight(1), 4), node.Bias(2), options.strides, {1, 1}};
  const Value last = Emit(PrimType_Mod, {ShapeOf(layer.x, 1, -1) - 1, Constant(options.strides)});
  const Value cropped = PadsToSame(options.padding) ? Max(layer.Extents() - last - 1, 0) : Constant(Integers{0, 0});
  return layer.Cropped(cropped / 2, layer.FullSizes() - cropped);
}

// The second result is the first largest element's place in its window, plus MediaPipe's tenth.
Values ImportPoolWithArgmax(const TfNode& node) {
  const Pooling pooling = MediaPipeOptions(node, true);
  const Value x = WithRank(node.input(0), 4), largest = Emit(PrimType_MaxPoolFusion, {x}, pooling.Window());
  const auto windows = [&](const Value& image) {
    return Reshape(Emit(PrimType_Im2Col, {image}, pooling.Window()), {ShapeOf(largest, 0, 3), -1, SizeOf(x, 3)});
  };
  const Value is_inside = Greater(windows(Emit(PrimType_OnesLike, {x})), 0);
  const Value taps = Select(is_inside, windows(x), -std::numeric_limits<double>::infinity());
  const Value places = Emit(PrimType_ArgMaxFusion, {taps}, {{nnacl::kAxis, 3}});
  return {Clamped(largest, pooling.activation), Cast(places, DataType_Float32) + 0.1};
}

Value ImportUnpool(const TfNode& node) {
  const Pooling pooling = MediaPipeOptions(node, true);
  const Value x = WithRank(node.input(0), 4), places = Cast(WithRank(node.input(1), 4), DataType_Int64);
  const Value taps = Unsqueeze(Range(Scalar(DataType_Int64, 0), pooling.kernel[0] * pooling.kernel[1]), {1});
  const Value patches = Select(Equal(Unsqueeze(places, {3}), taps), Unsqueeze(x, {3}), 0);
  const Value sizes = (ShapeOf(x, 1, 3) - 1) * Constant(pooling.strides) + Constant(pooling.kernel);
  return Emit(PrimType_Col2Im, {Reshape(patches, {0, 0, 0, -1}), sizes},
              {{nnacl::kKernel, pooling.kernel}, {nnacl::kStrides, pooling.strides}});
}

// These old weights lie in tiles of 4 rows by 16 columns, as int8 that stands for the uint8 less 128.
Value Unshuffled(const TfNode& node) {
  const Value stored = Emit(PrimType_BitCast, {node.InputAs(1, Form::kStored)}, {{nnacl::kTo, DataType_Int8}});
  const Value tiles = Reshape(stored, {SizeOf(stored, 0) / 4, -1, 4, 16});
  return Emit(PrimType_Dequantize,
              {Reshape(Transpose(tiles, {0, 2, 1, 3}), ShapeOf(stored)), node.declared_input(1).scales()},
              {{nnacl::kAxis, 0}});
}

Value ImportFullyConnected(const TfNode& node) {
  const auto& options = node.options<format::Dense>();
  if (options.layout() > 1) Unsupported("Linnet does not know its weights' format, number ", int{options.layout()});
  const Value weight = WithRank(options.layout() == 1 ? Unshuffled(node) : node.Weight(1), 2),
              x = Widened(node.input(0));
  const Value rows = options.keeps_rank() ? x : ReshapeExactly(x, {-1, SizeOf(weight, 1)}), bias = node.Bias(2);
  const Value y = Emit(PrimType_FullConnection, {rows, weight, bias ? Reshape(bias, {-1}) : bias});
  const bool is_hybrid = node.declared_input(1).is_quantized() && !node.declared_input(0).is_quantized();
  return (is_hybrid ? Activated : Clamped)(y, options.activation());
}

Value ImportBatchMatMul(const TfNode& node) {
  const auto& options = node.options<format::BatchMatMul>();
  const Declared a = node.declared_input(0), b = node.declared_input(1);
  const auto factor = [&](size_t index, const Value& x) {
    return (index == 0 ? options.transposes_a() : options.transposes_b()) ? MoveAxis(x, -1, -2) : x;
  };
  const auto integers = [&](size_t index) { return factor(index, a.Unsigned(node.InputAs(index, Form::kStored))); };
  // An int32 result is the exact sums. A constant matrix becomes an integer layer later.
  const bool gives_sums = node.declared_output().dtype() == DataType_Int32;
  const Value right = node.InputAs(1, Form::kStored);
  const bool is_weight = right.is_constant() && right.rank() >= 2 && right.tensor().count(0, right.rank() - 2) == 1;
  if (a.dtype() != DataType_Int8 || b.dtype() != DataType_Int8 || (!gives_sums && is_weight))
    return MatMul(factor(0, Widened(node.input(0))), factor(1, Widened(node.input(1))));
  const auto zero = [](const Declared& x) { return x.Unsigned(x.Zero(DataType_Int8)); };
  const Value sums = Emit(PrimType_IntegerMatMul, {integers(0), integers(1), zero(a), zero(b)});
  return gives_sums ? sums : Cast(sums, DataType_Float32) * OnlyElement(a.scales() * b.scales(), DataType_Float32);
}

Value ImportSoftmax(const TfNode& node) {
  const float beta = node.options<format::Softmax>().beta();
  return Softmax(beta == 1 ? node.input(0) : node.input(0) * beta);
}

Value ImportLogSoftmax(const TfNode& node) { return Emit(PrimType_LogSoftmax, {node.input(0)}, {{nnacl::kAxis, -1}}); }

Value ImportL2Norm(const TfNode& node) {
  constexpr double kSmallestNorm = 1e-6;
  const Value x = node.input(0);
  return x / Max(Sqrt(Reduce(ReduceMode::kSumSquares, x, {-1}, true)), kSmallestNorm);
}

Value ImportLrn(const TfNode& node) {
  const auto& options = node.options<format::Lrn>();
  const int64_t size = 2 * int64_t{options.radius()} + 1;
  return Emit(PrimType_LRN, {node.input(0)},
              {{nnacl::kLrnSize, size},
               {nnacl::kLrnBias, options.bias()},
               {nnacl::kLrnGain, options.alpha() * static_cast<double>(size)},
               {nnacl::kLrnPower, options.beta()}});
}

// No mode of Resize has both aligned corners and half-pixel centres.
Value NearestToShiftedCorners(Value x, const Value& sizes) {
  for (const int64_t axis : {1, 2}) {
    const Value size = Slice(sizes, {axis - 1}, {axis}), last = SizeOf(x, axis) - 1;
    const auto real = [](const Value& number) { return Cast(number, DataType_Float32); };
    const Value scale = Select(Greater(size, 1), real(last) / real(size - 1), real(last + 1));
    x = Gather(x, Min(Cast((real(Range(0, size)) + 0.5) * scale + 0.5, DataType_Int64), last), axis);
  }
  return x;
}

template <typename Table>
Value ImportResize(const TfNode& node) {
  using nnacl::Coordinates;
  constexpr bool kIsNearest = std::is_same_v<Table, format::Nearest>;
  const auto& options = node.options<Table>();
  const Value x = WithRank(node.input(0), 4);
  if (options.aligns_corners() && options.is_half_pixel()) {
    if (!kIsNearest) Fail("it has both aligned corners and half-pixel centres");
    return NearestToShiftedCorners(x, node.Vector(1));
  }
  const Coordinates centred = kIsNearest ? Coordinates::kTfHalfPixelForNn : Coordinates::kHalfPixel;
  return Emit(PrimType_Resize,
              {kIsNearest ? x : AsReal(x), {}, {}, IntVector{SizeOf(x, 0), node.Vector(1), SizeOf(x, 3)}.value},
              {{nnacl::kInterpolation, kIsNearest ? nnacl::Interpolation::kNearest : nnacl::Interpolation::kLinear},
               {nnacl::kCoordinates, options.aligns_corners()  ? Coordinates::kAlignCorners
                                     : options.is_half_pixel() ? centred
                                                               : Coordinates::kAsymmetric},
               {nnacl::kInverseScale, kIsNearest},
               {nnacl::kNearestMode,
                options.aligns_corners() ? nnacl::NearestMode::kRoundPreferCeil : nnacl::NearestMode::kFloor}});
}

const Importers kLayerImporters{
    {1, "AVERAGE_POOL_2D", ImportPool<PrimType_AvgPoolFusion>},
    {126, "BATCH_MATMUL", ImportBatchMatMul},
    {3, "CONV_2D", ImportConv<format::Conv>},
    {132, "CONV_3D", ImportConv3d},
    {141, "CONV_3D_TRANSPOSE", ImportTransposeConv3d},
    {4, "DEPTHWISE_CONV_2D", ImportConv<format::Depthwise>},
    {9, "FULLY_CONNECTED", ImportFullyConnected},
    {11, "L2_NORMALIZATION", ImportL2Norm},
    {12, "L2_POOL_2D", ImportL2Pool},
    {13, "LOCAL_RESPONSE_NORMALIZATION", ImportLrn},
    {50, "LOG_SOFTMAX", ImportLogSoftmax},
    {17, "MAX_POOL_2D", ImportPool<PrimType_MaxPoolFusion>},
    {23, "RESIZE_BILINEAR", ImportResize<format::Bilinear>},
    {97, "RESIZE_NEAREST_NEIGHBOR", ImportResize<format::Nearest>, Form::kMoved},
    {25, "SOFTMAX", ImportSoftmax},
    {67, "TRANSPOSE_CONV", ImportTransposeConv},
    {kCustom, "Convolution2DTransposeBias", ImportTransposeConvWithBias},
    {kCustom, "MaxPoolingWithArgmax2D", ImportPoolWithArgmax},
    {kCustom, "MaxUnpooling2D", ImportUnpool},
};

}  // namespace
}  // namespace linnet::converter::tflite
