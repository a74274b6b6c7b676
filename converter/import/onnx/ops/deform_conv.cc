// DeformConv: gathers the interpolated taps of every window, and convolves them as a [places, taps] image.
#include "converter/import/onnx/ops/window.h"
#include "converter/ir/formulas.h"
#include "converter/ir/shorthand.h"

namespace linnet::converter {
namespace {

// One of the pixels around each sampling point: its row in a table of all pixels, and its share of the sample.
struct Corner {
  Value row, share;
};

// Splits each corner into the two on either side of `position`, along one more axis. Those outside count for nothing.
std::vector<Corner> SplitCorners(const std::vector<Corner>& corners, const Value& position, const Value& size) {
  std::vector<Corner> split;
  for (const int side : {0, 1}) {
    const Value pixel = Emit(PrimType_Floor, {position}) + side;
    const Value inside = And(Greater(pixel, -1), Less(pixel, Cast(size, pixel.dtype())));
    const Value index = Cast(Select(inside, pixel, 0), DataType_Int64);
    const Value share = Select(inside, 1 - Abs(position - pixel), 0);
    for (const Corner& corner : corners) split.push_back({corner.row * size + index, corner.share * share});
  }
  return split;
}

// The coordinate along `axis` of every element of a grid, in row-major order.
Value GridCoordinates(const Value& grid, int axis, int rank) {
  const Value line = Unsqueeze(Range(0, Gather(grid, axis)), AxisRange(1, rank - axis));
  return Reshape(Expand(line, grid), {-1});
}

Value ImportDeformConv(OnnxNode& node) {
  const Value weight = Widened(ConvWeight(node)), x = Widened(WithRank(node.input(0), weight.rank()));
  const int rank = x.rank() - 2;
  const OnnxWindow window(node, rank);
  if (window.pad_mode != nnacl::PadMode::kExplicit) Fail("it has no attribute auto_pad");
  const int64_t offset_groups = node.Int("offset_group", 1);
  if (offset_groups < 1) Fail("offset_group is ", offset_groups, ", but must be positive");

  const Value batch = SizeOf(x, 0), depth = SizeOf(x, 1) / offset_groups, kernel = ShapeOf(weight, 2);
  Values sizes;
  Value taps = Constant(Integers{1}), places = taps, area = taps;
  for (int i = 0; i < rank; ++i) {
    const Value extent = (SizeOf(weight, i + 2) - 1) * window.dilations[i] + 1;
    sizes.push_back((SizeOf(x, i + 2) + (window.pads[i] + window.pads[rank + i]) - extent) / window.strides[i] + 1);
    taps = taps * SizeOf(weight, i + 2);
    places = places * sizes.back();
    area = area * SizeOf(x, i + 2);
  }
  const Value outputs = Concat(sizes, 0), mask = node.optional_input(4);
  const Value offsets = ReshapeExactly(Widened(node.input(2)), {batch, offset_groups, taps, rank, places});

  // These broadcast to [batch, offset groups, taps, places].
  std::vector<Corner> corners{
      {ReshapeExactly(Range(0, batch * offset_groups), {batch, offset_groups, 1, 1}),
       mask ? ReshapeExactly(Widened(mask), {batch, offset_groups, taps, places}) : Scalar(x.dtype(), 1)}};
  for (int i = 0; i < rank; ++i) {
    const Value undeformed = Unsqueeze(GridCoordinates(kernel, i, rank) * window.dilations[i] - window.pads[i], {1}) +
                             GridCoordinates(outputs, i, rank) * window.strides[i];
    corners = SplitCorners(corners, Gather(offsets, i, 3) + Cast(undeformed, x.dtype()), SizeOf(x, i + 2));
  }

  const Value images = ReshapeExactly(x, {batch * offset_groups, depth, area});
  const Value pixels = Reshape(ChannelsLast(images), {-1, depth});
  Value samples;
  for (const Corner& corner : corners) {
    const Value part = Gather(pixels, corner.row) * Unsqueeze(corner.share, {4});
    samples = samples ? samples + part : part;
  }
  const Value windows = Reshape(Transpose(samples, {0, 3, 2, 1, 4}), {0, 0, 0, SizeOf(x, 1)});
  const Value filters = Reshape(ChannelsLast(weight), {0, 1, taps, SizeOf(weight, 1)}), bias = node.optional_input(3);
  const Value y = Emit(PrimType_Conv2DFusion, {windows, filters, bias ? Widened(bias) : bias},
                       {{nnacl::kGroups, node.Int("group", 1)}});
  return Cast(ChannelsFirst(ReshapeExactly(y, {batch, outputs, SizeOf(weight, 0)})), node.input(0).dtype());
}

const Importers kDeformConvImporters{"", {{"DeformConv", ImportDeformConv}}};

}  // namespace
}  // namespace linnet::converter
