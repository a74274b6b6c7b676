// Resize in each of its versions, and Upsample before it.
#include "nnacl/ops/vision/resize.h"

#include "converter/import/onnx/importer.h"
#include "converter/ir/operands.h"
#include "converter/ir/shorthand.h"
#include "nnacl/ops/common/number.h"

namespace linnet::converter {
namespace {

using nnacl::Coordinates;
using nnacl::Interpolation;
using nnacl::NearestMode;

// The primitive's operands after the first, with an entry for every axis.
struct Target {
  Value roi, scales, sizes;
};

Value Resize(const Value& x, const Target& target, const Attributes& attributes) {
  const auto resize = [&](const Value& input) {
    return Emit(PrimType_Resize, {input, target.roi, target.scales, target.sizes}, attributes);
  };
  const bool only_picks = attributes.Get(nnacl::kInterpolation) == Interpolation::kNearest && !target.roi;
  if (only_picks || nnacl::kFloats.contains(x.dtype())) return resize(x);
  if (!nnacl::kIntegers.contains(x.dtype())) return Cast(resize(Cast(x, DataType_Float32)), x.dtype());
  // Cubic interpolation overshoots, which must not wrap round.
  const Value real = resize(Cast(x, nnacl::SizeOf(x.dtype()) > 2 ? DataType_Float64 : DataType_Float32));
  const auto lowest = static_cast<double>(nnacl::LowestInteger(x.dtype()));
  const auto highest = static_cast<double>(nnacl::HighestInteger(x.dtype()));
  return Cast(Min(Max(Emit(PrimType_Round, {real}), lowest), highest), x.dtype());
}

// Before opset 11, coordinates are asymmetric, and `nearest` rounds down where it enlarges and up where it shrinks.
Value ResizeByScales(OnnxNode& node, Value scales) {
  const auto mode =
      node.Choice<Interpolation>("mode", node.String("mode", "") == "bilinear" ? "nearest bilinear" : "nearest linear");
  const auto resize = [&](const Value& x, const Value& factors, NearestMode rounding) {
    return Resize(x, {.scales = factors},
                  {{nnacl::kInterpolation, mode},
                   {nnacl::kCoordinates, Coordinates::kAsymmetric},
                   {nnacl::kNearestMode, rounding}});
  };
  Value x = node.input(0);
  const bool may_shrink = node.op_type() == "Resize" && Reduce(nnacl::ReduceMode::kMin, scales, {}).scalar() < 1;
  if (mode == Interpolation::kNearest && may_shrink) {
    x = resize(x, Min(scales, 1), NearestMode::kCeil);
    scales = Max(scales, 1);
  }
  return resize(x, scales, NearestMode::kFloor);
}

Value ImportUpsample(OnnxNode& node) {
  if (node.opset() >= 9) return ResizeByScales(node, node.input(1));
  if (node.opset() >= 7 || node.Has("scales")) return ResizeByScales(node, Constant(node.Floats("scales")));
  return ResizeByScales(node,
                        Constant(std::vector<float>{1, 1, node.Float("height_scale"), node.Float("width_scale")}));
}

// Replaces the sizes with those that one scale gives, which fits within them or covers them.
void KeepAspectRatio(const Value& given_sizes, nnacl::ReduceMode choice, Target& target) {
  const Value from = Cast(given_sizes, DataType_Float32);
  const Value scale = Reduce(choice, Cast(target.sizes, DataType_Float32) / from, {});
  target.scales = Expand(scale, ShapeOf(from));
  target.sizes = Cast(from * scale + 0.5, DataType_Int64);
}

void ExtendToAllAxes(const Value& x, const Value& axes, Target& target) {
  const auto extend = [&](const Value& values, int fallback) {
    return WithEntries(Expand(Scalar(DataType_Float32, fallback), {RankOf(x)}), axes, values);
  };
  if (target.scales) target.scales = extend(target.scales, 1);
  if (target.sizes) target.sizes = WithEntries(ShapeOf(x), axes, target.sizes);
  if (target.roi) {
    const Value bounds = Reshape(target.roi, {2, -1});
    target.roi = Concat({extend(Gather(bounds, 0), 0), extend(Gather(bounds, 1), 1)}, 0);
  }
}

Value ImportResize(OnnxNode& node) {
  if (node.opset() < 11) return ResizeByScales(node, node.input(1));
  const Value& x = node.input(0);
  const auto coordinates = node.Choice<Coordinates>("coordinate_transformation_mode", nnacl::kCoordinates.choices);
  Target target{.scales = NonEmptyInput(node, 2), .sizes = NonEmptyInput(node, 3)};
  if (target.scales && target.sizes) {
    if (target.scales.static_shape() && target.sizes.static_shape()) Fail("it has both scales and sizes");
    // One of the two will turn out to be empty.
    (target.sizes.static_shape() || !target.scales.static_shape() ? target.scales : target.sizes) = Value();
  }
  if (const Value roi = NonEmptyInput(node, 1); coordinates == Coordinates::kTfCropAndResize) {
    if (!roi) Fail("tf_crop_and_resize needs a roi");
    target.roi = Cast(roi, DataType_Float32);
  }

  const Integers axes = node.Ints("axes");
  const int policy = node.Choice("keep_aspect_ratio_policy", "stretch not_larger not_smaller");
  if (policy != 0 && target.sizes) {
    KeepAspectRatio(axes.empty() ? ShapeOf(x) : Gather(ShapeOf(x), Constant(axes)),
                    policy == 1 ? nnacl::ReduceMode::kMin : nnacl::ReduceMode::kMax, target);
  }
  if (!axes.empty()) ExtendToAllAxes(x, Constant(axes), target);
  return Resize(x, target,
                {{nnacl::kInterpolation, node.Choice<Interpolation>("mode", nnacl::kInterpolation.choices)},
                 {nnacl::kCoordinates, coordinates},
                 {nnacl::kNearestMode, node.Choice<NearestMode>("nearest_mode", nnacl::kNearestMode.choices)},
                 {nnacl::kCubicCoefficient, node.Float("cubic_coeff_a", -0.75F)},
                 {nnacl::kExcludeOutside, node.Flag("exclude_outside")},
                 {nnacl::kAntialias, node.Flag("antialias")},
                 {nnacl::kExtrapolation, node.Float("extrapolation_value", 0)}});
}

const Importers kResizeImporters{"",
                                 {
                                     {"Resize", ImportResize, "Interpolated integers are rounded to the nearest."},
                                     {"Upsample", ImportUpsample},
                                 }};

}  // namespace
}  // namespace linnet::converter
