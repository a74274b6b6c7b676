// Products of two activations in bytes. A task packs the right one as weights, and takes rows of the left one past
// them.
#include <cstring>

#include "nnacl/core/strided.h"
#include "nnacl/ops/nn/linear.h"
#include "runtime/providers/native/grid.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

constexpr int kSignBit = 0x80;

class IntegerMatMul final : public NativeKernel {
 public:
  static bool Accepts(const nnacl::Call& call) {
    const bool has_own_zero_point = !call.optional_input(3) || call.input(3).dtype() == call.input(1).dtype();
    return call.input(0).rank() >= 2 && call.input(1).rank() >= 2 && call.input(0).dim(-1) < 1 << 24 &&
           has_own_zero_point;
  }

  IntegerMatMul(const Step& step, const Target& target)
      : NativeKernel("int8_matmul", target, 0.4 * ProductsOf(step)), call_(step.call()) {
    flops = 2 * ProductsOf(step);
    Shape batch = nnacl::ShapeOf(y_);
    batch[y_.rank() - 2] = batch[y_.rank() - 1] = 1;
    matrices_ = MakeGrid(batch, 1);
    const int64_t lines = std::max<int64_t>(target.caches.l2 / 4 / padded_depth_, kernels_.tile_columns);
    columns_ = Partition(y_.dim(-1), CeilDiv(y_.dim(-1), lines), kPanelWidth);
    rows_ = Partition(y_.dim(-2),
                      std::max(CeilDiv(y_.dim(-2), lines), CeilDiv(min_tasks_, matrices_.cells() * columns_.parts())));
    const auto reserve = [&](int64_t bytes) { return Reserve(CeilDiv(bytes, kElementSize)); };
    const int64_t width = RoundUp(columns_.largest(), kPanelWidth);
    reserve(width * padded_depth_);
    column_sums_ = Reserve(width);
    row_sums_ = Reserve(rows_.largest());
    zero_points_ = reserve(width);
    heavy_flags_ = reserve(width / kPanelWidth * CeilDiv(depth_, 8));
    spare_ = reserve(std::max(rows_.largest(), kPanelWidth) * padded_depth_);
    kernel_scratch_ = reserve(padded_depth_ * kernels_.int8_scratch_per_depth);
  }

  nnacl::Status Run(const Workspace& workspace) override {
    const int64_t parts = rows_.parts() * columns_.parts();
    return ForEach(workspace, matrices_.cells() * parts, [&](int64_t task, float* scratch) {
      matrices_.ForEach(task / parts, task / parts + 1,
                        [&](const Grid::Cell& matrix) { Multiply(matrix, task / parts, task % parts, scratch); });
    });
  }

 private:
  static double ProductsOf(const Step& step) {
    return static_cast<double>(step.outputs[0]->count()) * static_cast<double>(step.inputs[0]->dim(-1));
  }

  // The GEMM takes unsigned rows and signed weights. An operand of the other kind has its top bits flipped.
  int FlipOf(size_t input) const {
    return (call_.input(input).dtype() == DataType_Int8) == (input == 0) ? kSignBit : 0;
  }

  void Pack(const uint8_t* b, int64_t columns, float* scratch) const {
    auto* spare = reinterpret_cast<uint8_t*>(scratch + spare_);
    for (int64_t n = 0; n < columns; n += kPanelWidth) {
      const uint8_t* from = b + n * b_.stride(-1);
      const bool is_whole = b_.stride(-1) == 1 && columns - n >= kPanelWidth && depth_ == padded_depth_;
      if (!is_whole) {
        std::memset(spare, FlipOf(1), padded_depth_ * kPanelWidth);
        kernels_.CopyElements({from, 1, b_.stride(-2), b_.stride(-1)},
                              {spare, 1, kPanelWidth, depth_, std::min(kPanelWidth, columns - n)});
      }
      kernels_.PackInt8Panel(is_whole ? from : spare, is_whole ? b_.stride(-2) : kPanelWidth, padded_depth_, FlipOf(1),
                             reinterpret_cast<int8_t*>(scratch) + n * padded_depth_,
                             reinterpret_cast<int32_t*>(scratch + column_sums_) + n);
    }
  }

