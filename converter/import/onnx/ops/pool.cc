// Pools, over a window or over the whole image.
#include "converter/import/onnx/ops/window.h"
#include "converter/ir/shorthand.h"

namespace linnet::converter {
namespace {

// A pool's channels-last input and its window.
struct Pool {
  explicit Pool(OnnxNode& node) : Pool(node, node.Ints("kernel_shape")) {}
  Pool(OnnxNode& node, Integers kernel_shape)
      : kernel(std::move(kernel_shape)),
        window(node, static_cast<int>(kernel.size())),
        ceil_mode(node.Flag("ceil_mode")) {
    if (kernel.empty()) Fail("attribute kernel_shape is missing");
    x = ChannelsLast(WithRank(node.input(0), static_cast<int>(kernel.size()) + 2));
  }

  Attributes With(const Attributes& more) const {
    return window.attributes().With({{nnacl::kKernel, kernel}, {nnacl::kCeilMode, ceil_mode}}).With(more);
  }
  Value Average(const Value& input, bool count_padding) const {
    return Emit(PrimType_AvgPoolFusion, {input}, With({{nnacl::kCountPadding, count_padding}}));
  }

  Integers kernel;
  OnnxWindow window;
  bool ceil_mode;
  Value x;
};

Values ImportMaxPool(OnnxNode& node) {
  const Pool pool(node);
  const bool column_major = node.Flag("storage_order");
  if (!node.wants_output(1)) return {ChannelsFirst(Emit(PrimType_MaxPoolFusion, {pool.x}, pool.With({})))};
  const Values results =
      EmitMany(PrimType_MaxPoolFusion, {pool.x}, pool.With({{nnacl::kColumnMajor, column_major}}), 2);
  return {ChannelsFirst(results[0]), ChannelsFirst(results[1])};
}

Value ImportAveragePool(OnnxNode& node) {
  const Pool pool(node);
  return ChannelsFirst(pool.Average(pool.x, node.Flag("count_include_pad")));
}

Value ImportMaxUnpool(OnnxNode& node) {
  const Integers kernel = node.Ints("kernel_shape");
  const int rank = static_cast<int>(kernel.size());
  if (kernel.empty()) Fail("attribute kernel_shape is missing");
  const OnnxWindow window(node, rank);
  const Value x = WithRank(node.input(0), rank + 2);
  Values sizes{ShapeOf(x, 0, 2)};
  for (int i = 0; i < rank; ++i) {
    sizes.push_back((SizeOf(x, i + 2) - 1) * window.strides[i] + kernel[i] - (window.pads[i] + window.pads[rank + i]));
  }
  const Value shape = node.optional_input(2) ? Reshape(node.input(2), {rank + 2}) : Concat(sizes, 0);
  const Value zeros = Reshape(Expand(Scalar(x.dtype(), 0), shape), {-1});
  return ReshapeExactly(Emit(PrimType_ScatterNd, {zeros, Unsqueeze(node.input(1), {rank + 2}), x}), shape);
}

// The p-norm of the elements that `sum` adds up.
Value Norm(OnnxNode& node, const Value& x, const std::function<Value(const Value&)>& sum) {
  const double p = node.opset() < 2 ? node.Float("p", 2) : static_cast<double>(node.Int("p", 2));
  if (!(p > 0)) Fail("p is ", p, ", but must be positive");
  const Value wide = x.dtype() == DataType_Float64 ? x : Cast(x, DataType_Float32);
  const Value total = sum(Emit(PrimType_PowFusion, {Emit(PrimType_Abs, {wide}), p}));
  return Cast(Emit(PrimType_PowFusion, {total, 1 / p}), x.dtype());
}

Value ImportLpPool(OnnxNode& node) {
  const Pool pool(node);
  const int rank = static_cast<int>(pool.kernel.size());
  // A sum is an average times the number of taps, once the overhang of ceil mode has become padding.
  Pool padded = pool;
  padded.ceil_mode = false;
  double taps = 1;
  for (int i = 0; i < rank; ++i) {
    taps *= static_cast<double>(pool.kernel[i]);
    if (pool.ceil_mode) padded.window.pads[rank + i] += pool.window.strides[i] - 1;
  }
  return ChannelsFirst(Norm(node, pool.x, [&](const Value& powers) {
    const Value sums = padded.Average(powers, true) * taps;
    return pool.ceil_mode ? Slice(sums, Integers(rank + 2, 0), ShapeOf(pool.Average(powers, true))) : sums;
  }));
}

Value ReduceImage(nnacl::ReduceMode mode, const Value& x) {
  const Value rank = x.has_rank() ? Value(x.rank()) : Emit(PrimType_Size, {ShapeOf(x)});
  return Reduce(mode, x, Range(2, rank), true);
}

Value ImportGlobalAveragePool(OnnxNode& node) { return ReduceImage(nnacl::ReduceMode::kMean, node.input(0)); }
Value ImportGlobalMaxPool(OnnxNode& node) { return ReduceImage(nnacl::ReduceMode::kMax, node.input(0)); }

Value ImportGlobalLpPool(OnnxNode& node) {
  return Norm(node, node.input(0), [](const Value& powers) { return ReduceImage(nnacl::ReduceMode::kSum, powers); });
}

const Importers kPoolImporters{
    "",
    {
        {"AveragePool", ImportAveragePool},
        {"GlobalAveragePool", ImportGlobalAveragePool},
        {"GlobalLpPool", ImportGlobalLpPool},
        {"GlobalMaxPool", ImportGlobalMaxPool},
        {"LpPool", ImportLpPool},
        {"MaxPool", ImportMaxPool},
        {"MaxUnpool", ImportMaxUnpool, "Indices count within output_shape, as those of MaxPool do."},
    }};

}  // namespace
}  // namespace linnet::converter
