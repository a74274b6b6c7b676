// Plans nearest and linear Resize of two neighbouring axes, in any layout.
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

// `x` is the step's input, or the bytes that it is cast from.
std::unique_ptr<Driven<drivers::Resize>> MakeResize(const Step& step, const Tensor& x, int axis, const Target& target) {
  auto kernel =
      MakeDriven<drivers::Resize>("resize", target, kMoveWork * static_cast<double>(step.outputs[0]->count()));
  kernel->AddOperands({&x, step.outputs[0]});
  const int64_t inner = x.count(axis + 2, x.rank()), line = x.dim(axis + 1) * inner;
  const bool converts_bytes = &x != step.inputs[0];
  kernel->Reserve(line);
  kernel->driver = {.outer = x.count(0, axis),
                    .inner = inner,
                    .line = line,
                    .image_size = x.dim(axis) * line,
                    .down = kernel->Keep(BlendsOf(step.call(), axis, line)),
                    .across = kernel->Keep(BlendsOf(step.call(), axis + 1, inner)),
                    .converts_bytes = converts_bytes,
                    .converted = kernel->Reserve(converts_bytes ? 2 * line : 0),
                    .output_stride = step.outputs[0]->stride(axis + 1)};
  return kernel;
}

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
constexpr int64_t kMinChannels = 3;

bool IsPlanar(const Tensor& x, int axis, const Target& target) {
  return x.count(axis + 2, x.rank()) < kMinChannels && x.count(0, axis + 1) >= KernelsOf(target).lanes;
}

std::unique_ptr<Kernel> BindResize(std::span<const Step> steps, const Target& target) {
  const std::optional<int> axis = ImageAxisOf(steps[0].call());
  if (kElementSize == 4 && !target.is_standalone && (!axis || IsPlanar(*steps[0].inputs[0], *axis, target))) {
    if (std::unique_ptr<Kernel> kernel = MakeSeparableResize(steps[0], target)) return kernel;
  }
  return axis ? MakeResize(steps[0], *steps[0].inputs[0], *axis, target) : nullptr;
}

// The last axis must be the channels, and enough of them that BindResize chooses this kernel.
bool KeepsChannels(const nnacl::Call& call) {
  return nnacl::Enabled(PrimType_Concat) && ImageAxisOf(call) == call.input(0).rank() - 3 &&
         call.input(0).dim(-1) >= kMinChannels;
}

LINNET_KERNEL(Resize, kElementType, Format_Plain, BindResize, nullptr, KeepsChannels);

}  // namespace

std::unique_ptr<Driven<drivers::Resize>> MakeImageResize(const Step& step, const Target& target) {
  const std::optional<int> axis = ImageAxisOf(step.call());
  const Tensor& x = *step.inputs[0];
  return axis && !(x.dtype() == kElementType && IsPlanar(x, *axis, target)) ? MakeResize(step, x, *axis, target)
                                                                            : nullptr;
}

std::unique_ptr<Kernel> BindResizeOfBytes(std::span<const Step> steps, const Target& target) {
  const Step& cast = steps[0];
  if (steps.size() < 2 || steps[1].op->type != PrimType_Resize || cast.last_reader != steps[1].index ||
      steps[1].inputs[0] != cast.outputs[0] || cast.inputs[0]->dtype() != DataType_UInt8 ||
      cast.outputs[0]->dtype() != kElementType || !nnacl::IsContiguous(*cast.inputs[0]))
    return nullptr;
  const std::optional<int> axis = ImageAxisOf(steps[1].call());
  // An image that grows would have each row converted several times.
  if (!axis || 2 * steps[1].outputs[0]->dim(*axis) > cast.outputs[0]->dim(*axis)) return nullptr;
  std::unique_ptr<Kernel> kernel = MakeResize(steps[1], *cast.inputs[0], *axis, target);
  kernel->steps = 2;
  kernel->unstored = {cast.outputs[0]};
  return kernel;
}

}  // namespace linnet::native::inline LINNET_ELEMENT
