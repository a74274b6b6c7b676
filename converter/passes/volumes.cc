// The tuned kernels take at most two spatial axes. A volume [N, D, H, W, C] is a batch of N * D images to them.
#include "converter/ir/shorthand.h"
#include "converter/passes/axis_order.h"
#include "converter/passes/passes.h"
#include "converter/passes/windows.h"
#include "nnacl/ops/control/effects.h"
#include "nnacl/ops/vision/resize.h"

namespace linnet::converter {
namespace {

constexpr int kVolumeRank = 5;
// Each plane of a window or a stride takes nodes, so a deeper one stays as it is.
constexpr int64_t kMaxPlanes = 256;

// A window of three axes, as one along the depth and one over the images.
struct SplitWindow {
  explicit SplitWindow(const Node& node) {
    const Integers strides = WindowList(node, nnacl::kStrides, 3, 1), pads = WindowList(node, nnacl::kPads, 6, 0);
    const Integers dilations = WindowList(node, nnacl::kDilations, 3, 1);
    stride = strides[0];
    dilation = dilations[0];
    pad_begin = pads[0];
    pad_end = pads[3];
    planar = {{nnacl::kStrides, {strides[1], strides[2]}},
              {nnacl::kDilations, {dilations[1], dilations[2]}},
              {nnacl::kPads, {pads[1], pads[2], pads[4], pads[5]}}};
  }

