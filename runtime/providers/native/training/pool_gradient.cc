// The gradients of pools. Windows overlap within an image, so a task takes some channels of a whole one.
#include "runtime/providers/native/training/tap_runs.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

nnacl::Window WindowOf(const nnacl::Call& call) {
  nnacl::Window window;
  PoolWindow(call, window);
  return window;
}

class PoolGradient final : public NativeKernel {
 public:
  // The runs of a wider window are mostly empty.
  static bool Accepts(const nnacl::Call& call) {
    return std::ranges::all_of(WindowOf(call).spatial(),
                               [](const WindowAxis& axis) { return axis.kernel <= 2 * axis.input + 1; });
  }

  PoolGradient(const Step& step, const Target& target)
      : NativeKernel("pool_gradient", target, kMoveWork * VisitsOf(step)), call_(step.call()) {
    flops = VisitsOf(step);
    channel_parts_ = Partition(channels_, CeilDiv(min_tasks_, x_.dim(0)), kFloatsPerLine);
    Reserve(runs_.along().output * channel_parts_.largest());
  }

  nnacl::Status Run(const Workspace& workspace) override {
    return ForEach(workspace, x_.dim(0) * channel_parts_.parts(), [&](int64_t task, float* scratch) {
      const int64_t image = task / channel_parts_.parts(), part = task % channel_parts_.parts();
      const int64_t channel = channel_parts_.begin(part), width = channel_parts_.end(part) - channel,
                    pixels = x_.count(1, x_.rank() - 1);
      const int64_t visits_per_row = runs_.along().output * width * window_.MaxTaps();
      Fill(microkernels_, 0,
           {call_.output().data<float>() + image * pixels * channels_ + channel, channels_, pixels, width});
      for (int64_t row = 0; row < runs_.rows_per_image() && !workspace.pool.Stopped(visits_per_row); ++row)
        SpreadRow(image * runs_.rows_per_image() + row, channel, {scratch, width, runs_.along().output, width});
    });
  }

 private:
  static double VisitsOf(const Step& step) {
    return static_cast<double>(step.inputs[2]->count()) * static_cast<double>(WindowOf(step.call()).MaxTaps());
  }

  // `shares` has room for what each output of the row hands back.
  void SpreadRow(int64_t row, int64_t channel, const Block& shares) const {
    const int64_t first = row * shares.rows * channels_ + channel, step = runs_.along().stride * channels_;
    kernels_.Copy({ElementsOf(call_.inputs[2]) + first, channels_}, shares);
    for (Shape place = runs_.PlaceOf(row); averages_ && place.back() < shares.rows; ++place.back()) {
      const auto factor = static_cast<float>(1 / window_.Divisor(place.begin(), counts_padding_));
      float* share = shares.data + place.back() * shares.row_stride;
      kernels_.Map(nnacl::Function::kMultiply, {share}, {&factor, 0, 0}, {share, 0, 1, shares.columns});
    }
    runs_.ForEach(row, [&](const TapRun& run) {
      const Block given{shares.data + run.output * shares.row_stride, shares.row_stride, run.count, shares.columns};
      const int64_t input = run.input * channels_ + channel;
      float* dx = call_.output().data<float>() + input;
      if (averages_)
        return kernels_.Map(nnacl::Function::kAdd, {dx, step}, {given.data, given.row_stride},
                            {dx, step, run.count, given.columns});
      kernels_.MaxPoolGradient({ElementsOf(&x_) + input, step},
                               {ElementsOf(call_.inputs[1]) + first + run.output * channels_, channels_}, given, dx);
    });
  }

  const nnacl::Call call_;
  const Tensor& x_ = call_.input(0);
  const int64_t channels_ = x_.dim(-1);
  const bool averages_ = call_.type() == PrimType_AvgPoolGrad, counts_padding_ = call_.Get(nnacl::kCountPadding);
  const nnacl::Window window_ = WindowOf(call_);
  const TapRuns runs_{window_, x_.dim(0)};
  Partition channel_parts_;
};

LINNET_KERNEL(AvgPoolGrad, DataType_Float32, Format_Plain, BindIfAccepted<PoolGradient>);
LINNET_KERNEL(MaxPoolGrad, DataType_Float32, Format_Plain, BindIfAccepted<PoolGradient>);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
