#include "nnacl/ops/tensor/pad.h"

#include "nnacl/ops/common/indices.h"

namespace nnacl {
namespace {

Status InferPad(const Call& call) {
  const Tensor& x = call.input(0);
  const Tensor* value = call.optional_input(2);
  if (value && value->count() != 1) return call.Fail("the value has shape {}, but must be a scalar", *value);
  Shape pads, shape = ShapeOf(x);
  NNACL_TRY(ReadList(call, 1, pads));
  const auto too_large = [](int64_t pad) { return pad < -kMaxElements || pad > kMaxElements; };
  if (pads.size() != 2 * x.rank() || std::ranges::any_of(pads, too_large)) {
    return call.Fail("cannot pad {} by {}", x, pads);
  }
  for (int axis = 0; axis < x.rank(); ++axis) shape[axis] += pads[axis] + pads[x.rank() + axis];
  NNACL_TRY(call.SetShape(shape));
  if (call.Get(kPadFill) == PadFill::kConstant || call.output().count() == 0) return NNACL_OK;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Kept kept = KeptOf(x.dim(axis), shape[axis], pads[axis]);
    if (kept.begin == kept.end) return call.Fail("padding {} by {} leaves axis {} nothing to repeat", x, pads, axis);
  }
  return NNACL_OK;
}

template <typename T>
struct Padder {
  const Tensor &x, &y;
  const Shape& pads;
  PadFill fill;
  T value;
  // No later axis is padded, so what is kept of this one is one run.
  int last_axis;

  // Writes the kept slices, then fills the margins from them.
  void Pad(int axis, const T* source, T* target) const {
    const Kept kept = KeptOf(x.dim(axis), y.dim(axis), pads[axis]);
    const int64_t slice = y.stride(axis);
    if (axis < last_axis) {
      for (int64_t i = kept.begin; i < kept.end; ++i) {
        Pad(axis + 1, source + (i - pads[axis]) * x.stride(axis), target + i * slice);
      }
    } else if (kept.begin < kept.end) {
      std::copy_n(source + (kept.begin - pads[axis]) * slice, (kept.end - kept.begin) * slice,
                  target + kept.begin * slice);
    }
    for (const Kept margin : {Kept{0, kept.begin}, Kept{kept.end, y.dim(axis)}}) {
      if (fill == PadFill::kConstant) {
        std::fill(target + margin.begin * slice, target + margin.end * slice, value);
        continue;
      }
      for (int64_t i = margin.begin; i < margin.end; ++i) {
        const int64_t mirrored = kept.begin + MirroredIndex(fill, i - kept.begin, kept.end - kept.begin);
        std::copy_n(target + mirrored * slice, slice, target + i * slice);
      }
    }
  }
};

Status Pad(const Call& call) {
  const Tensor& x = call.input(0);
  const Tensor* value = call.optional_input(2);
  Tensor& y = call.output();
  const Shape pads = IndicesOf(call.input(1));
  int last_axis = x.rank() - 1;
  while (last_axis >= 0 && pads[last_axis] == 0 && pads[x.rank() + last_axis] == 0) --last_axis;
  WithElementSize(x.dtype(), [&]<typename T>(T zero) {
    if (last_axis < 0) {
      std::copy_n(x.data<T>(), x.count(), y.data<T>());
    } else {
      const Padder<T> padder{x, y, pads, call.Get(kPadFill), value ? *value->data<T>() : zero, last_axis};
      padder.Pad(0, x.data<T>(), y.data<T>());
    }
  });
  return NNACL_OK;
}

NNACL_OPERATOR(PadFusion, InferPad, Pad, .summary = "Pads or crops each axis: all the begins, then all the ends.",
               .types = kAnyType, .inputs = {{"x"}, {"pads", kValue, kIndices}, {"value", kOptional}},
               .outputs = {{"y"}}, .attributes = {kPadFill});

}  // namespace

int64_t MirroredIndex(PadFill fill, int64_t index, int64_t size) {
  if (fill == PadFill::kEdge || size == 1) return index < 0 ? 0 : size - 1;
  const int64_t repeats_edge = fill == PadFill::kSymmetric ? 1 : 0;
  const int64_t period = fill == PadFill::kWrap ? size : 2 * (size - 1 + repeats_edge);
  const int64_t phase = (index % period + period) % period;
  return phase < size ? phase : period - repeats_edge - phase;
}

}  // namespace nnacl
