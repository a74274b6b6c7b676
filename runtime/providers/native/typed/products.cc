#include "runtime/providers/native/typed/products.h"

#include "nnacl/core/strided.h"
#include "nnacl/ops/nn/linear.h"
#include "runtime/providers/native/grid.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

// y = a b', for batches of matrices with any strides. A task takes a block of one product.
class RowProducts final : public NativeKernel {
 public:
  RowProducts(const Step& step, const Target& target)
      : NativeKernel("row_products", target, ProductsOf(step)), call_(step.call()) {
    flops = 2 * ProductsOf(step);
    Shape shape = is_layer_ ? Shape{y_.count() / y_.dim(-1), y_.dim(-1)} : Shape(nnacl::ShapeOf(y_));
    const int rank = shape.size();
    a_ = {call_.inputs[0], is_layer_ ? Shape{depth_, 1} : nnacl::BroadcastStrides(call_.input(0), rank)};
    b_ = {call_.inputs[1], nnacl::BroadcastStrides(call_.input(1), rank)};
    if (!is_layer_) std::swap(b_.strides[rank - 2], b_.strides[rank - 1]);
    // One column is one row of the transposed product, and a tile is wider than it is tall.
    if (shape.back() == 1 && !is_layer_) {
      std::swap(a_, b_);
      std::swap(shape[rank - 2], shape[rank - 1]);
    }
    height_ = std::exchange(shape[rank - 2], 1);
    width_ = std::exchange(shape[rank - 1], 1);
    matrices_ = MakeGrid(shape, 1);
    // The rows of `a` pass each few rows of `b`, so they stay in L2. Multiples of 12 fill every tile.
    const int64_t lines = CeilDiv(target.caches.l2 / 4, depth_ * size_), ways = CeilDiv(min_tasks_, matrices_.cells());
    rows_ = Partition(height_, CeilDiv(height_, lines), 12);
    columns_ = Partition(width_, std::max(CeilDiv(width_, lines), CeilDiv(ways, rows_.parts())), 12);
    for (const auto& [side, rows] : {std::pair(&a_, rows_.largest()), std::pair(&b_, columns_.largest())})
      side->spare = Reserve(side->strides.back() == 1 ? 0 : rows * depth_ * size_ / kElementSize);
  }

  nnacl::Status Run(const Workspace& workspace) override {
    const int64_t parts = rows_.parts() * columns_.parts();
    return ForRanges(workspace, matrices_.cells() * parts, [&](int64_t task, int64_t end, float* scratch) {
      matrices_.ForEach(task / parts, CeilDiv(end, parts), [&](const Grid::Cell& matrix) {
        for (const int64_t index = task / parts; task < std::min(end, (index + 1) * parts); ++task)
          Multiply(matrix, index, task - index * parts, scratch);
      });
    });
  }

 private:
  struct Side {
    const Tensor* tensor;
    // The last two are those of its rows and of the depth.
    Shape strides;
    int64_t spare = 0;
  };

  static double ProductsOf(const Step& step) {
    return static_cast<double>(step.outputs[0]->count()) * static_cast<double>(step.inputs[0]->dim(-1));
  }

  // Some rows, whose elements are neighbours.
  nnacl::TypedMatrix RowsOf(const Side& side, const Grid::Cell& matrix, int64_t first, int64_t count,
                            float* scratch) const {
    nnacl::TypedMatrix rows = matrix.MatrixIn(side.tensor->data_, size_, side.strides);
    rows.data = static_cast<const std::byte*>(rows.data) + first * rows.row_stride * size_;
    if (rows.column_stride == 1) return rows;
    kernels_.CopyElements(rows, {scratch + side.spare, size_, depth_, count, depth_});
    return {scratch + side.spare, size_, depth_, 1};
  }

  void Multiply(const Grid::Cell& matrix, int64_t index, int64_t part, float* scratch) const {
    const int64_t top = rows_.begin(part / columns_.parts()), rows = rows_.end(part / columns_.parts()) - top;
    const int64_t left = columns_.begin(part % columns_.parts()),
                  columns = columns_.end(part % columns_.parts()) - left;
    const nnacl::TypedMatrix a = RowsOf(a_, matrix, top, rows, scratch), b = RowsOf(b_, matrix, left, columns, scratch);
    const int64_t start = (index * height_ + top) * width_ + left;
    const Tensor* bias = call_.optional_input(nnacl::kLayerBias);
    kernels_.MultiplyRows({y_.dtype(),
                           a.data,
                           b.data,
                           bias ? bias->data<double>() + left : nullptr,
                           a.row_stride,
                           b.row_stride,
                           depth_,
                           {y_.data<std::byte>() + start * size_, size_, width_, rows, columns}});
    for (int64_t row = 0; is_layer_ && row < rows; ++row) ApplyEpilogue(start + row * width_, columns);
  }

  void ApplyEpilogue(int64_t start, int64_t count) const {
    const std::span y(y_.data<double>() + start, count);
    if (const Tensor* residual = call_.optional_input(nnacl::kLayerResidual))
      std::transform(y.begin(), y.end(), residual->data<double>() + start, y.begin(), std::plus());
    if (activation_.kind == nnacl::ActivationKind::kNone) return;
    for (double& value : y) value = nnacl::Activate(activation_, value);
  }

  const nnacl::Call call_;
  Tensor& y_ = call_.output();
  const bool is_layer_ = call_.type() == PrimType_FullConnection;
  const nnacl::Activation activation_ = nnacl::ActivationOf(call_);
  const int64_t depth_ = call_.input(0).dim(-1), size_ = static_cast<int64_t>(nnacl::SizeOf(y_.dtype()));
  Side a_, b_;
  int64_t height_, width_;
  Grid matrices_;
  Partition rows_, columns_;
};

std::unique_ptr<Kernel> BindRowProducts(std::span<const Step> steps, const Target& target) {
  const nnacl::Call call = steps[0].call();
  const Tensor* residual = call.optional_input(nnacl::kLayerResidual);
  if (call.type() == PrimType_FullConnection ? residual && residual->count() != call.output().count()
                                             : call.input(0).rank() < 2 || call.input(1).rank() < 2)
    return nullptr;
  return MakeRowProducts(steps[0], target);
}

LINNET_KERNEL_IF(nnacl::Enabled(DataType_Float64), FullConnection, DataType_Float64, Format_Plain, BindRowProducts);
LINNET_KERNEL(MatMulFusion, nnacl::SetOf(DataType_Float64, DataType_Int32), Format_Plain, BindRowProducts);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT

std::unique_ptr<linnet::Kernel> linnet::native::MakeRowProducts(const Step& step, const Target& target) {
  return std::make_unique<RowProducts>(step, target);
}
