// Transposed convolution. Each tap adds one matrix product to every stride-th pixel, so no zero is ever multiplied.
#include "runtime/providers/native/epilogue.h"
#include "runtime/providers/native/geometry.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

class ConvTranspose final : public NativeKernel {
 public:
  static bool Accepts(const nnacl::Call& call) { return call.input(0).rank() == 3 || call.input(0).rank() == 4; }

  ConvTranspose(const Step& step, const Target& target)
      : NativeKernel("conv_transpose", target, ProductsOf(step) / 2), step_(step), epilogue_(step.call()) {
    flops = 2 * ProductsOf(step);
    nnacl::Window window;
    ConvTransposeWindow(step.call(), window);
    y_ = window.rank == 2 ? window.axes[0] : PlainAxis(1);
    x_ = window.axes[window.rank - 1];
    if (IsPlain(x_) && x_.input == 1) std::swap(x_, y_);
    // A run of pixels stays in L2 while the taps add to it, and gives each product enough rows.
    const int64_t pixels = std::max(target.caches.l2 / 4 / kElementSize / out_channels_, 96 * x_.stride);
    const int64_t rows = step.inputs[0]->dim(0) * y_.output;
    runs_ = Partition(x_.output, RoundUp(CeilDiv(x_.output, pixels), CeilDiv(min_tasks_, rows)));
  }

  nnacl::Status Run(const Workspace& workspace) override {
    return ForEach(workspace, step_.inputs[0]->dim(0) * y_.output * runs_.parts(), [&](int64_t task, Element*) {
      const int64_t row = task / runs_.parts(), begin = runs_.begin(task % runs_.parts()),
                    end = runs_.end(task % runs_.parts());
      Element* output = step_.outputs[0]->data<Element>() + row * x_.output * out_channels_;
      const Block run{output + begin * out_channels_, out_channels_, end - begin, out_channels_};
      const Epilogue epilogue = epilogue_.At(0, 0);
      epilogue.bias ? kernels_.Copy({epilogue.bias, 0}, run) : Fill(kernels_, 0, run);
      for (int64_t ky = 0; ky < y_.kernel; ++ky) {
        const int64_t start = row % y_.output + y_.pad_begin - ky * y_.dilation;
        if (start < 0 || start % y_.stride != 0 || start / y_.stride >= y_.input) continue;
        const Element* input =
            ElementsOf(step_.inputs[0]) + (row / y_.output * y_.input + start / y_.stride) * x_.input * in_channels_;
        for (int64_t kx = 0; kx < x_.kernel && !workspace.pool.Stopped(run.rows * run.columns); ++kx)
          AddTap(input, ky * x_.kernel + kx, kx * x_.dilation - x_.pad_begin, output, begin, end);
      }
      ActivateInPlace(kernels_, epilogue.activation, run);
    });
  }

 private:
  static double ProductsOf(const Step& step) {
    return static_cast<double>(step.inputs[0]->count(0, step.inputs[0]->rank() - 1)) *
           static_cast<double>(step.inputs[1]->count());
  }

  // The tap takes input pixel i to output pixel i * stride + shift. Only those from `begin` up to `end` are written.
  void AddTap(const Element* input, int64_t tap, int64_t shift, Element* output, int64_t begin, int64_t end) const {
    const auto first_from = [&](int64_t pixel) {
      return std::min(CeilDiv(std::max<int64_t>(pixel - shift, 0), x_.stride), x_.input);
    };
    const int64_t first = first_from(begin), count = first_from(end) - first;
    if (count == 0) return;
    const int64_t depth = in_channels_ / groups_, filters = out_channels_ / groups_;
    const Panels weights = WeightsOf(*step_.inputs[1]);
    const Element *a = input + first * in_channels_, *b = weights.data + tap * depth * kPanelWidth;
    Element* c = output + (first * x_.stride + shift) * out_channels_;
    const int64_t c_stride = x_.stride * out_channels_;
    if (depth == 1 && filters == 1) {
      for (int64_t n = 0; n < groups_; n += kPanelWidth) {
        kernels_.Map(nnacl::Function::kAccumulate, {a + n, in_channels_},
                     {b + n / kPanelWidth * weights.panel_stride, 0},
                     {c + n, c_stride, count, std::min(kPanelWidth, groups_ - n)});
      }
      return;
    }
    for (int64_t group = 0; group < groups_; ++group, a += depth, c += filters) {
      Gemm(kernels_, {.c = {c, c_stride, count, filters},
                      .depth = depth,
                      .a = a,
                      .a_stride = in_channels_,
                      .b = {b, weights.panel_stride, group * filters},
                      .epilogue = {.residual = {c, c_stride}}});
    }
  }

  const Step& step_;
  const StepEpilogue epilogue_;
  const int64_t in_channels_ = step_.inputs[0]->dim(-1), out_channels_ = step_.outputs[0]->dim(-1);
  const int64_t groups_ = step_.call().Get(nnacl::kGroups);
  WindowAxis y_, x_;
  Partition runs_;
};

LINNET_KERNEL(Conv2dTransposeFusion, kElementType, Format_Panels, BindIfAccepted<ConvTranspose>);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
