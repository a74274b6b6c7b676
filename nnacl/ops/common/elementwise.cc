#include "nnacl/ops/common/elementwise.h"

#include "nnacl/core/strided.h"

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

  // Each pair of strings may take long, so it is a run of its own.
  const bool has_strings = call.input(0).dtype() == DataType_String;
  ElementRun run{.output = y.data_, .length = has_strings ? 1 : rows.back()};
  rows.back() /= run.length;
  ForEachIndex(rows, [&](const Shape& index) {
    for (size_t i = 0; i < strides.size(); ++i) {
      const Tensor* input = call.optional_input(i);
      if (!input) continue;
      const auto element_size = static_cast<int64_t>(SizeOf(input->dtype()));
      run.inputs[i] = input->data<std::byte>() + OffsetOf(index, strides[i]) * element_size;
      run.steps[i] = strides[i].back();
    }
    if (has_strings && call.Stopped(1 + static_cast<int64_t>(run.input<NnaclString>(0, 0).size))) return;
    compute(run);
    run.output = static_cast<std::byte*>(run.output) + run.length * SizeOf(y.dtype());
  });
  return NNACL_OK;
}

}  // namespace nnacl
