// The windows that are no layers: max pools that give indices, Col2Im, and LRN.
#include "nnacl/core/strided.h"
#include "nnacl/drivers/col2im.h"
#include "nnacl/ops/nn/norm.h"
#include "runtime/providers/native/driven.h"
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

bool MakesImages(const nnacl::Call& call) { return call.output().rank() == 3 || call.output().rank() == 4; }

bool TakesStridedPatches(const nnacl::Call& call, size_t input) {
  return input == 0 && MakesImages(call) && call.output().dim(-1) == 1;
}

std::unique_ptr<Kernel> BindCol2Im(std::span<const Step> steps, const Target& target) {
  nnacl::Call call = steps[0].call();
  if (!MakesImages(call)) return nullptr;
  const Tensor &x = call.input(0), &y = call.output();
  const std::array<const Tensor*, 1> image{&y};
  call.inputs = image;
  nnacl::Window window;
  PoolWindow(call, window);
  auto kernel = MakeDriven<drivers::Col2Im>("col2im", target, kMoveWork * static_cast<double>(x.count()));
  kernel->AddOperands({&x, &y});
  kernel->driver = {.batch = y.dim(0),
                    .channels = y.dim(-1),
                    .down = window.rank == 2 ? window.axes[0] : PlainAxis(1),
                    .across = window.axes[window.rank - 1],
                    .batch_stride = x.stride(0),
                    .patches = {x.stride(1), x.stride(-2), x.stride(-1)}};
  return kernel;
}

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
LINNET_KERNEL(Col2Im, DataType_Float32, Format_Plain, BindCol2Im, TakesStridedPatches);
LINNET_KERNEL(LRN, DataType_Float32, Format_Plain, BindIfAccepted<LocalResponseNorm>);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
