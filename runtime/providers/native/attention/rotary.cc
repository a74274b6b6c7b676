// Rotary embedding, for pairs that lie half the rotated width apart.
#include "nnacl/core/strided.h"
#include "nnacl/ops/nn/attention.h"
#include "runtime/providers/native/grid.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

class Rotary final : public NativeKernel {
 public:
  static bool Accepts(const nnacl::Call& call) {
    return !call.Get(nnacl::kInterleaved) && call.input(0).rank() >= 2 && call.input(0).stride(-1) == 1;
  }

  Rotary(const Step& step, const Target& target)
      : NativeKernel("rotary", target, 2 * kMoveWork * static_cast<double>(step.inputs[0]->count())),
        call_(step.call()) {
    const Tensor& x = call_.input(0);
    const int64_t rotated = call_.Get(nnacl::kRotatedWidth);
    half_ = (rotated == 0 ? x.dim(-1) : rotated) / 2;
    angle_gap_ = call_.input(1).dim(-1) == half_ ? 0 : half_;
    strides_ = {nnacl::StridesOf(call_.output()), nnacl::StridesOf(x),
                nnacl::BroadcastStrides(call_.input(1), x.rank())};
    // The grid's cells are whole rows: its last axis stands for all of one.
    Shape shape = nnacl::ShapeOf(x);
    shape.back() = 1;
    nnacl::Coalesce(shape, strides_);
    shape.push_back(1);
    for (Shape& each : strides_) each.push_back(1);
    constexpr int64_t kRowsPerBlock = 32;
    grid_ = MakeGrid(shape, kRowsPerBlock);
  }

  nnacl::Status Run(const Workspace& workspace) override {
    return ForRanges(workspace, grid_.cells(), [&](int64_t begin, int64_t end, float*) {
      grid_.ForEach(begin, end, [&](const Grid::Cell& cell) { Rotate(cell); });
    });
  }

 private:
  void Rotate(const Grid::Cell& cell) const {
    using nnacl::Function;
    const auto x = [&](int64_t column) { return cell.MatrixIn(ElementsOf(call_.inputs[0]) + column, strides_[1]); };
    const auto cos = [&](int64_t column) { return cell.MatrixIn(ElementsOf(call_.inputs[1]) + column, strides_[2]); };
    const auto sin = [&](int64_t column) { return cell.MatrixIn(ElementsOf(call_.inputs[2]) + column, strides_[2]); };
    const Block y = cell.BlockIn(call_.output().data<float>(), strides_[0]);
    const Block first{y.data, y.row_stride, y.rows, half_}, second{y.data + half_, y.row_stride, y.rows, half_};
    kernels_.Map(Function::kMultiply, x(half_), sin(0), first);
    kernels_.Map(Function::kNeg, {y.data, y.row_stride}, {}, first);
    kernels_.Map(Function::kAccumulate, x(0), cos(0), first);
    kernels_.Map(Function::kMultiply, x(0), sin(angle_gap_), second);
    kernels_.Map(Function::kAccumulate, x(half_), cos(angle_gap_), second);
    kernels_.Copy(x(2 * half_), {y.data + 2 * half_, y.row_stride, y.rows, call_.output().dim(-1) - 2 * half_});
  }

  const nnacl::Call call_;
  int64_t half_, angle_gap_;
  // Of the output, the input and the angles.
  std::array<Shape, 3> strides_;
  Grid grid_;
};

LINNET_KERNEL(RotaryEmbedding, DataType_Float32, Format_Plain, BindIfAccepted<Rotary>);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