  int64_t stride, dilation, pad_begin, pad_end;
  Attributes planar;
};

bool MakesVolume(const Node& node, PrimType type) {
  return node.type == type && node.output().dtype() == DataType_Float32 && node.output().rank() == kVolumeRank;
}

bool IsVolumeLayer(const Node& node, PrimType type) {
  return MakesVolume(node, type) && node.input(1).is_constant() && node.input(1).dim(1).value() <= kMaxPlanes &&
         node.Get(nnacl::kPadMode) == nnacl::PadMode::kExplicit;
}

Value AsImages(const Value& x) { return ReshapeExactly(x, {SizeOf(x, 0) * SizeOf(x, 1), ShapeOf(x, 2)}); }

Value PadDepth(const Value& x, int64_t before, int64_t after) {
  return before == 0 && after == 0 ? x : Pad(x, Integers{0, before, 0, 0, 0, 0, after, 0, 0, 0});
}

// All but `first` planes at the front and `dropped` at the back.
Value Planes(const Value& x, int64_t first, int64_t dropped, int64_t step = 1) {
  return Slice(x, {first}, {dropped > 0 ? -dropped : INT64_MAX}, {1}, {step});
}

// One convolution for each plane of the kernel, with the sum so far as its residual.
Value ConvolvePlanes(const Node& node) {
  if (!IsVolumeLayer(node, PrimType_Conv2DFusion)) return {};
  const SplitWindow window(node);
  const Value &weight = node.input(1), padded = PadDepth(node.input(0), window.pad_begin, window.pad_end);
  const int64_t last = weight.dim(1).value() - 1;
  if (!padded.static_dim(1)) {
    Emit(PrimType_Assert, {Greater(SizeOf(padded, 1), last * window.dilation)},
         {{nnacl::kMessage, "the window does not fit into the padded depth of the input"}});
  }
  const auto under = [&](int64_t tap) {
    return Planes(padded, tap * window.dilation, (last - tap) * window.dilation, window.stride);
  };
  const auto convolve = [&](int64_t tap, const Value& bias, const Value& sum, const Attributes& attributes) {
    return Emit(PrimType_Conv2DFusion,
                {AsImages(under(tap)), Gather(weight, Scalar(DataType_Int64, tap), 1), bias, sum}, attributes);
  };
  const Attributes partial = window.planar.With({{nnacl::kGroups, node.Get(nnacl::kGroups)}});
  Value sum;
  if (const Value& residual = node.input(3)) {
    sum = AsImages(Expand(WithLeadingOnes(residual, kVolumeRank), {ShapeOf(under(0), 0, 2), 1, 1, 1}));
  }
  for (int64_t tap = 0; tap < last; ++tap) sum = convolve(tap, {}, sum, partial);
  const Value y = convolve(last, node.input(2), sum, node.attributes.With(window.planar));
  return ReshapeExactly(y, {SizeOf(padded, 0), SizeOf(under(0), 1), ShapeOf(y, 1)});
}

// Output plane j * stride + r is the sum over m of input plane j - m through kernel plane m * stride + r. So one layer
// has the m among its input channels, and the r among its output channels.
Value SpreadPlanes(const Node& node) {
  if (!IsVolumeLayer(node, PrimType_Conv2dTransposeFusion)) return {};
  const SplitWindow window(node);
  if (window.dilation != 1 || node.Get(nnacl::kGroups) != 1 || !node.Get(nnacl::kOutputSize).empty()) return {};
  const Integers extra = WindowList(node, nnacl::kOutputPadding, 3, 0);
  if (std::max(window.stride, extra[0]) > kMaxPlanes) return {};
  const Value &weight = node.input(1), &bias = node.input(2);
  const int64_t filters = weight.dim(0).value(), kernel = weight.dim(1).value(), stride = window.stride;
  const int64_t reach = kernel + extra[0] - window.pad_end, shifts = nnacl::CeilDiv(std::max(kernel, reach), stride);

  const Value padded = PadDepth(node.input(0), shifts - 1, shifts - 1);
  Values shifted;
  for (int64_t m = 0; m < shifts; ++m) shifted.push_back(Planes(padded, shifts - 1 - m, m));
  const Value stacked = shifts == 1 ? padded : Concat(shifted, kVolumeRank - 1);
  const Value by_phase =
      Reshape(PadDepth(weight, 0, shifts * stride - kernel), {filters, shifts, stride, ShapeOf(weight, 2)});
  const Value planar_weight =
      Reshape(Transpose(by_phase, {2, 0, 3, 4, 1, 5}), {stride * filters, ShapeOf(weight, 2, 4), -1});
  const Value y = Emit(node.type, {AsImages(stacked), planar_weight, bias ? Concat(Values(stride, bias), 0) : bias},
                       node.attributes.With(window.planar).With({{nnacl::kOutputPadding, {extra[1], extra[2]}}}));

  const Value phases = Transpose(ReshapeExactly(y, {ShapeOf(y, 0, 3), stride, filters}), {0, 3, 1, 2, 4});
  const Value whole =
      ReshapeExactly(phases, {SizeOf(stacked, 0), SizeOf(stacked, 1) * stride, ShapeOf(y, 1, 3), filters});
  return Planes(whole, window.pad_begin, shifts * stride - reach);
}

// Where the planes of a max pool's windows lie apart, their maximum comes first: it shrinks the volume in any layout.
Value ShrinkDepth(const Node& node, const SplitWindow& window, int64_t kernel) {
  const Value& x = node.input(0);
  constexpr int64_t kMaxSlices = 4;
  if (node.type != PrimType_MaxPoolFusion || kernel < 2 || kernel > std::min(window.stride, kMaxSlices) ||
      window.dilation != 1 || window.pad_begin + window.pad_end != 0 || node.Get(nnacl::kCeilMode) ||
      node.Get(nnacl::kPadMode) != nnacl::PadMode::kExplicit || !x.static_dim(1) || x.dim(1).value() < kernel)
    return {};
  const Integers order = StoredOrder(x);
  const Value stored = Transposed(x, order);
  Value largest;
  for (int64_t tap = 0; tap < kernel; ++tap) {
    const Value planes =
        Slice(stored, {tap}, {x.dim(1).value() - kernel + 1 + tap}, {Inverse(order)[1]}, {window.stride});
    largest = largest ? Max(largest, planes) : planes;
  }
  return Transposed(largest, Inverse(order));
}

// Maxima and averages over a box are separable.
Value PoolPlanes(const Node& node) {
  if (!MakesVolume(node, PrimType_MaxPoolFusion) && !MakesVolume(node, PrimType_AvgPoolFusion)) return {};
  if (!MadeBy(node.output(), node.type) || (node.outputs.size() > 1 && node.outputs[1])) return {};
  const SplitWindow window(node);
  const Integers kernel = WindowList(node, nnacl::kKernel, 3, 1);
  const Value shrunk = ShrinkDepth(node, window, kernel[0]), &x = shrunk ? shrunk : node.input(0);
  const Value images =
      RebuildWith(node, {{0, AsImages(x)}}, window.planar.With({{nnacl::kKernel, {kernel[1], kernel[2]}}}));
  if (shrunk) return ReshapeExactly(images, {ShapeOf(x, 0, 2), ShapeOf(images, 1)});
  const Value rows = ReshapeExactly(images, {ShapeOf(x, 0, 2), SizeOf(images, 1) * SizeOf(images, 2), SizeOf(x, 4)});
  const Value y = RebuildWith(node, {{0, rows}},
                              {{nnacl::kKernel, {kernel[0], 1}},
                               {nnacl::kStrides, {window.stride, 1}},
                               {nnacl::kDilations, {window.dilation, 1}},
                               {nnacl::kPads, {window.pad_begin, 0, window.pad_end, 0}}});
  return ReshapeExactly(y, {ShapeOf(y, 0, 2), ShapeOf(images, 1)});
}

// Interpolation is separable too. Wherever the channels are, no half of the axes has more than two that are spatial.
Value ResizeHalves(const Node& node) {
  if (!MakesVolume(node, PrimType_Resize) || node.input(1)) return {};
  if (node.Get(nnacl::kCoordinates) == nnacl::Coordinates::kTfHalfPixelForNn) return {};
  constexpr int64_t kFront = 3;
  const auto joined = [](const Value& front, const Value& back) {
    return front && back ? Concat({Slice(front, {0}, {kFront}), Slice(back, {kFront}, {kVolumeRank})}, 0) : Value();
  };
  const Value &x = node.input(0), &scales = node.input(2), ones = Expand(Scalar(DataType_Float32, 1), {kVolumeRank});
  const Value sizes = node.input(3) ? Cast(node.input(3), DataType_Int64) : Value();
  const Value half = RebuildWith(node, {{2, joined(scales, ones)}, {3, joined(sizes, ShapeOf(x))}});
  return RebuildWith(node, {{0, half}, {2, joined(ones, scales)}});
}

}  // namespace

void SplitVolumes(Graph& graph) {
  Rewrite(graph, {ConvolvePlanes, SpreadPlanes, PoolPlanes, ResizeHalves}, Revisit::kNo);
}

}  // namespace linnet::converter
