// Products of two activations. A task packs a few columns of the right one, and takes all the left one's rows past
// them.
#include "nnacl/core/strided.h"
#include "runtime/providers/native/grid.h"
#include "runtime/providers/native/typed/products.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

int64_t PackedSize(int64_t depth, int64_t columns) { return depth * RoundUp(columns, kPanelWidth); }

// Writes a matrix [depth, columns] of any strides as panels.
Panels Pack(const Kernels& kernels, const Matrix& b, int64_t depth, int64_t columns, Element* panels) {
  for (int64_t n = 0; n < columns; n += kPanelWidth) {
    Element* panel = panels + n * depth;
    // Stale lanes would do no harm to the result, but a subnormal among them might to the speed.
    if (columns - n < kPanelWidth) std::fill_n(panel, depth * kPanelWidth, Element{});
    kernels.Copy({b.data + n * b.column_stride, b.row_stride, b.column_stride},
                 {panel, kPanelWidth, depth, std::min(kPanelWidth, columns - n)});
  }
  return {panels, depth * kPanelWidth};
}

// The matrix itself if its columns are neighbours, or else a copy in `spare`.
Matrix WithAdjacentColumns(const Kernels& kernels, const Matrix& a, int64_t rows, int64_t columns, Element* spare) {
  if (a.column_stride == 1) return a;
  kernels.Copy(a, {spare, columns, rows, columns});
  return {spare, columns};
}

class MatMul final : public NativeKernel {
 public:
  MatMul(const Step& step, const Target& target)
      : NativeKernel("matmul", target, ProductsOf(step) / 2),
        a_(*step.inputs[0]),
        b_(*step.inputs[1]),
        y_(*step.outputs[0]) {
    flops = 2 * ProductsOf(step);
    const int rank = y_.rank();
    a_strides_ = nnacl::BroadcastStrides(a_, rank);
    b_strides_ = nnacl::BroadcastStrides(b_, rank);
    Shape batch = nnacl::ShapeOf(y_);
    batch[rank - 2] = batch[rank - 1] = 1;
    matrices_ = Grid(batch, 1);

    const int64_t depth = a_.dim(-1), height = y_.dim(-2), width = y_.dim(-1);
    const int64_t lines = std::max<int64_t>(target.caches.l2 / 4 / kElementSize / depth, kernels_.tile_columns);
    const int64_t ways = CeilDiv(min_tasks_, matrices_.cells());
    columns_ = Partition(width, std::max(CeilDiv(width, lines), width > height ? ways : 1), kPanelWidth);
    rows_ = Partition(height, CeilDiv(ways, columns_.parts()));
    band_ = std::min(lines, rows_.largest());
    Reserve(PackedSize(depth, columns_.largest()));
    spare_ = Reserve(a_.stride(-1) == 1 ? 0 : band_ * depth);
  }

  nnacl::Status Run(const Workspace& workspace) override {
    const int64_t parts = rows_.parts() * columns_.parts();
    return ForEach(workspace, matrices_.cells() * parts, [&](int64_t task, Element* scratch) {
      matrices_.ForEach(task / parts, task / parts + 1, [&](const Grid::Cell& cell) {
        Multiply(workspace.pool, ElementsOf(&a_) + cell.OffsetIn(a_strides_),
                 ElementsOf(&b_) + cell.OffsetIn(b_strides_),
                 y_.data<Element>() + task / parts * y_.dim(-2) * y_.dim(-1), task % parts, scratch);
      });
    });
  }

 private:
  static double ProductsOf(const Step& step) {
    return static_cast<double>(step.outputs[0]->count()) * static_cast<double>(step.inputs[0]->dim(-1));
  }

  void Multiply(const ThreadPool& pool, const Element* a, const Element* b, Element* y, int64_t part,
                Element* scratch) const {
    const int64_t depth = a_.dim(-1), width = y_.dim(-1), row_part = part % rows_.parts();
    const int64_t column = columns_.begin(part / rows_.parts()), columns = columns_.end(part / rows_.parts()) - column;
    const Panels panels =
        Pack(kernels_, {b + column * b_.stride(-1), b_.stride(-2), b_.stride(-1)}, depth, columns, scratch);
    for (int64_t row = rows_.begin(row_part); row < rows_.end(row_part) && !pool.Stopped(band_ * depth * columns);
         row += band_) {
      const int64_t rows = std::min(band_, rows_.end(row_part) - row);
      const Matrix left = WithAdjacentColumns(kernels_, {a + row * a_.stride(-2), a_.stride(-2), a_.stride(-1)}, rows,
                                              depth, scratch + spare_);
      Gemm(kernels_, {.c = {y + row * width + column, width, rows, columns},
                      .depth = depth,
                      .a = left.data,
                      .a_stride = left.row_stride,
                      .b = panels});
    }
  }

  const Tensor &a_, &b_;
  Tensor& y_;
  Shape a_strides_, b_strides_;
  Grid matrices_;
  Partition rows_, columns_;
  int64_t band_, spare_;
};

std::unique_ptr<Kernel> BindMatMul(std::span<const Step> steps, const Target& target) {
  const Tensor &a = *steps[0].inputs[0], &b = *steps[0].inputs[1];
  if (a.rank() < 2 || b.rank() < 2) return nullptr;
  // A matrix that meets only one vector would not repay its packing, or fill a tile.
  const bool takes_dots = b.dim(-1) == 1 ? a.stride(-1) == 1 : a.dim(-2) == 1 && b.stride(-2) == 1;
  if (kElementSize == 4 && takes_dots && a.dim(-1) >= KernelsOf(target).lanes) return MakeRowProducts(steps[0], target);
  return BindAlways<MatMul>(steps, target);
}

LINNET_KERNEL(MatMulFusion, kElementType, Format_Plain, BindMatMul);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
