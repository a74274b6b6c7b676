// Operators on images, boxes, sound and text.

#include "converter/import/common/primitive.h"
#include "converter/import/mindspore/node.h"
#include "nnacl/ops/vision/detection.h"
#include "nnacl/ops/vision/resize.h"

namespace linnet::converter::ms {
namespace {

// The second input has integer sizes or float scales, for the height and the width or for all four axes.
Value ImportResize(const MsNode& node) {
  using nnacl::Coordinates, nnacl::Interpolation, nnacl::NearestMode;
  const Value x = WithRank(node.input(0), 4);
  Value target = node.optional_input(1) ? Reshape(node.input(1), {-1})
                                        : Constant(Integers{node.Int("new_height"), node.Int("new_width")});
  if (target.static_dim(0) == 4) target = Slice(target, {1}, {3});
  if (target.static_dim(0) == 1) target = Cast(Expand(target, {2}), DataType_Float32);
  if (IsFloat(target.dtype())) target = Cast(ShapeOf(x, 1, 3), target.dtype()) * target;
  const auto coordinates =
      Chosen(node, "coordinate_transform_mode",
             std::array{Coordinates::kAsymmetric, Coordinates::kAlignCorners, Coordinates::kHalfPixel});
  // With asymmetric coordinates MindSpore Lite rounds down, whatever the mode. Without a mode, it is TensorFlow's.
  const NearestMode nearest =
      coordinates == Coordinates::kAsymmetric
          ? NearestMode::kFloor
          : Chosen(node, "nearest_mode",
                   std::array{NearestMode::kRoundPreferCeil, NearestMode::kRoundPreferFloor,
                              NearestMode::kRoundPreferCeil, NearestMode::kFloor, NearestMode::kCeil});
  return Emit(
      PrimType_Resize, {x, {}, {}, IntVector{SizeOf(x, 0), Cast(target, DataType_Int64), SizeOf(x, 3)}.value},
      {{nnacl::kInterpolation,
        Chosen(node, "method", std::array{Interpolation::kLinear, Interpolation::kNearest, Interpolation::kCubic})},
       {nnacl::kCoordinates, coordinates},
       {nnacl::kNearestMode, nearest},
       {nnacl::kCubicCoefficient, node.Float("cubic_coeff")},
       {nnacl::kExcludeOutside, node.Int("exclude_outside") != 0}});
}

Value ImportSuppression(const MsNode& node) {
  return Emit(PrimType_NonMaxSuppression, node.inputs, {{nnacl::kCentredBoxes, node.Int("center_point_box") != 0}});
}

// MindSpore Lite measures the image by its cells: where a step is given, the image is that times their number.
Value ImportPriorBox(const MsNode& node) {
  const auto floats = [&](std::string_view field) {
    const Integers whole = node.Ints(field);
    return std::vector<float>(whole.begin(), whole.end());
  };
  const auto image_size = [&](std::string_view size, std::string_view step, int axis) {
    if (node.Float(step) <= 0) return static_cast<double>(node.Int(size));
    const std::optional<int64_t> cells = node.input(0).static_dim(axis);
    if (!cells) Unsupported("its features have no fixed size; give one with --input-shape");
    return node.Float(step) * static_cast<double>(*cells);
  };
  return Emit(PrimType_PriorBox, node.inputs,
              node.SharedAttributes(PrimType_PriorBox)
                  .With({{nnacl::kMinSizes, floats("least")},
                         {nnacl::kMaxSizes, floats("most")},
                         {nnacl::kImageWidth, image_size("width", "step_w", 2)},
                         {nnacl::kImageHeight, image_size("height", "step_h", 1)}}));
}

Values ImportCustom(const MsNode& node) {
  return EmitCustom(node.Text("type"), node.inputs, node.NamedBytes("attr"), std::vector<Type>(node.output_count()));
}

const Importers kMediaImporters{
    {PrimType_CustomExtractFeatures},
    {PrimType_CustomNormalize},
    {PrimType_FftImag},
    {PrimType_FftReal},
    {PrimType_HashtableLookup},
    {PrimType_AudioSpectrogram, "window_size stride mag_square"},
    {PrimType_CropAndResize, "method extrapolation_value"},
    {PrimType_Custom, "type attr", ImportCustom},
    {PrimType_CustomPredict, "output_num weight_threshold"},
    {PrimType_DetectionPostProcess,
     "format input_size scale nms_iou_threshold nms_score_threshold max_detections detections_per_class "
     "max_classes_per_detection num_classes use_regular_nms"},
    {PrimType_LshProjection, "type"},
    {PrimType_Mfcc, "freq_upper_limit freq_lower_limit filter_bank_channel_num dct_coeff_num"},
    {PrimType_NonMaxSuppression, "center_point_box", ImportSuppression},
    {PrimType_PriorBox, "least most aspect_ratios variances width height step_w step_h clip flip offset",
     ImportPriorBox},
    {PrimType_ROIPooling, "pooled_h pooled_w scale"},
    {PrimType_Resize,
     "format method new_height new_width preserve_aspect_ratio coordinate_transform_mode cubic_coeff exclude_outside "
     "extrapolation_value nearest_mode",
     ImportResize},
    {PrimType_Rfft, "fft_length"},
    {PrimType_SkipGram, "include_all_grams max_skip_size ngram_size"},
};

}  // namespace
}  // namespace linnet::converter::ms
