#include "runtime/providers/native/vision/separable_resize.h"

#include "nnacl/ops/vision/resize_passes.h"
#include "runtime/providers/native/native.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

// Resizes the middle axis of [rows, input, run].
struct ResizePass {
  int64_t rows, input, output, run;
  // Runs that would leave lanes idle go side by side with those of the next rows, so many in all.
  int64_t together;
  std::vector<nnacl::WeightedRow> terms;
  // Of each output's terms, after a 0.
  std::vector<int64_t> ends{0};
  // The outputs that lie outside the input.
  std::vector<int64_t> outside;
  // Where its result lies in scratch memory, unless it is the last.
  int64_t result;
};

class SeparableResize final : public NativeKernel {
 public:
  SeparableResize(const Step& step, const Target& target)
      : NativeKernel("separable_resize", target,
                     2 * kMoveWork * static_cast<double>(step.inputs[0]->count() + step.outputs[0]->count())),
        call_(step.call()) {
    Tensor from = call_.input(0);
    int64_t room = 0;
    for (const int64_t axis : nnacl::ResizedAxes(call_)) {
      const ResizePass& pass = passes_.emplace_back(MakePass(from, static_cast<int>(axis)));
      from.shape_[axis] = pass.output;
      if (pass.together > 1) room = std::max(room, (pass.input + pass.output) * pass.run * pass.together);
    }
    Reserve(room);
    for (ResizePass& pass : std::span(passes_).first(passes_.size() - 1))
      pass.result = ReserveShared(pass.rows * pass.output * pass.run);
  }

  nnacl::Status Run(const Workspace& workspace) override {
    const float* x = ElementsOf(call_.inputs[0]);
    for (const ResizePass& pass : passes_) {
      float* y = &pass == &passes_.back() ? call_.output().data<float>()
                                          : reinterpret_cast<float*>(workspace.scratch) + pass.result;
      const int64_t tasks = pass.together > 1 ? CeilDiv(pass.rows, pass.together) : pass.rows * pass.output;
      ForRanges(workspace, tasks, [&](int64_t begin, int64_t end, float* scratch) {
        pass.together > 1 ? BlendTogether(pass, x, begin, end, y, scratch) : BlendInPlace(pass, x, begin, end, y);
      });
      x = y;
    }
    return NNACL_OK;
  }

 private:
  ResizePass MakePass(const Tensor& from, int index) const {
    const nnacl::ResizeAxis axis = ResizeAxisOf(call_, index);
    ResizePass pass{.rows = from.count(0, index),
                    .input = axis.input,
                    .output = axis.output,
                    .run = from.count(index + 1, from.rank())};
    pass.together = pass.run >= kernels_.lanes
                        ? 1
                        : std::min<int64_t>(pass.rows, 4 * int64_t{kernels_.lanes} / (pass.run > 2 ? 4 : 1));
    const int64_t count = TapCount(call_, axis);
    std::vector<nnacl::ResizeTap> table(axis.output * count);
    ComputeTaps(call_, axis, count, table.data());
    for (int64_t i = 0; i < axis.output; ++i) {
      if (table[i * count].index < 0) pass.outside.push_back(i);
      // An input that has no share must not spread its NaN or infinity.
      for (const nnacl::ResizeTap& tap : std::span(table).subspan(i * count, count)) {
        if (const auto weight = static_cast<float>(tap.weight); weight != 0)
          pass.terms.push_back({tap.index * pass.run * pass.together, weight});
      }
      pass.ends.push_back(std::ssize(pass.terms));
    }
    return pass;
  }

  // The outputs from `first` on.
  void Blend(const ResizePass& pass, const float* x, int64_t first, const Block& y) const {
    kernels_.BlendRows(x, pass.terms.data(), &pass.ends[first + 1], y, false);
    for (const int64_t i : pass.outside) {
      if (i >= first && i < first + y.rows) std::fill_n(y.data + (i - first) * y.row_stride, y.columns, extrapolation_);
    }
  }

  void BlendInPlace(const ResizePass& pass, const float* x, int64_t begin, int64_t end, float* y) const {
    for (int64_t count = 0; begin < end; begin += count) {
      count = std::min(end - begin, pass.output - begin % pass.output);
      Blend(pass, x + begin / pass.output * pass.input * pass.run, begin % pass.output,
            {y + begin * pass.run, pass.run, count, pass.run});
    }
  }

  void BlendTogether(const ResizePass& pass, const float* x, int64_t begin, int64_t end, float* y,
                     float* scratch) const {
    const int64_t together = pass.together, from = pass.input * pass.run, to = pass.output * pass.run;
    float* blended = scratch + from * together;
    for (int64_t row = begin * together; row < end * together; row += together) {
      const int64_t rows = std::min(together, pass.rows - row);
      if (rows < together) std::fill(scratch, blended, 0.0F);
      kernels_.Copy({x + row * from, 1, from}, {scratch, together, from, rows});
      Blend(pass, scratch, 0, {blended, pass.run * together, pass.output, pass.run * together});
      kernels_.Copy({blended, 1, together}, {y + row * to, to, rows, to});
    }
  }

  const nnacl::Call call_;
  const float extrapolation_ = call_.Get(nnacl::kExtrapolation);
  std::vector<ResizePass> passes_;
};

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT

std::unique_ptr<linnet::Kernel> linnet::native::MakeSeparableResize(const Step& step, const Target& target) {
  // The tables do not count against the session's memory, as the reference's scratch memory does.
  constexpr int64_t kMaxTerms = 1 << 22;
  const nnacl::Call call = step.call();
  const Shape axes = nnacl::ResizedAxes(call);
  const auto has_many_terms = [&](int64_t index) {
    const nnacl::ResizeAxis axis = ResizeAxisOf(call, static_cast<int>(index));
    return TapCount(call, axis) > kMaxTerms / axis.output;
  };
  if (axes.empty() || std::ranges::any_of(axes, has_many_terms)) return nullptr;
  return std::make_unique<SeparableResize>(step, target);
}
