// Nearest and linear Resize of two neighbouring axes, in any layout.
#include "nnacl/ops/vision/resize.h"

#include <cmath>

#include "runtime/providers/native/ops/resize.h"
#include "runtime/providers/native/vision/separable_resize.h"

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

  void TakeOver(const Step& cast, const Target& target) {
    steps = 2;
    unstored = {cast.outputs[0]};
    bytes_ = cast.inputs[0];
    map_elements_ = target.kernels->MapElements;
    target.kernels->FindElementLoop({PrimType_Cast, DataType_UInt8, DataType_Float32}, conversion_);
    converted_ = Reserve(2 * line_);
  }

  nnacl::Status Run(const Workspace& workspace) override {
    const int64_t height = std::ssize(down_), width = std::ssize(across_);
    return ForRanges(workspace, outer_ * height, [&](int64_t begin, int64_t end, Element* scratch) {
      for (int64_t row = begin; row < end; ++row) {
        Blend blend = down_[row % height];
        const int64_t start = row / height * image_;
        const Element* image =
            kElementSize == 4 && bytes_ ? Convert(start, blend, scratch + converted_) : ElementsOf(&x_) + start;
        if (blend.weight != 0) kernels_.Interpolate(image, &blend, {scratch, 0, 1, line_});
        kernels_.Interpolate(blend.weight != 0 ? scratch : image + blend.low, across_.data(),
                             {y_.data<Element>() + row * width * inner_, inner_, width, inner_});
      }
    });
  }

 private:
  // Makes the blend refer to the converted rows.
  const Element* Convert(int64_t start, Blend& blend, Element* rows) const {
    const nnacl::TypedMatrix bytes{bytes_->data<uint8_t>() + start + blend.low, 1, blend.high - blend.low, 1};
    map_elements_(conversion_, &bytes, 1, {rows, kElementSize, line_, blend.weight != 0 ? 2 : 1, line_});
    blend = {0, line_, blend.weight};
    return rows;
  }

  const Tensor& x_;
  Tensor& y_;
  int64_t outer_, inner_, line_, image_;
  std::vector<Blend> down_, across_;
  // Of a Cast that it has taken over, and the place of two rows in scratch memory.
  const Tensor* bytes_ = nullptr;
  decltype(nnacl::Kernels::MapElements) map_elements_ = nullptr;
  nnacl::ElementLoop conversion_ = nullptr;
  int64_t converted_ = 0;
};

// The first of the two axes, if this kernel can take the call.
std::optional<int> ImageAxisOf(const nnacl::Call& call) {
  const int rank = call.input(0).rank();
  if (rank < 2 || call.Get(nnacl::kInterpolation) == Interpolation::kCubic || call.Get(nnacl::kAntialias) ||
      call.Get(nnacl::kExcludeOutside) || call.Get(nnacl::kCoordinates) == nnacl::Coordinates::kTfCropAndResize) {
    return std::nullopt;
  }
  int first = rank - 1, last = 1;
  for (int axis = 0; axis < rank; ++axis) {
    if (ResizeAxisOf(call, axis).IsIdentity()) continue;
    first = std::min(first, axis);
    last = std::max(last, axis);
  }
  return last - first <= 1 ? std::optional(last - 1) : std::nullopt;
}

// Without channels to fill its vectors, this kernel goes one element at a time.
bool IsPlanar(const Tensor& x, int axis, const Target& target) {
  return x.count(axis + 2, x.rank()) < 3 && x.count(0, axis + 1) >= KernelsOf(target).lanes;
}

std::unique_ptr<Kernel> BindResize(std::span<const Step> steps, const Target& target) {
  const std::optional<int> axis = ImageAxisOf(steps[0].call());
  if (kElementSize == 4 && (!axis || IsPlanar(*steps[0].inputs[0], *axis, target))) {
    if (std::unique_ptr<Kernel> kernel = MakeSeparableResize(steps[0], target)) return kernel;
  }
  return axis ? std::make_unique<Resize>(steps[0], *axis, target) : nullptr;
}

LINNET_KERNEL(Resize, kElementType, Format_Plain, BindResize);

}  // namespace

std::unique_ptr<Kernel> BindResizeOfBytes(std::span<const Step> steps, const Target& target) {
  const Step& cast = steps[0];
  if (steps.size() < 2 || steps[1].op->type != PrimType_Resize || cast.last_reader != steps[1].index ||
      steps[1].inputs[0] != cast.outputs[0] || cast.inputs[0]->dtype() != DataType_UInt8 ||
      cast.outputs[0]->dtype() != kElementType || !nnacl::IsContiguous(*cast.inputs[0]))
    return nullptr;
  const std::optional<int> axis = ImageAxisOf(steps[1].call());
  // An image that grows would have each row converted several times.
  if (!axis || 2 * steps[1].outputs[0]->dim(*axis) > cast.outputs[0]->dim(*axis)) return nullptr;
  auto kernel = std::make_unique<Resize>(steps[1], *axis, target);
  kernel->TakeOver(cast, target);
  return kernel;
}

}  // namespace linnet::native::inline LINNET_ELEMENT