  // As the GEMM reads them: unsigned, and padded with zeros.
  nnacl::TypedMatrix RowsOf(const uint8_t* a, int64_t rows, float* scratch) const {
    const nnacl::TypedMatrix given{a, 1, a_.stride(-2), a_.stride(-1)};
    if (a_.stride(-1) == 1 && depth_ == padded_depth_ && FlipOf(0) == 0) return given;
    auto* copy = reinterpret_cast<uint8_t*>(scratch + spare_);
    std::memset(copy, FlipOf(0), rows * padded_depth_);
    kernels_.CopyElements(given, {copy, 1, padded_depth_, rows, depth_});
    for (uint32_t& four : std::span(reinterpret_cast<uint32_t*>(copy), FlipOf(0) == 0 ? 0 : rows * padded_depth_ / 4))
      four ^= 0x8080'8080;
    return {copy, 1, padded_depth_, 1};
  }

  void Multiply(const Grid::Cell& matrix, int64_t index, int64_t part, float* scratch) const {
    const int64_t top = rows_.begin(part % rows_.parts()), rows = rows_.end(part % rows_.parts()) - top;
    const int64_t left = columns_.begin(part / rows_.parts()), columns = columns_.end(part / rows_.parts()) - left;
    Pack(b_.data<uint8_t>() + matrix.OffsetIn(b_strides_) + left * b_.stride(-1), columns, scratch);
    const nnacl::TypedMatrix a =
        RowsOf(a_.data<uint8_t>() + matrix.OffsetIn(a_strides_) + top * a_.stride(-2), rows, scratch);
    const int weight_zero_point = nnacl::ByteAt(call_.optional_input(3), 0) - FlipOf(1);
    auto* zero_points = static_cast<int8_t*>(std::memset(scratch + zero_points_, weight_zero_point, columns));
    std::memset(scratch + heavy_flags_, 1, CeilDiv(columns, kPanelWidth) * CeilDiv(depth_, 8));
    static constexpr int32_t kOneRun = 0;
    kernels_.Int8Gemm({.y = {y_.data<int32_t>() + (index * y_.dim(-2) + top) * y_.dim(-1) + left,
                             nnacl::Results::Type::kSums, y_.dim(-1), rows, columns},
                       .a = static_cast<const uint8_t*>(a.data),
                       .a_stride = a.row_stride,
                       .run_offsets = &kOneRun,
                       .runs = 1,
                       .run_length = padded_depth_,
                       .depth = depth_,
                       .b = {reinterpret_cast<int8_t*>(scratch), padded_depth_ * kPanelWidth},
                       .column_sums = reinterpret_cast<int32_t*>(scratch + column_sums_),
                       .heavy_flags = reinterpret_cast<uint8_t*>(scratch + heavy_flags_),
                       .rescale = {.input_zero_point = nnacl::ByteAt(call_.optional_input(2), 0) + FlipOf(0),
                                   .weight_zero_points = weight_zero_point == 0 ? nullptr : zero_points},
                       .row_sums = reinterpret_cast<int32_t*>(scratch + row_sums_),
                       .scratch = scratch + kernel_scratch_});
  }

  const nnacl::Call call_;
  const Tensor &a_ = call_.input(0), &b_ = call_.input(1);
  Tensor& y_ = call_.output();
  const Shape a_strides_ = nnacl::BroadcastStrides(a_, y_.rank()), b_strides_ = nnacl::BroadcastStrides(b_, y_.rank());
  const int64_t depth_ = a_.dim(-1), padded_depth_ = RoundUp(depth_, 4);
  Grid matrices_;
  Partition rows_, columns_;
  // Places in scratch memory, after the panels.
  int64_t column_sums_, row_sums_, zero_points_, heavy_flags_, spare_, kernel_scratch_;
};

LINNET_KERNEL(IntegerMatMul, nnacl::kInt8Types, Format_Plain, BindIfAccepted<IntegerMatMul>);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
