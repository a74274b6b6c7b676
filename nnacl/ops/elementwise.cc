#include "nnacl/ops/elementwise.h"

#include "nnacl/strided.h"

namespace nnacl {

Status InferBroadcast(const Call& call) {
  Shape shape;
  for (const Tensor* input : call.inputs) {
    const Shape before = shape;
    if (input && !BroadcastWith(shape, ShapeOf(*input))) {
      return call.Fail("shapes {} and {} do not broadcast", before, *input);
    }
  }
  return call.SetShape(shape);
}

Status ForEachRun(const Call& call, void (*compute)(const ElementRun&)) {
  Tensor& y = call.output();
  if (y.count() == 0) return NNACL_OK;
  Shape rows = ShapeOf(y);
  std::array<Shape, ElementRun::kMaxInputs> strides;
  for (size_t i = 0; i < strides.size(); ++i) {
    const Tensor* input = call.optional_input(i);
    strides[i] = input ? BroadcastStrides(*input, y.rank()) : Shape::Filled(y.rank(), 0);
  }
  Coalesce(rows, strides);

  ElementRun run{.output = y.data_, .length = rows.back()};
  rows.back() = 1;
  ForEachIndex(rows, [&](const Shape& index) {
    for (size_t i = 0; i < strides.size(); ++i) {
      const Tensor* input = call.optional_input(i);
      if (!input) continue;
      const auto element_size = static_cast<int64_t>(SizeOf(input->dtype()));
      run.inputs[i] = input->data<std::byte>() + OffsetOf(index, strides[i]) * element_size;
      run.steps[i] = strides[i].back();
    }
    compute(run);
    run.output = static_cast<std::byte*>(run.output) + run.length * SizeOf(y.dtype());
  });
  return NNACL_OK;
}

}  // namespace nnacl
