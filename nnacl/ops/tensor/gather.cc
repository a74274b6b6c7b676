// Operators that read the parts of a tensor that indices name.
#include "nnacl/ops/tensor/gather.h"

#include "nnacl/core/strided.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/common/indices.h"

namespace nnacl {
namespace {

Status InferGather(const Call& call) {
  const Tensor& data = call.input(0);
  int axis = 0;
  NNACL_TRY(call.ResolveAxis(call.Get(kAxis), data.rank(), axis));
  if (data.format_ == Format_Panels && (axis != 0 || data.dtype() != DataType_Float32)) {
    return call.Fail("panels can only be gathered if they are float32, and along axis 0");
  }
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
               .types = kAnyType, .inputs = {{"data", kPanels | kSparselyRead}, {"indices", 0, kIndices}},
               .outputs = {{"y"}}, .attributes = {kAxis});

template <Status (*kCheck)(const Call&, Shape&)>
Status InferPicked(const Call& call) {
  Shape shape;
  NNACL_TRY(kCheck(call, shape));
  return call.SetShape(shape);
}

Status CopyPicked(const Call& call) {
  Picks picks;
  NNACL_TRY(call.type() == PrimType_GatherD ? FindElements(call, picks) : FindSlices(call, picks));
  WithElementSize(call.input(0).dtype(), [&]<typename T>(T) {
    const T* source = call.input(0).data<T>();
    T* target = call.output().data<T>();
    if (picks.run == 1) {
      for (const int64_t offset : picks.offsets) *target++ = source[offset];
    } else {
      for (const int64_t offset : picks.offsets) target = std::copy_n(source + offset, picks.run, target);
    }
  });
  return NNACL_OK;
}

NNACL_OPERATOR(GatherD, InferPicked<CheckElementIndices>, CopyPicked,
               .summary = "Takes an element for each index, which replaces one coordinate of its own position.",
               .types = kAnyType, .inputs = {{"data"}, {"indices", 0, kIndices}}, .outputs = {{"y"}},
               .attributes = {kAxis}, .cycles = 8);

NNACL_OPERATOR(GatherNd, InferPicked<CheckSliceIndices>, CopyPicked,
               .summary = "Takes the slices whose coordinates are in the last axis of the indices.", .types = kAnyType,
               .inputs = {{"data"}, {"indices", 0, kIndices}}, .outputs = {{"y"}}, .attributes = {kBatchDims});

}  // namespace

Status CheckElementIndices(const Call& call, Shape& picked) {
  const Tensor &data = call.input(0), &indices = call.input(1);
  int axis = 0;
  NNACL_TRY(call.ResolveAxis(call.Get(kAxis), data.rank(), axis));
  bool fits = indices.rank() == data.rank();
  for (int i = 0; fits && i < data.rank(); ++i) fits = i == axis || indices.dim(i) <= data.dim(i);
  if (!fits) return call.Fail("indices {} do not fit data {} along axis {}", indices, data, axis);
  picked = ShapeOf(indices);
  return call.ReserveScratch({indices.count(), sizeof(int64_t)});
}

Status FindElements(const Call& call, Picks& picks) {
  const Tensor &data = call.input(0), &indices = call.input(1);
  int axis = 0;
  NNACL_TRY(call.ResolveAxis(call.Get(kAxis), data.rank(), axis));
  const std::span offsets(call.scratch<int64_t>(), indices.count());
  Shape strides = StridesOf(data), row = Shape::Filled(data.rank() - 1, 0);
  strides[axis] = 0;
  for (int64_t i = 0; i < std::ssize(offsets); NextIndex(row, ShapeOf(indices))) {
    const int64_t start = OffsetOf(row, strides);
    for (int64_t column = 0; column < indices.dim(-1); ++column, ++i) {
      int64_t index = 0;
      NNACL_TRY(ResolveIndex(call, indices, i, data, axis, index));
      offsets[i] = start + column * strides.back() + index * data.stride(axis);
    }
  }
  picks = {offsets, 1};
  return NNACL_OK;
}

Status CheckSliceIndices(const Call& call, Shape& picked) {
  const Tensor &data = call.input(0), &indices = call.input(1);
  const int64_t batch_dims = call.Get(kBatchDims);
  if (batch_dims < 0 || batch_dims >= indices.rank() || batch_dims + indices.dim(-1) > data.rank() ||
      !std::equal(data.shape_, data.shape_ + batch_dims, indices.shape_)) {
    return call.Fail("indices {} do not fit data {} with {} batch axes", indices, data, batch_dims);
  }
  picked = ShapeOf(indices).first(indices.rank() - 1);
  picked.append(ShapeOf(data).subspan(batch_dims + indices.dim(-1)));
  return call.ReserveScratch({indices.count(0, indices.rank() - 1), sizeof(int64_t)});
}

Status FindSlices(const Call& call, Picks& picks) {
  const Tensor &data = call.input(0), &indices = call.input(1);
  const auto first = static_cast<int>(call.Get(kBatchDims)), last = first + static_cast<int>(indices.dim(-1));
  const std::span offsets(call.scratch<int64_t>(), indices.count(0, indices.rank() - 1));
  const int64_t per_batch = indices.count(first, indices.rank() - 1), batch_size = data.count(first, data.rank());
  for (int64_t i = 0, position = 0; i < std::ssize(offsets); ++i) {
    offsets[i] = i / per_batch * batch_size;
    for (int axis = first; axis < last; ++axis) {
      int64_t index = 0;
      NNACL_TRY(ResolveIndex(call, indices, position++, data, axis, index));
      offsets[i] += index * data.stride(axis);
    }
  }
  picks = {offsets, data.count(last, data.rank())};
  return NNACL_OK;
}

}  // namespace nnacl
