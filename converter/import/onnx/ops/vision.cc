// Operators that sample images on grids or in regions, and that choose among boxes.
#include "converter/import/onnx/importer.h"
#include "converter/ir/formulas.h"
#include "converter/ir/operands.h"
#include "nnacl/ops/vision/detection.h"
#include "nnacl/ops/vision/grid_sample.h"

namespace linnet::converter {
namespace {

using nnacl::Interpolation;

Interpolation GridInterpolation(OnnxNode& node) {
  // Opset 20 dropped the "bi", and exporters write either name on both sides of it.
  constexpr std::array kModes{Interpolation::kLinear, Interpolation::kLinear, Interpolation::kNearest,
                              Interpolation::kCubic, Interpolation::kCubic};
  return kModes.at(node.Choice("mode", "linear bilinear nearest cubic bicubic"));
}

Value ImportGridSample(OnnxNode& node) {
  const Value &given = node.input(0), &grid = node.input(1);
  const Value x = AsReal(given.has_rank() ? given : WithRank(given, grid.has_rank() ? grid.rank() : 4));
  const Value y = Emit(PrimType_GridSample, {ChannelsLast(x), Cast(WithRank(grid, x.rank()), x.dtype())},
                       {{nnacl::kInterpolation, GridInterpolation(node)},
                        {nnacl::kOutside, node.Choice<nnacl::Outside>("padding_mode", nnacl::kOutside.choices)},
                        {nnacl::kAlignCorners, node.Flag("align_corners")}});
  return Cast(ChannelsFirst(y), given.dtype());
}

// Each point is the offset, plus a column of theta for each axis times the position along that axis.
Value AffineGrid(const Value& theta, const Value& size, int64_t rank, bool align_corners) {
  const auto column = [&](int64_t index) { return Unsqueeze(Gather(theta, index, 2), AxisRange(1, rank + 1)); };
  Value grid = column(rank);
  for (int64_t axis = 0; axis < rank; ++axis) {
    const Value length = Cast(Gather(size, axis + 2), theta.dtype());
    const Value steps = Cast(Range(0, Gather(size, axis + 2)), theta.dtype());
    const Value positions = (align_corners ? steps * 2 / Max(length - 1, 1) : (steps * 2 + 1) / length) - 1;
    grid = grid + column(rank - 1 - axis) * AlignedAt(positions, grid, axis + 1);
  }
  return grid;
}

Value ImportAffineGrid(OnnxNode& node) {
  const Value theta = Widened(WithRank(node.input(0), 3)), &size = node.input(1);
  const auto of_rank = [&](int64_t rank) -> Values {
    return {AffineGrid(ReshapeExactly(theta, {SizeOf(theta, 0), rank, rank + 1}), Reshape(size, {rank + 2}), rank,
                       node.Flag("align_corners"))};
  };
  const Value is_flat = size.static_dim(0) ? Equal(SizeOf(size, 0), 4) : Equal(SizeOf(theta, 1), 2);
  return Cast(If(
                  is_flat, [&] { return of_rank(2); }, [&] { return of_rank(3); })[0],
              node.input(0).dtype());
}

Value PoolRegions(PrimType type, const OnnxNode& node, const Attributes& attributes) {
  Values inputs = node.inputs();
  inputs.at(0) = ChannelsLast(WithRank(node.input(0), 4));
  return ChannelsFirst(WithRank(Emit(type, inputs, attributes), 4));
}

Value ImportRoiAlign(OnnxNode& node) {
  // Before the attribute came, there was no shift.
  const bool half_pixel = (node.opset() >= 16 || node.Has("coordinate_transformation_mode")) &&
                          node.Choice("coordinate_transformation_mode", "half_pixel output_half_pixel") == 0;
  return PoolRegions(PrimType_RoiAlign, node,
                     {{nnacl::kPooledHeight, node.Int("output_height", 1)},
                      {nnacl::kPooledWidth, node.Int("output_width", 1)},
                      {nnacl::kRegionScale, node.Float("spatial_scale", 1)},
                      {nnacl::kSamplingRatio, node.Int("sampling_ratio", 0)},
                      {nnacl::kHalfPixel, half_pixel},
                      {nnacl::kTakeLargest, node.Choice("mode", "avg max") == 1}});
}

Value ImportMaxRoiPool(OnnxNode& node) {
  const Integers shape = node.Ints("pooled_shape");
  if (shape.size() != 2) Fail("pooled_shape has ", shape.size(), " values, but needs 2");
  return PoolRegions(PrimType_ROIPooling, node,
                     {{nnacl::kPooledHeight, shape[0]},
                      {nnacl::kPooledWidth, shape[1]},
                      {nnacl::kRegionScale, node.Float("spatial_scale", 1)}});
}

Value ImportNonMaxSuppression(OnnxNode& node) {
  return Emit(PrimType_NonMaxSuppression,
              {node.input(0), node.input(1), NonEmptyInput(node, 2), NonEmptyInput(node, 3), NonEmptyInput(node, 4)},
              {{nnacl::kCentredBoxes, node.Flag("center_point_box")}});
}

const Importers kVisionImporters{
    "",
    {
        {"AffineGrid", ImportAffineGrid},
        {"GridSample", ImportGridSample, "Numbers only."},
        {"ImageDecoder", "decode the image before the model, and cut it there with --inputs"},
        {"MaxRoiPool", ImportMaxRoiPool},
        {"NonMaxSuppression", ImportNonMaxSuppression},
        {"RoiAlign", ImportRoiAlign},
    }};

}  // namespace
}  // namespace linnet::converter
