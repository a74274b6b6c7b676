// Nearest and linear Resize of two neighbouring axes, in any layout.
#include "nnacl/ops/vision/resize.h"

#include <cmath>

#include "runtime/providers/native/native.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

using nnacl::Blend, nnacl::Interpolation;

// `step` is the distance between the inputs along the axis.
std::vector<Blend> BlendsOf(const nnacl::Call& call, int index, int64_t step) {
  const nnacl::ResizeAxis axis = ResizeAxisOf(call, index);
  const bool is_nearest = call.Get(nnacl::kInterpolation) == Interpolation::kNearest;
  const nnacl::NearestMode mode = call.Get(nnacl::kNearestMode);
  std::vector<Blend> blends;
  blends.reserve(axis.output);
  for (int64_t i = 0; i < axis.output; ++i) {
    if (is_nearest || axis.IsIdentity()) {
      const int64_t source = axis.IsIdentity() ? i : axis.Nearest(mode, i);
      blends.push_back({source * step, source * step, 0});
      continue;
    }
    const double source = std::fmin(std::fmax(axis.Source(i), 0), static_cast<double>(axis.input - 1));
    const auto low = static_cast<int64_t>(source);
    blends.push_back(
        {low * step, std::min(low + 1, axis.input - 1) * step, static_cast<float>(source - std::floor(source))});
  }
  return blends;
}

// Resizes the middle axes of [outer, height, width, inner], down the rows first.
class Resize final : public NativeKernel {
 public:
  Resize(const Step& step, int axis, const Target& target)
      : NativeKernel("resize", target, kMoveWork * static_cast<double>(step.outputs[0]->count())),
        x_(*step.inputs[0]),
        y_(*step.outputs[0]),
        outer_(x_.count(0, axis)),
        inner_(x_.count(axis + 2, x_.rank())),
        line_(x_.dim(axis + 1) * inner_),
        image_(x_.dim(axis) * line_),
        down_(BlendsOf(step.call(), axis, line_)),
        across_(BlendsOf(step.call(), axis + 1, inner_)) {
    Reserve(line_);
  }

  nnacl::Status Run(const Workspace& workspace) override {
    const int64_t height = std::ssize(down_), width = std::ssize(across_);
    return ForRanges(workspace, outer_ * height, [&](int64_t begin, int64_t end, Element* scratch) {
      for (int64_t row = begin; row < end; ++row) {
        const Element* image = ElementsOf(&x_) + row / height * image_;
        const Blend& blend = down_[row % height];
        if (blend.weight != 0) kernels_.Interpolate(image, &blend, {scratch, 0, 1, line_});
        kernels_.Interpolate(blend.weight != 0 ? scratch : image + blend.low, across_.data(),
                             {y_.data<Element>() + row * width * inner_, inner_, width, inner_});
      }
    });
  }

 private:
  const Tensor& x_;
  Tensor& y_;
  int64_t outer_, inner_, line_, image_;
  std::vector<Blend> down_, across_;
};

std::unique_ptr<Kernel> BindResize(std::span<const Step> steps, const Target& target) {
  const nnacl::Call call = steps.front().call();
  const int rank = call.input(0).rank();
  if (rank < 2 || call.Get(nnacl::kInterpolation) == Interpolation::kCubic || call.Get(nnacl::kAntialias) ||
      call.Get(nnacl::kExcludeOutside) || call.Get(nnacl::kCoordinates) == nnacl::Coordinates::kTfCropAndResize) {
    return nullptr;
  }
  int first = rank - 1, last = 1;
  for (int axis = 0; axis < rank; ++axis) {
    if (ResizeAxisOf(call, axis).IsIdentity()) continue;
    first = std::min(first, axis);
    last = std::max(last, axis);
  }
  return last - first <= 1 ? std::make_unique<Resize>(steps.front(), last - 1, target) : nullptr;
}

LINNET_KERNEL(Resize, kElementType, Format_Plain, BindResize);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
