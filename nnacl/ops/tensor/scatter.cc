// Operators that copy a tensor, and update the parts of it that indices name.
#include "nnacl/ops/tensor/scatter.h"

#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/common/elementwise.h"
#include "nnacl/ops/tensor/gather.h"

namespace nnacl {
namespace {

Status InferScatter(const Call& call) {
  const Tensor &data = call.input(0), &updates = call.input(2);
  if (call.Get(kScatterMode) != ScatterMode::kNone && !kOrdered.contains(data.dtype())) {
    return call.Fail("it cannot combine updates of {}", data.dtype());
  }
  Shape picked;
  NNACL_TRY(call.type() == PrimType_ScatterElements ? CheckElementIndices(call, picked)
                                                    : CheckSliceIndices(call, picked));
  if (picked != ShapeOf(updates)) return call.Fail("the updates are {}, but the indices pick {}", updates, picked);
  return InferLikeInput(call);
}

template <typename T>
T Combine(ScatterMode mode, T old, T update) {
  if (mode == ScatterMode::kAdd) return static_cast<T>(Wrap(old) + Wrap(update));
  if (mode == ScatterMode::kMul) return static_cast<T>(Wrap(old) * Wrap(update));
  return mode == ScatterMode::kMax ? Larger(old, update) : Smaller(old, update);
}

Status Scatter(const Call& call) {
  Picks picks;
  NNACL_TRY(call.type() == PrimType_ScatterElements ? FindElements(call, picks) : FindSlices(call, picks));
  Tensor& y = call.output();
  std::copy_n(call.input(0).data<std::byte>(), ByteSize(y), y.data<std::byte>());
  const ScatterMode mode = call.Get(kScatterMode);
  if (mode == ScatterMode::kNone) {
    const size_t size = SizeOf(y.dtype()), run = picks.run * size;
    const auto* update = call.input(2).data<std::byte>();
    for (const int64_t offset : picks.offsets) {
      std::copy_n(update, run, y.data<std::byte>() + offset * size);
      update += run;
    }
    return NNACL_OK;
  }
  return WithType<kOrdered>(y.dtype(), [&]<typename T>(T) {
    const T* update = call.input(2).data<T>();
    for (const int64_t offset : picks.offsets) {
      for (T& element : std::span(y.data<T>() + offset, picks.run)) element = Combine(mode, element, *update++);
    }
    return NNACL_OK;
  });
}

NNACL_OPERATOR(ScatterElements, InferScatter, Scatter, .summary = "Updates the elements that GatherD would take.",
               .types = kAnyType, .inputs = {{"data"}, {"indices", 0, kIndices}, {"updates"}},
               .outputs = {{"y", kLikeInput}}, .attributes = {kAxis, kScatterMode});

NNACL_OPERATOR(ScatterNd, InferScatter, Scatter, .summary = "Updates the slices that GatherNd would take.",
               .types = kAnyType, .inputs = {{"data"}, {"indices", 0, kIndices}, {"updates"}},
               .outputs = {{"y", kLikeInput}}, .attributes = {kScatterMode});

NNACL_OPERATOR(ScatterNdUpdate, InferScatter, Scatter, .summary = "ScatterNd without a reduction.", .types = kAnyType,
               .inputs = {{"data"}, {"indices", 0, kIndices}, {"updates"}}, .outputs = {{"y", kLikeInput}});

}  // namespace
}  // namespace nnacl
