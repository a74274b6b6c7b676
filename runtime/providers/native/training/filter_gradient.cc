// The gradient of a convolution's weight, which is a sum over all pixels. That sum is cut into parts by the shapes
// alone, so that any number of threads gives the same bits.
#include "nnacl/core/strided.h"
#include "nnacl/ops/training/training.h"
#include "runtime/providers/native/grid.h"
#include "runtime/providers/native/training/tap_runs.h"
#include "runtime/providers/native/training/winograd_gradient.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

// Enough tasks for the threads of a phone.
constexpr int64_t kMinTasks = 8;

// Each part of the pixels sums into a matrix [taps * depth, filters] of its own, which is the weight transposed.
class FilterGradient : public NativeKernel {
 protected:
  FilterGradient(const char* name, const Step& step, const nnacl::Window& window, const Target& target)
      : NativeKernel(name, target, ProductsOf(step) / 2 + kMoveWork * static_cast<double>(step.inputs[1]->count())),
        dy_(*step.inputs[0]),
        x_(*step.inputs[1]),
        dw_(*step.outputs[0]),
        window_(window) {
    flops = 2 * ProductsOf(step);
  }

  // Adds the other parts to the first, and writes the result.
  void Gather(float* sums, int64_t parts) const {
    const int64_t size = dw_.count();
    for (int64_t part = 1; part < parts; ++part)
      kernels_.Map(nnacl::Function::kAdd, {sums}, {sums + part * size}, {sums, 0, 1, size});
    kernels_.Copy({sums, 1, filters_}, {dw_.data<float>(), height_, filters_, height_});
  }

  const Tensor &dy_, &x_;
  Tensor& dw_;
  const nnacl::Window window_;
  const int64_t filters_ = dw_.dim(0), height_ = dw_.count(1, dw_.rank());

 private:
  static double ProductsOf(const Step& step) {
    return static_cast<double>(step.inputs[0]->count()) * static_cast<double>(step.outputs[0]->stride(0));
  }
};

class DepthwiseGradient final : public FilterGradient {
 public:
  DepthwiseGradient(const Step& step, const nnacl::Window& window, const Target& target)
      : FilterGradient("depthwise_gradient", step, window, target) {
    ReserveShared(rows_.parts() * dw_.count());
  }

  nnacl::Status Run(const Workspace& workspace) override {
    auto* const all = reinterpret_cast<float*>(workspace.scratch);
    ForEach(workspace, rows_.parts(), [&](int64_t part, float*) {
      float* sums = all + part * dw_.count();
      std::fill_n(sums, dw_.count(), 0.0F);
      for (int64_t row = rows_.begin(part);
           row < rows_.end(part) && !workspace.pool.Stopped(runs_.along().output * dw_.count()); ++row) {
        runs_.ForEach(row, [&](const TapRun& run) {
          kernels_.AddColumnProducts(
              {ElementsOf(&x_) + run.input * filters_, runs_.along().stride * filters_},
              {ElementsOf(&dy_) + (row * runs_.along().output + run.output) * filters_, filters_}, run.count, filters_,
              sums + run.tap * filters_);
        });
      }
    });
    Gather(all, rows_.parts());
    return NNACL_OK;
  }

 private:
  const TapRuns runs_{window_, x_.dim(0)};
  const Partition rows_{runs_.rows(), kMinTasks};
};

// The transposed patches times dy. The product gathers the patches through its tables: a row is a tap's channel, and
// the depth goes over the pixels.
class ProductGradient final : public FilterGradient {
 public:
  // The shape of x with its padding.
  static Shape Padded(const Tensor& x, const nnacl::Window& window) {
    Shape shape = nnacl::ShapeOf(x);
    for (int i = 0; i < window.rank; ++i) {
      const WindowAxis& axis = window.axes[i];
      shape[i + 1] = std::max(axis.pad_begin + axis.input, InputsUnder(axis, axis.output));
    }
    return shape;
  }

  ProductGradient(const Step& step, const nnacl::Window& window, const Target& target)
      : FilterGradient("filter_gradient", step, window, target), groups_(step.call().Get(nnacl::kGroups)) {
    MakeTables();
    // The sums of a task take half of L2, and the run of dy that they all read most of L1.
    const int64_t widest = std::max<int64_t>(kernels_.tile_columns, kMaxWidth);
    columns_ = Partition(filters_ / groups_, CeilDiv(filters_ / groups_, widest), kPanelWidth);
    rows_ = Partition(height_, CeilDiv(height_ * widest * kElementSize, target.caches.l2 / 2));
    const int64_t blocks = groups_ * rows_.parts() * columns_.parts();
    pixels_ = Partition(std::ssize(pixel_offsets_), CeilDiv(kMinTasks, blocks), kRun);
    Reserve(kRun * RoundUp(columns_.largest(), kPanelWidth));
    own_sums_ = Reserve(pixels_.parts() == 1 ? rows_.largest() * columns_.largest() : 0);
    shared_sums_ = ReserveShared(pixels_.parts() == 1 ? 0 : pixels_.parts() * dw_.count());
    if (!nnacl::SameShape(padded_, x_)) {
      padded_copy_ = ReserveShared(padded_.count());
      padding_ = MakeStridedCopy(nnacl::ShapeOf(x_).subspan(1), nnacl::StridesOf(x_).subspan(1),
                                 nnacl::StridesOf(padded_).subspan(1));
    }
  }

