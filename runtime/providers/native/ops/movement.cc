// Plans Transpose, Concat, Pad, Tile, Fill and the moves between space and depth as strided copies.
#include "nnacl/core/strided.h"
#include "nnacl/drivers/copies.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/tensor/blocks.h"
#include "nnacl/ops/tensor/pad.h"
#include "runtime/providers/native/driven.h"
#include "runtime/providers/native/grid.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

// A copy keeps every bit. A float16 session has these kernels only so that its tensors stay narrow through them.
constexpr nnacl::TypeSet kCopiedTypes = kElementSize == 4 ? kFixedSizeTypes : kElementType;

class Copies final : public Driven<drivers::Copies> {
 public:
  Copies(const char* kernel_name, const Tensor& y, const Target& target)
      : Driven(kernel_name, target, kMoveWork * static_cast<double>(y.count())) {
    AddOperands({&y});
    driver.element_size = static_cast<int64_t>(nnacl::SizeOf(y.dtype()));
  }

  // A part of a tensor. Without a tensor it is zeros.
  struct Source {
    const Tensor* tensor;
    Shape strides;
    int64_t offset = 0;
  };

  void Add(const Source& source, nnacl::Dims shape, int64_t offset, nnacl::Dims strides) {
    if (std::ranges::count(shape, 0) > 0) return;
    parts_.push_back(
        {AddOperands({source.tensor}), source.offset, offset, MakeStridedCopy(shape, source.strides, strides)});
    driver.parts = parts_;
  }
  void Add(const Source& source, nnacl::Dims shape, int64_t offset = 0) {
    Add(source, shape, offset, nnacl::StridesOf(*operands()[0]));
  }

 private:
  std::vector<drivers::Copies::Part> parts_;
};

std::unique_ptr<Kernel> BindTranspose(std::span<const Step> steps, const Target& target) {
  const nnacl::Call call = steps.front().call();
  nnacl::View view;
  steps.front().op->view(call, 0, view);
  auto kernel = std::make_unique<Copies>("copy", call.output(), target);
  Shape shape = nnacl::ShapeOf(call.output()), strides = view.strides;
  // A few neighbours that stay together, as the parts of a complex number do, move as one wider element.
  const int64_t run = shape.size() > 1 && strides.back() == 1 ? shape.back() : 1,
                size = run * kernel->driver.element_size;
  if (kElementSize == 4 && run > 1 && (size == 2 || size == 8) &&
      std::all_of(strides.begin(), strides.end() - 1, [&](int64_t stride) { return stride % run == 0; })) {
    kernel->driver.element_size = size;
    Shape to = nnacl::StridesOf(call.output());
    shape.back() = 1;
    for (int axis = 0; axis < shape.size(); ++axis) strides[axis] /= run, to[axis] /= run;
    kernel->Add({&call.input(0), strides}, shape, 0, to);
    return kernel;
  }
  kernel->Add({&call.input(0), strides}, shape);
  return kernel;
}

std::unique_ptr<Kernel> BindConcat(std::span<const Step> steps, const Target& target) {
  const nnacl::Call call = steps.front().call();
  const auto axis = static_cast<int>(call.Get(nnacl::kAxis));
  auto kernel = std::make_unique<Copies>("concat", call.output(), target);
  int64_t offset = 0;
  for (const Tensor* x : call.inputs) {
    if (x->count() == 0) continue;
    kernel->Add({x, nnacl::StridesOf(*x)}, nnacl::ShapeOf(*x), offset);
    offset += x->dim(axis) * call.output().stride(axis);
  }
  return kernel;
}

// Each margin is a constant, or else nothing is cropped, and each is a single strided view of the input.
bool HasPlainMargins(const nnacl::Call& call, size_t /*input*/ = 0) {
  const Tensor& x = call.input(0);
  const Shape pads = nnacl::IndicesOf(call.input(1));
  const nnacl::PadFill fill = call.Get(nnacl::kPadFill);
  if (fill == nnacl::PadFill::kConstant) return true;
  int margins = 0;
  for (int i = 0; i < pads.size(); ++i) {
    const int64_t most = x.dim(i % x.rank()) - (fill == nnacl::PadFill::kReflect ? 1 : 0);
    if (pads[i] < 0 || (pads[i] > most && fill != nnacl::PadFill::kEdge)) return false;
    margins += pads[i] > 0;
  }
  // Each corner of a mirrored border is a copy of its own.
  constexpr int kMaxMirrored = 6;
  return margins <= kMaxMirrored;
}

