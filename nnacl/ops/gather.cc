// Operators that read the parts of a tensor that indices name.
#include "nnacl/ops/attributes.h"
#include "nnacl/ops/indices.h"

namespace nnacl {
namespace {

Status InferGather(const Call& call) {
  const Tensor& data = call.input(0);
  int axis = 0;
  NNACL_TRY(call.ResolveAxis(call.Get(kAxis), data.rank(), axis));
  if (data.format_ == Format_Panels && axis != 0) return call.Fail("panels can only be gathered along axis 0");
  Shape shape = ShapeOf(data).first(axis);
  shape.append(ShapeOf(call.input(1)));
  shape.append(ShapeOf(data).subspan(axis + 1));
  NNACL_TRY(call.ReserveScratch({call.input(1).count(), sizeof(int64_t)}));
  return call.SetShape(shape);
}

Status Gather(const Call& call) {
  const Tensor &data = call.input(0), &indices = call.input(1);
  int axis = 0;
  NNACL_TRY(call.ResolveAxis(call.Get(kAxis), data.rank(), axis));
  const int64_t rows = data.count(0, axis), run = data.count(axis + 1, data.rank());
  const std::span offsets(call.scratch<int64_t>(), indices.count());
  for (int64_t i = 0; i < std::ssize(offsets); ++i) {
    NNACL_TRY(ResolveIndex(call, indices, i, data, axis, offsets[i]));
    offsets[i] = MatrixOffset(data.format_, run, offsets[i], 0);
  }
  WithElementSize(data.dtype(), [&]<typename T>(T) {
    const T* source = data.data<T>();
    T* target = call.output().data<T>();
    for (int64_t row = 0; row < rows; ++row, source += data.dim(axis) * run) {
      if (run == 1) {
        for (const int64_t offset : offsets) *target++ = source[offset];
      } else if (data.format_ == Format_Plain) {
        for (const int64_t offset : offsets) target = std::copy_n(source + offset, run, target);
      } else {
        for (const int64_t offset : offsets) {
          for (int64_t k = 0; k < run; ++k) *target++ = source[offset + k * kPanelWidth];
        }
      }
    }
  });
  return NNACL_OK;
}

NNACL_OPERATOR(Gather, InferGather, Gather, .summary = "Takes the slices along an axis that the indices name.",
               .types = kAnyType, .inputs = {{"data", kPanels}, {"indices", 0, kIndices}}, .outputs = {{"y"}},
               .attributes = {kAxis});

}  // namespace
}  // namespace nnacl