  nnacl::Status Run(const Workspace& workspace) override {
    auto* const shared = reinterpret_cast<float*>(workspace.scratch);
    if (padding_) Pad(workspace, shared + padded_copy_);
    ForEach(workspace, pixels_.parts() * groups_ * rows_.parts() * columns_.parts(), [&](int64_t task, float* scratch) {
      const auto next = [&](int64_t count) { return std::exchange(task, task / count) % count; };
      const int64_t column_part = next(columns_.parts()), row_part = next(rows_.parts()), group = next(groups_),
                    pixel_part = task;
      const int64_t filter = group * (filters_ / groups_) + columns_.begin(column_part), row = rows_.begin(row_part);
      const int64_t width = columns_.end(column_part) - columns_.begin(column_part), rows = rows_.end(row_part) - row;
      const Block sums =
          pixels_.parts() == 1
              ? Block{scratch + own_sums_, width, rows, width}
              : Block{shared + shared_sums_ + (pixel_part * height_ + row) * filters_ + filter, filters_, rows, width};
      Multiply(workspace.pool, (padding_ ? shared + padded_copy_ : ElementsOf(&x_)) + group * dw_.dim(-1), row, filter,
               pixel_part, sums, scratch);
      if (pixels_.parts() == 1)
        kernels_.Copy({sums.data, 1, width}, {dw_.data<float>() + filter * height_ + row, height_, width, rows});
    });
    if (pixels_.parts() > 1) Gather(shared + shared_sums_, pixels_.parts());
    return NNACL_OK;
  }

 private:
  static constexpr int64_t kRun = 128, kMaxWidth = 64;

  void MakeTables() {
    const auto offset = [&](const Shape& index, int64_t WindowAxis::*step) {
      int64_t sum = 0;
      for (int i = 0; i < window_.rank; ++i) sum += index[i + 1] * (window_.axes[i].*step) * padded_.stride(i + 1);
      return sum;
    };
    nnacl::ForEachIndex(nnacl::ShapeOf(dy_).first(window_.rank + 1), [&](const Shape& index) {
      pixel_offsets_.push_back(static_cast<int32_t>(index[0] * padded_.stride(0) + offset(index, &WindowAxis::stride)));
    });
    Shape taps = nnacl::ShapeOf(dw_);
    taps[0] = 1;
    nnacl::ForEachIndex(taps, [&](const Shape& index) {
      tap_offsets_.push_back(static_cast<int32_t>(offset(index, &WindowAxis::dilation) + index.back()));
    });
  }

  void Pad(const Workspace& workspace, float* copy) const {
    int64_t inside = 0;
    for (int i = 0; i < window_.rank; ++i) inside += window_.axes[i].pad_begin * padded_.stride(i + 1);
    ForEach(workspace, x_.dim(0), [&](int64_t image, float*) {
      float* padded = copy + image * padded_.stride(0);
      std::fill_n(padded, padded_.stride(0), 0.0F);
      padding_->Run(microkernels_, ElementsOf(&x_) + image * x_.stride(0), padded + inside);
    });
  }

  void Multiply(const ThreadPool& pool, const float* x, int64_t row, int64_t filter, int64_t pixel_part,
                const Block& sums, float* packed) const {
    const int64_t first = pixels_.begin(pixel_part), width = RoundUp(sums.columns, kPanelWidth);
    const Partition runs(pixels_.end(pixel_part) - first, CeilDiv(pixels_.end(pixel_part) - first, kRun));
    if (width != sums.columns) std::fill_n(packed, kRun * width, 0.0F);
    for (int64_t run = 0; run < runs.parts() && !pool.Stopped(kRun * sums.rows * sums.columns); ++run) {
      const int64_t pixel = first + runs.begin(run), depth = runs.end(run) - runs.begin(run);
      kernels_.Copy({ElementsOf(&dy_) + pixel * filters_ + filter, filters_}, {packed, width, depth, sums.columns});
      Gemm(kernels_, {.c = sums,
                      .depth = depth,
                      .a = x,
                      .b = {packed, kPanelWidth, 0, width},
                      .epilogue = {.residual = {run > 0 ? sums.data : nullptr, sums.row_stride}},
                      .row_offsets = tap_offsets_.data() + row,
                      .depth_offsets = pixel_offsets_.data() + pixel,
                      .upcoming = packed});
    }
  }

  const int64_t groups_;
  const Tensor padded_ = nnacl::MakeTensor(DataType_Float32, Padded(x_, window_));
  std::vector<int32_t> tap_offsets_, pixel_offsets_;
  std::optional<StridedCopy> padding_;
  Partition rows_, columns_, pixels_;
  // Places in scratch memory.
  int64_t own_sums_, shared_sums_, padded_copy_ = 0;
};

std::unique_ptr<Kernel> BindFilterGradient(std::span<const Step> steps, const Target& target) {
  const Step& step = steps.front();
  const Tensor &x = *step.inputs[1], &dw = *step.outputs[0];
  nnacl::Window window;
  FilterWindow(step.call(), window);
  if (dw.dim(-1) == 1 && dw.dim(0) == x.dim(-1)) return std::make_unique<DepthwiseGradient>(step, window, target);
  if (auto winograd = BindWinogradGradient(step, window, target)) return winograd;
  const Shape padded = ProductGradient::Padded(x, window);
  if (!nnacl::IsValidShape(padded) || nnacl::MakeTensor(x.dtype(), padded).count() > INT32_MAX) return nullptr;
  return std::make_unique<ProductGradient>(step, window, target);
}

LINNET_KERNEL(Conv2DBackpropFilterFusion, DataType_Float32, Format_Plain, BindFilterGradient);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