// Adds the parts that lie before, within and after the input, along each axis from `axis` on.
void AddMirrored(Copies& copies, const nnacl::Call& call, int axis, Copies::Source source, Shape shape,
                 int64_t offset) {
  const Tensor& x = call.input(0);
  if (axis == x.rank()) return copies.Add(source, shape, offset);
  const nnacl::PadFill fill = call.Get(nnacl::kPadFill);
  const int64_t size = x.dim(axis), before = nnacl::IndexAt(call.input(1), axis), start = source.offset;
  for (const auto [first, end] :
       {std::array<int64_t, 2>{0, size}, {-before, 0}, {size, call.output().dim(axis) - before}}) {
    if (first == end) continue;
    const auto index = [&](int64_t i) { return i >= 0 && i < size ? i : nnacl::MirroredIndex(fill, i, size); };
    shape[axis] = end - first;
    source.offset = start + index(first) * x.stride(axis);
    source.strides[axis] = (index(first + 1) - index(first)) * x.stride(axis);
    AddMirrored(copies, call, axis + 1, source, shape, offset + (before + first) * call.output().stride(axis));
  }
}

// Peels the border off one axis after another, and what remains is the input.
std::unique_ptr<Kernel> BindPad(std::span<const Step> steps, const Target& target) {
  const nnacl::Call call = steps.front().call();
  if (!HasPlainMargins(call)) return nullptr;
  const Tensor& x = call.input(0);
  Tensor& y = call.output();
  const Shape pads = nnacl::IndicesOf(call.input(1)), still = Shape::Filled(x.rank(), 0);
  auto kernel = std::make_unique<Copies>("pad", y, target);
  Shape shape = nnacl::ShapeOf(y);
  if (call.Get(nnacl::kPadFill) != nnacl::PadFill::kConstant) {
    AddMirrored(*kernel, call, 0, {&x, still}, shape, 0);
    return kernel;
  }
  int64_t offset = 0, cropped = 0;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const auto [begin, end] = nnacl::KeptOf(x.dim(axis), y.dim(axis), pads[axis]);
    shape[axis] = begin;
    kernel->Add({call.optional_input(2), still}, shape, offset);
    shape[axis] = y.dim(axis) - end;
    kernel->Add({call.optional_input(2), still}, shape, offset + end * y.stride(axis));
    shape[axis] = end - begin;
    if (begin == end) return kernel;
    offset += begin * y.stride(axis);
    cropped += (begin - pads[axis]) * x.stride(axis);
  }
  kernel->Add({&x, nnacl::StridesOf(x), cropped}, shape, offset);
  return kernel;
}

// Each axis becomes two: the repeats, and the input's own.
std::unique_ptr<Kernel> BindTile(std::span<const Step> steps, const Target& target) {
  const Tensor& x = *steps.front().inputs[0];
  Tensor& y = *steps.front().outputs[0];
  Shape shape;
  std::array<Shape, 2> strides;
  for (int axis = 0; axis < x.rank(); ++axis) {
    shape.append(Shape{y.dim(axis) / x.dim(axis), x.dim(axis)});
    strides[0].append(Shape{0, x.stride(axis)});
    strides[1].append(Shape{x.dim(axis) * y.stride(axis), y.stride(axis)});
  }
  nnacl::Coalesce(shape, strides);
  if (shape.size() > nnacl::kMaxRank) return nullptr;
  auto kernel = std::make_unique<Copies>("tile", y, target);
  // On one thread the parts come in order, so the outermost repeats can be long copies of the first.
  const int64_t repeats =
                    kernel->threads == 1 && shape.size() > 2 && strides[0][0] == 0 ? std::exchange(shape[0], 1) : 1,
                size = y.count() / repeats;
  kernel->Add({&x, strides[0]}, shape, 0, strides[1]);
  kernel->Add({&y, {0, 1}}, Shape{repeats - 1, size}, size, Shape{size, 1});
  return kernel;
}

std::unique_ptr<Kernel> BindFill(std::span<const Step> steps, const Target& target) {
  Tensor& y = *steps.front().outputs[0];
  auto kernel = std::make_unique<Copies>("fill", y, target);
  kernel->Add({steps.front().inputs[0], Shape::Filled(y.rank(), 0)}, nnacl::ShapeOf(y));
  return kernel;
}

std::unique_ptr<Kernel> BindDepthMove(std::span<const Step> steps, const Target& target) {
  const nnacl::Call call = steps.front().call();
  const auto [shape, from, to] = nnacl::DepthMoveOf(call);
  auto kernel = std::make_unique<Copies>("copy", call.output(), target);
  kernel->Add({&call.input(0), from}, shape, 0, to);
  return kernel;
}

LINNET_KERNEL(SpaceToDepth, kCopiedTypes, Format_Plain, BindDepthMove);
LINNET_KERNEL(DepthToSpace, kCopiedTypes, Format_Plain, BindDepthMove);
LINNET_KERNEL(TileFusion, kCopiedTypes, Format_Plain, BindTile);
LINNET_KERNEL(Fill, kCopiedTypes, Format_Plain, BindFill);
LINNET_KERNEL(Transpose, kCopiedTypes, Format_Plain, BindTranspose);
LINNET_KERNEL(Concat, kCopiedTypes, Format_Plain, BindConcat, nullptr,
              [](const nnacl::Call& /*call*/) { return true; });
LINNET_KERNEL(PadFusion, kCopiedTypes, Format_Plain, BindPad, HasPlainMargins);

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
