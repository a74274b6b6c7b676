// The windows that are no layers: max pools that give indices, Col2Im, and LRN.
#include "nnacl/core/strided.h"
#include "nnacl/ops/nn/norm.h"
#include "runtime/providers/native/geometry.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

class MaxPoolWithIndices final : public NativeKernel {
 public:
  static bool Accepts(const nnacl::Call& call) {
    return call.optional_output(1) && !call.Get(nnacl::kColumnMajor) && call.input(0).count() < 1 << 30;
  }

  MaxPoolWithIndices(const Step& step, const Target& target)
      : NativeKernel("pool_indices", target,
                     kMoveWork * static_cast<double>(step.outputs[0]->count() * WindowOf(step.call()).MaxTaps())),
        call_(step.call()) {
    flops = work;
    Reserve(2 * window_.MaxTaps() * int64_t{sizeof(int64_t)} / kElementSize);
  }

  nnacl::Status Run(const Workspace& workspace) override {
    const Tensor& y = call_.output();
    const nnacl::Dims pixels = nnacl::ShapeOf(y).first(y.rank() - 1);
    return ForRanges(workspace, y.count() / channels_, [&](int64_t begin, int64_t end, float* scratch) {
      Shape index = pixels;
      for (int axis = 0; axis < index.size(); ++axis) index[axis] = begin * channels_ / y.stride(axis) % y.dim(axis);
      for (int64_t pixel = begin; pixel < end; ++pixel, NextIndex(index, pixels))
        Pool(index, pixel * channels_, reinterpret_cast<int64_t*>(scratch));
    });
  }

 private:
  static nnacl::Window WindowOf(const nnacl::Call& call) {
    nnacl::Window window;
    PoolWindow(call, window);
    return window;
  }

  void Pool(const Shape& index, int64_t at, int64_t* offsets) const {
    int64_t *places = offsets + max_taps_, taps = 0;
    ForEachTap(window_.spatial(), index.begin() + 1, 0, [&](int64_t /*tap*/, int64_t place) {
      places[taps] = place;
      offsets[taps++] = place * channels_;
    });
    float* values = call_.output(0).data<float>() + at;
    int64_t* indices = call_.output(1).data<int64_t>() + at;
    if (taps == 0) {
      std::fill_n(values, channels_, -std::numeric_limits<float>::infinity());
      std::fill_n(indices, channels_, -1);
      return;
    }
    const int64_t image = index[0] * channels_ * area_;
    kernels_.FindExtremeOfEachColumn({ElementsOf(call_.inputs[0]) + image}, offsets, taps, channels_,
                                     {.indices = indices, .values = values});
    for (int64_t c = 0, plane = image, count = channels_, area = area_; c < count; ++c, plane += area)
      indices[c] = plane + places[indices[c]];
  }

  const nnacl::Call call_;
  const nnacl::Window window_ = WindowOf(call_);
  const int64_t channels_ = call_.input(0).dim(-1), area_ = call_.input(0).count(1, window_.rank + 1),
                max_taps_ = window_.MaxTaps();
};

// A task takes one image, and adds each tap's rectangle of patches to it.
class Col2Im final : public NativeKernel {
 public:
  static bool Accepts(const nnacl::Call& call) { return call.output().rank() == 3 || call.output().rank() == 4; }
  static bool TakesStrided(const nnacl::Call& call, size_t input) {
    return input == 0 && Accepts(call) && call.output().dim(-1) == 1;
  }

  Col2Im(const Step& step, const Target& target)
      : NativeKernel("col2im", target, kMoveWork * static_cast<double>(step.inputs[0]->count())),
        x_(*step.inputs[0]),
        y_(*step.outputs[0]) {
    nnacl::Call over_image = step.call();
    const std::array<const Tensor*, 1> image{&y_};
    over_image.inputs = image;
    nnacl::Window window;
    PoolWindow(over_image, window);
    rows_ = window.rank == 2 ? window.axes[0] : PlainAxis(1);
    columns_ = window.axes[window.rank - 1];
  }

  nnacl::Status Run(const Workspace& workspace) override {
    const int64_t size = y_.count(1, y_.rank());
    return ForRanges(workspace, y_.dim(0), [&](int64_t begin, int64_t end, float*) {
      for (int64_t image = begin; image < end; ++image) {
        float* y = y_.data<float>() + image * size;
        std::fill_n(y, size, 0.0F);
        // From the last tap, each pixel gets its terms in the reference's order.
        for (int64_t tap = rows_.kernel * columns_.kernel; tap-- > 0;)
          AddTap(ElementsOf(&x_) + image * x_.stride(0), tap, y);
      }
    });
  }

