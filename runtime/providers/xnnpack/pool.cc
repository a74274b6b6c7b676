// Pools, over a window or over whole axes.
#include "nnacl/ops/math/reduce.h"
#include "runtime/providers/xnnpack/activation.h"
#include "runtime/providers/xnnpack/image.h"

namespace linnet::xnnpack {
namespace {

// The padding that the last window needs, which in ceil mode is more than the node has.
int64_t Overhang(const nnacl::WindowAxis& axis) {
  return std::max<int64_t>((axis.output - 1) * axis.stride + axis.extent() - axis.pad_begin - axis.input, 0);
}

// XNNPACK leaves padding out of an average, and has no answer for a window that holds nothing else. Its max pool
// reads the wrong pixels when a window is both dilated and padded, even along different axes.
bool CanPool(const nnacl::WindowAxis& axis, bool count_padding) {
  if (axis.dilation > 1) return false;
  if (count_padding && (axis.pad_begin > 0 || axis.pad_end > 0)) return false;
  return axis.pad_begin < axis.kernel && Overhang(axis) < axis.kernel && axis.stride <= axis.kernel;
}

// The sum comes first, and must fit too.
double BoundOfMean(const Subgraph& graph, int64_t terms) {
  return Held(graph.Bound(0) * static_cast<double>(terms)) == kUnbounded ? kUnbounded : graph.Bound(0);
}

std::optional<Summary> DescribePool(const Step& step, Subgraph& graph) {
  const nnacl::Call call = step.call();
  nnacl::Window window;
  if (call.optional_output(1) || nnacl::PoolWindow(call, window) != NNACL_OK || window.rank > 2) return std::nullopt;
  const ImageWindow image(window);
  const nnacl::WindowAxis &rows = image.rows, &columns = image.columns;
  const bool average = call.type() == PrimType_AvgPoolFusion, count_padding = call.Get(nnacl::kCountPadding);
  const int64_t taps = rows.kernel * columns.kernel;
  // XNNPACK keeps a pointer for each tap, within the input or not.
  if (taps == 1 || rows.kernel > 2 * rows.input + 1 || columns.kernel > 2 * columns.input + 1) return std::nullopt;
  if (!CanPool(rows, count_padding) || !CanPool(columns, count_padding)) return std::nullopt;

  graph.SetShape(image.ShapeOf(call.output()));
  const Id x = graph.Input(0, image.ShapeOf(call.input(0)));
  const auto pool = [&](auto define, auto... dilations) {
    graph.Node(define, rows.pad_begin, Overhang(columns), Overhang(rows), columns.pad_begin, rows.kernel,
               columns.kernel, rows.stride, columns.stride, dilations..., Bounds{}.low, Bounds{}.high, x);
  };
  average ? pool(xnn_define_average_pooling_2d) : pool(xnn_define_max_pooling_2d, 1, 1);
  const double work = static_cast<double>(call.output().count()) * static_cast<double>(taps);
  return Summary{average ? "average pool" : "max pool", work, BoundOfMean(graph, taps)};
}

// A mean over neighbouring axes that leaves the last one alone.
std::optional<Summary> DescribeGlobalAverage(const Step& step, Subgraph& graph) {
  const nnacl::Call call = step.call();
  const Tensor& x = call.input(0);
  nnacl::AxisSet reduced;
  if (call.Get(nnacl::kReduceMode) != nnacl::ReduceMode::kMean || nnacl::ReducedAxes(call, reduced) != NNACL_OK) {
    return std::nullopt;
  }
  int first = 0;
  while (first < x.rank() && !reduced[first]) ++first;
  int last = first;
  while (last < x.rank() && reduced[last]) ++last;
  if (last == x.rank() || std::count(reduced.begin() + last, reduced.end(), true) > 0) return std::nullopt;

  const int64_t batch = x.count(0, first), channels = x.count(last, x.rank());
  graph.SetShape(nnacl::Shape{batch, 1, 1, channels});
  const Id image = graph.Input(0, nnacl::Shape{batch, 1, x.count(first, last), channels});
  graph.Node(xnn_define_global_average_pooling_2d, Bounds{}.low, Bounds{}.high, image);
  return Summary{"global average pool", static_cast<double>(x.count()), BoundOfMean(graph, x.count(first, last))};
}

LINNET_DESCRIPTION(MaxPoolFusion, Format_Plain, DescribePool);
LINNET_DESCRIPTION(AvgPoolFusion, Format_Plain, DescribePool);
LINNET_DESCRIPTION(ReduceFusion, Format_Plain, DescribeGlobalAverage);

}  // namespace
}  // namespace linnet::xnnpack
