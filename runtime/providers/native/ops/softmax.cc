// Softmax and its logarithm, along any axis.
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/common/lines.h"
#include "runtime/providers/native/native.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

using nnacl::Function, nnacl::Reduction;

class Softmax final : public NativeKernel {
 public:
  Softmax(const Step& step, const Target& target)
      : NativeKernel("softmax", target, step.op->cycles * static_cast<double>(step.inputs[0]->count())),
        x_(*step.inputs[0]),
        y_(*step.outputs[0]),
        lines_(x_, step.call().Get(nnacl::kAxis)),
        logarithm_(step.op->type == PrimType_LogSoftmax) {
    overwritable.push_back(&x_);
    if (ByRows()) return;
    const int64_t side_by_side = lines_.step == 1 ? lines_.count : lines_.step;
    columns_ =
        std::min(side_by_side, RoundUp(CeilDiv(target.caches.l1 / 4 / kElementSize, lines_.length), kElementsPerLine));
    blocks_per_run_ = CeilDiv(side_by_side, columns_);
    Reserve(columns_);
    weights_ = Reserve(lines_.length * columns_);
    transposed_ = Reserve(lines_.step == 1 ? lines_.length * columns_ : 0);
  }

  nnacl::Status Run(const Workspace& workspace) override {
    const Element* x = ElementsOf(&x_);
    auto* y = y_.data<Element>();
    const int64_t length = lines_.length, step = lines_.step;
    if (ByRows()) {
      return ForRanges(workspace, lines_.count, [&](int64_t begin, int64_t end, Element*) {
        kernels_.Softmax({x + begin * length, length}, {y + begin * length, length, end - begin, length}, logarithm_);
      });
    }
    if (step > 1) {
      return ForEach(workspace, lines_.count / step * blocks_per_run_, [&](int64_t task, Element* scratch) {
        const int64_t column = task % blocks_per_run_ * columns_,
                      start = task / blocks_per_run_ * length * step + column;
        OfColumns({x + start, step}, {y + start, step, length, std::min(columns_, step - column)}, scratch);
      });
    }
    return ForEach(workspace, blocks_per_run_, [&](int64_t task, Element* scratch) {
      const int64_t start = task * columns_ * length, count = std::min(columns_, lines_.count - task * columns_);
      const Block block{scratch + transposed_, count, length, count};
      kernels_.Copy({x + start, 1, length}, block);
      OfColumns({block.data, count}, block, scratch);
      kernels_.Copy({block.data, 1, count}, {y + start, length, count, length});
    });
  }

 private:
  // Many rows that are much shorter than a vector go side by side instead.
  bool ByRows() const {
    return lines_.step == 1 && (2 * lines_.length > kernels_.lanes || lines_.count < kernels_.lanes);
  }

  void OfColumns(const Matrix& x, const Block& y, Element* scratch) const {
    const Matrix each_column{scratch, 0}, result{y.data, y.row_stride}, weights{scratch + weights_, y.columns};
    kernels_.ReduceEachColumn(Reduction::kMax, x, y.rows, y.columns, 1, scratch);
    kernels_.Map(Function::kSubtract, x, each_column, y);
    kernels_.Map(Function::kExpFusion, result, {}, {scratch + weights_, y.columns, y.rows, y.columns});
    kernels_.ReduceEachColumn(Reduction::kSum, weights, y.rows, y.columns, 1, scratch);
    if (!logarithm_) return kernels_.Map(Function::kDivide, weights, each_column, y);
    kernels_.Map(Function::kLog, each_column, {}, {scratch, 0, 1, y.columns});
    kernels_.Map(Function::kSubtract, result, each_column, y);
  }

  const Tensor& x_;
  Tensor& y_;
  const nnacl::Lines lines_;
  const bool logarithm_;
  // Of lines that go side by side: how many make a block, and places in scratch memory.
  int64_t columns_ = 0, blocks_per_run_ = 0, weights_ = 0, transposed_ = 0;
};

LINNET_KERNEL(Softmax, kElementType, Format_Plain, BindAlways<Softmax>);
LINNET_KERNEL(LogSoftmax, kElementType, Format_Plain, BindAlways<Softmax>);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
