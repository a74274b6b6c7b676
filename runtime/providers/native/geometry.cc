#include "runtime/providers/native/geometry.h"

#include <bit>
#include <cstdlib>

#include "nnacl/core/strided.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

std::optional<Geometry> GeometryOfMatrix(const nnacl::Call& call) {
  const Tensor& x = call.input(0);
  Shape rows = nnacl::ShapeOf(x).first(x.rank() - 1), strides = nnacl::StridesOf(x).first(x.rank() - 1);
  nnacl::Coalesce(rows, {&strides, 1});
  const int64_t channel_stride = x.dim(-1) == 1 ? 1 : x.stride(-1);
  if (rows.size() > 2) return std::nullopt;
  return Geometry{rows.size() == 2 ? rows[0] : 1,
                  PlainAxis(rows.back()),
                  PlainAxis(1),
                  x.dim(-1),
                  call.output().dim(-1),
                  1,
                  strides[0],
                  {strides.back(), strides.back(), channel_stride}};
}

std::optional<Geometry> GeometryOfWindow(const nnacl::Call& call) {
  const Tensor& x = call.input(0);
  const bool is_conv = call.type() == PrimType_Conv2DFusion || call.type() == PrimType_QuantizedConv;
  nnacl::Window window;
  if ((is_conv ? ConvWindow(call, window) : PoolWindow(call, window)) != NNACL_OK) return std::nullopt;
  Geometry geometry{x.dim(0),
                    PlainAxis(1),
                    PlainAxis(1),
                    x.dim(-1),
                    call.output().dim(-1),
                    is_conv ? call.Get(nnacl::kGroups) : x.dim(-1),
                    x.stride(0),
                    {x.dim(-1), x.dim(-1), x.dim(-1) == 1 ? 1 : x.stride(-1)}};
  int axes = 0;
  for (int i = 0; i < window.rank; ++i) {
    if (IsPlain(window.axes[i]) && window.axes[i].input == 1) continue;
    if (++axes > 2) return std::nullopt;
    (axes == 1 ? geometry.y : geometry.x) = window.axes[i];
    geometry.strides.pixel = x.stride(i + 1);
    if (axes == 1) geometry.strides.row = x.stride(i + 1);
  }
  return geometry;
}

bool FitsOffsets(const Geometry& g) {
  const auto padded = [](const WindowAxis& axis) {
    return static_cast<double>(axis.input + axis.pad_begin + axis.pad_end + axis.stride);
  };
  const auto channels = static_cast<double>(g.in_channels);
  const double reach = padded(g.y) * std::abs(g.strides.row) + padded(g.x) * std::abs(g.strides.pixel) +
                       channels * std::abs(g.strides.channel);
  return g.is_matrix() || std::max(reach, padded(g.y) * padded(g.x) * channels) < INT32_MAX;
}

}  // namespace

std::optional<Geometry> GeometryOf(const nnacl::Call& call) {
  const bool is_matrix = call.type() == PrimType_FullConnection || call.type() == PrimType_QuantizedFullConnection;
  const auto geometry = is_matrix ? GeometryOfMatrix(call) : GeometryOfWindow(call);
  return geometry && FitsOffsets(*geometry) ? geometry : std::nullopt;
}

std::optional<Geometry> Reshaped(const Geometry& geometry, int64_t batch, int64_t height, int64_t width) {
  const int64_t step = geometry.strides.pixel;
  const bool can_regroup = geometry.batch == 1 || geometry.batch_stride == geometry.pixels() * step;
  if (!geometry.is_pointwise() || !geometry.is_even() || (batch != geometry.batch && !can_regroup)) return std::nullopt;
  Geometry reshaped = geometry;
  reshaped.y = PlainAxis(height);
  reshaped.x = PlainAxis(width);
  reshaped.strides.row = width * step;
  if (std::exchange(reshaped.batch, batch) != batch) reshaped.batch_stride = height * width * step;
  return reshaped;
}

bool HasNarrowGroups(const Geometry& geometry, int lanes) {
  const auto group = static_cast<uint64_t>(geometry.group_channels());
  if (group > 1 && !nnacl::Enabled(nnacl::Variant::kGrouped)) return false;
  return geometry.in_channels == geometry.out_channels && std::has_single_bit(group) && std::cmp_less(group, lanes) &&
         (geometry.groups > 1 || (group == 1 && geometry.taps() > 1));
}

bool SharesOutChannels(const Geometry& geometry, bool multiplies, int64_t ways) {
  const bool few_rows = geometry.y.output < 4 * ways && geometry.y.output % ways != 0;
  const int64_t weights = geometry.taps() * geometry.group_channels() * geometry.out_channels;
  // With fewer, a thread's products do not hide the reading of all the weights.
  constexpr int64_t kMinPixelsPerThread = 40;
  const bool heavy_weights = multiplies && weights > geometry.pixels() * geometry.in_channels &&
                             geometry.pixels() < kMinPixelsPerThread * ways;
  return (few_rows || heavy_weights) && geometry.out_channels >= ways * kPanelWidth;
}

double ShareInside(const Geometry& geometry) {
  double share = 1;
  for (const WindowAxis& axis : {geometry.y, geometry.x}) {
    int64_t inside = 0;
    for (int64_t tap = 0; tap < axis.kernel; ++tap) inside += OutputsOfTap(axis, tap).size();
    share *= static_cast<double>(inside) / static_cast<double>(axis.kernel * axis.output);
  }
  return share;
}

Geometry Flattened(const Geometry& geometry) {
  if (const auto one = Reshaped(geometry, 1, geometry.batch * geometry.pixels(), 1)) return *one;
  return Reshaped(geometry, geometry.batch, geometry.pixels(), 1).value_or(geometry);
}

}  // namespace linnet::native::inline LINNET_ELEMENT