 private:
  void AddTap(const float* x, int64_t tap, float* y) const {
    const int64_t ky = tap / columns_.kernel, kx = tap % columns_.kernel, channels = y_.dim(-1);
    const Range rows = OutputsOfTap(rows_, ky), columns = OutputsOfTap(columns_, kx);
    if (rows.size() == 0 || columns.size() == 0) return;
    const int64_t x_row = x_.stride(1), x_pixel = x_.stride(-2), y_pixel = columns_.stride * channels,
                  y_row = rows_.stride * columns_.input * channels;
    x += rows.begin * x_row + columns.begin * x_pixel + tap * channels * x_.stride(-1);
    y += ((FirstInput(rows_, rows.begin) + ky * rows_.dilation) * columns_.input + FirstInput(columns_, columns.begin) +
          kx * columns_.dilation) *
         channels;
    if (channels == 1 && x_pixel == 1 && y_pixel == 1)
      return kernels_.Map(nnacl::Function::kAdd, {y, y_row}, {x, x_row}, {y, y_row, rows.size(), columns.size()});
    for (int64_t row = 0; row < rows.size(); ++row, x += x_row, y += y_row) {
      if (channels > 1)
        kernels_.Map(nnacl::Function::kAdd, {y, y_pixel}, {x, x_pixel}, {y, y_pixel, columns.size(), channels});
      for (int64_t i = 0; channels == 1 && i < columns.size(); ++i) y[i * y_pixel] += x[i * x_pixel];
    }
  }

  const Tensor& x_;
  Tensor& y_;
  WindowAxis rows_, columns_;
};

class LocalResponseNorm final : public NativeKernel {
 public:
  static bool Accepts(const nnacl::Call& call) { return call.Get(nnacl::kLrnSize) <= 2 * call.input(0).dim(-1); }

  LocalResponseNorm(const Step& step, const Target& target)
      : NativeKernel("lrn", target,
                     static_cast<double>(step.outputs[0]->count() * (32 + step.call().Get(nnacl::kLrnSize)))),
        call_(step.call()) {
    flops = work;
    kernels_.FindElementLoop({PrimType_PowFusion, DataType_Float32, DataType_Float32}, power_loop_);
    Reserve(band_ * padded_);
    sums_ = Reserve(band_ * channels_);
  }

  nnacl::Status Run(const Workspace& workspace) override {
    return ForRanges(workspace, call_.output().count() / channels_, [&](int64_t begin, int64_t end, float* scratch) {
      std::fill_n(scratch, band_ * padded_, 0.0F);
      for (int64_t row = begin; row < end; row += band_) Normalize(row, std::min(band_, end - row), scratch);
    });
  }

 private:
  void Normalize(int64_t first, int64_t rows, float* squares) const {
    using nnacl::Function;
    const Matrix x{ElementsOf(call_.inputs[0]) + first * channels_, channels_};
    const Block sums{squares + sums_, channels_, rows, channels_};
    kernels_.Map(Function::kMultiply, x, x, {squares + (size_ - 1) / 2, padded_, rows, channels_});
    Fill(microkernels_, bias_, sums);
    for (int64_t i = 0; i < size_; ++i)
      kernels_.Map(Function::kAccumulate, {squares + i, padded_}, {&gain_, 0, 0}, sums);
    const nnacl::TypedMatrix operands[]{{sums.data, kElementSize, channels_, 1}, {&power_, kElementSize, 0, 0}};
    kernels_.MapElements(power_loop_, operands, 2, {sums.data, kElementSize, channels_, rows, channels_});
    kernels_.Map(Function::kDivide, x, {sums.data, channels_},
                 {call_.output().data<float>() + first * channels_, channels_, rows, channels_});
  }

  const nnacl::Call call_;
  const int64_t channels_ = call_.input(0).dim(-1), size_ = call_.Get(nnacl::kLrnSize), padded_ = channels_ + size_ - 1,
                band_ = CeilDiv(2048, padded_);
  const float bias_ = call_.Get(nnacl::kLrnBias), gain_ = call_.Get(nnacl::kLrnGain) / static_cast<float>(size_),
              power_ = call_.Get(nnacl::kLrnPower);
  nnacl::ElementLoop power_loop_ = nullptr;
  // A place in scratch memory, after the padded squares.
  int64_t sums_;
};

LINNET_KERNEL(MaxPoolFusion, DataType_Float32, Format_Plain, BindIfAccepted<MaxPoolWithIndices>);
LINNET_KERNEL(Col2Im, DataType_Float32, Format_Plain, BindIfAccepted<Col2Im>, Col2Im::TakesStrided);
LINNET_KERNEL(LRN, DataType_Float32, Format_Plain, BindIfAccepted<LocalResponseNorm>);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
