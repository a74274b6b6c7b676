// Nearest Resize of two neighbouring axes, for the types that do not blend.
#include <cstring>

#include "nnacl/ops/vision/resize.h"
#include "runtime/providers/native/ops/resize.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

class NearestResize final : public NativeKernel {
 public:
  NearestResize(const Step& step, std::unique_ptr<Driven<drivers::Resize>> plan, const Target& target)
      : NativeKernel("resize", target, static_cast<double>(nnacl::ByteSize(*step.outputs[0]))),
        x_(*step.inputs[0]),
        y_(*step.outputs[0]),
        plan_(std::move(plan)) {}

  nnacl::Status Run(const Workspace& workspace) override {
    const drivers::Resize& resize = plan_->driver;
    const int64_t height = std::ssize(resize.down), row_bytes = resize.output_line() * size_;
    return ForRanges(workspace, resize.outer * height, [&](int64_t begin, int64_t end, float* /*scratch*/) {
      const std::byte* previous = nullptr;
      for (int64_t row = begin; row < end; ++row) {
        const std::byte* from =
            x_.data<std::byte>() + (row / height * resize.image_size + resize.down[row % height].low) * size_;
        std::byte* to = y_.data<std::byte>() + row * row_bytes;
        if (from == std::exchange(previous, from)) {
          std::memcpy(to, to - row_bytes, row_bytes);
        } else {
          PickPixels(from, to);
        }
      }
    });
  }

 private:
  void PickPixels(const std::byte* from, std::byte* to) const {
    const int64_t pixel_bytes = plan_->driver.inner * size_;
    for (const nnacl::Blend& pixel : plan_->driver.across) {
      // A mask has one byte for each pixel, which does not repay a call.
      if (pixel_bytes == 1) {
        *to = from[pixel.low];
      } else {
        std::memcpy(to, from + pixel.low * size_, pixel_bytes);
      }
      to += pixel_bytes;
    }
  }

  const Tensor& x_;
  Tensor& y_;
  const std::unique_ptr<Driven<drivers::Resize>> plan_;
  const int64_t size_ = static_cast<int64_t>(nnacl::SizeOf(x_.dtype()));
};

std::unique_ptr<Kernel> BindNearestResize(std::span<const Step> steps, const Target& target) {
  if (steps[0].call().Get(nnacl::kInterpolation) != nnacl::Interpolation::kNearest) return nullptr;
  std::unique_ptr<Driven<drivers::Resize>> plan = MakeImageResize(steps[0], target);
  return plan ? std::make_unique<NearestResize>(steps[0], std::move(plan), target) : nullptr;
}

LINNET_KERNEL(Resize, kFixedSizeTypes.without(DataType_Float32), Format_Plain, BindNearestResize);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
