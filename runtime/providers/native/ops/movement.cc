// Transpose, Concat and constant Pad: each is a few strided copies into its output.
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/tensor/pad.h"
#include "runtime/providers/native/grid.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

// A copy keeps every bit.
constexpr nnacl::TypeSet kCopiedTypes =
    kElementSize == 4 ? nnacl::SetOf(kElementType, DataType_Int32, DataType_UInt32) : kElementType;

class Copies final : public NativeKernel {
 public:
  Copies(const char* kernel_name, Tensor& y, const Target& target)
      : NativeKernel(kernel_name, target, kMoveWork * static_cast<double>(y.count())), y_(y) {}

  // Without a source it writes zeros.
  void Add(const Tensor* source, nnacl::Dims shape, nnacl::Dims source_strides, int64_t target_offset) {
    if (std::ranges::count(shape, 0) > 0) return;
    parts_.push_back({source, target_offset, StridedCopy(shape, source_strides, nnacl::StridesOf(y_))});
  }

  nnacl::Status Run(const Workspace& workspace) override {
    // A task takes the same share of every part, which is mostly the same rows of the output.
    const int64_t shares = threads;
    return ForEach(workspace, shares, [&](int64_t share, Element*) {
      static constexpr Element kZero = 0;
      for (const auto& [source, offset, copy] : parts_) {
        const int64_t begin = share == 0 ? 0 : copy.cells() * share / shares;
        const int64_t end = share + 1 == shares ? copy.cells() : copy.cells() * (share + 1) / shares;
        copy.Run(kernels_, source ? ElementsOf(source) : &kZero, y_.data<Element>() + offset, begin, end);
      }
    });
  }

 private:
  struct Part {
    const Tensor* source;
    int64_t offset;
    StridedCopy copy;
  };

  Tensor& y_;
  std::vector<Part> parts_;
};

std::unique_ptr<Kernel> BindTranspose(std::span<const Step> steps, const Target& target) {
  const nnacl::Call call = steps.front().call();
  nnacl::View view;
  steps.front().op->view(call, 0, view);
  auto kernel = std::make_unique<Copies>("copy", call.output(), target);
  kernel->Add(&call.input(0), nnacl::ShapeOf(call.output()), view.strides, 0);
  return kernel;
}

std::unique_ptr<Kernel> BindConcat(std::span<const Step> steps, const Target& target) {
  const nnacl::Call call = steps.front().call();
  const auto axis = static_cast<int>(call.Get(nnacl::kAxis));
  auto kernel = std::make_unique<Copies>("concat", call.output(), target);
  int64_t offset = 0;
  for (const Tensor* x : call.inputs) {
    if (x->count() == 0) continue;
    kernel->Add(x, nnacl::ShapeOf(*x), nnacl::StridesOf(*x), offset);
    offset += x->dim(axis) * call.output().stride(axis);
  }
  return kernel;
}

bool PadsWithConstant(const nnacl::Call& call, size_t /*input*/ = 0) {
  const Shape pads = nnacl::IndicesOf(call.input(1));
  return call.Get(nnacl::kPadFill) == nnacl::PadFill::kConstant &&
         std::ranges::all_of(pads, [](int64_t pad) { return pad >= 0; });
}

// Peels the border off one axis after another, and what remains is the input.
std::unique_ptr<Kernel> BindPad(std::span<const Step> steps, const Target& target) {
  const nnacl::Call call = steps.front().call();
  if (!PadsWithConstant(call)) return nullptr;
  const Tensor& x = call.input(0);
  Tensor& y = call.output();
  const Shape pads = nnacl::IndicesOf(call.input(1)), still = Shape::Filled(x.rank(), 0);
  auto kernel = std::make_unique<Copies>("pad", y, target);
  Shape shape = nnacl::ShapeOf(y);
  int64_t offset = 0;
  for (int axis = 0; axis < x.rank(); ++axis) {
    shape[axis] = pads[axis];
    kernel->Add(call.optional_input(2), shape, still, offset);
    offset += pads[axis] * y.stride(axis);
    shape[axis] = pads[x.rank() + axis];
    kernel->Add(call.optional_input(2), shape, still, offset + x.dim(axis) * y.stride(axis));
    shape[axis] = x.dim(axis);
  }
  kernel->Add(&x, shape, nnacl::StridesOf(x), offset);
  return kernel;
}

LINNET_KERNEL(Transpose, kCopiedTypes, Format_Plain, BindTranspose);
LINNET_KERNEL(Concat, kCopiedTypes, Format_Plain, BindConcat);
LINNET_KERNEL(PadFusion, kCopiedTypes, Format_Plain, BindPad, PadsWithConstant);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
