// Views that cut parts from a tensor by a rule of their own.
#include "nnacl/ops/tensor/parts.h"

#include <numeric>

#include "nnacl/core/strided.h"
#include "nnacl/ops/common/indices.h"

namespace nnacl {
namespace {

// One output, as a part of input 0.
struct Part {
  explicit Part(const Tensor& x) : shape(ShapeOf(x)), view{.strides = StridesOf(x)} {}

  Status Keep(const Call& call, int64_t axis, int64_t first, int64_t count) {
    if (first < 0 || count < 0 || first > shape[axis] || count > shape[axis] - first) {
      return call.Fail("axis {} of {} has no {} elements from {} on", axis, call.input(0), count, first);
    }
    shape[axis] = count;
    view.offset += first * view.strides[axis];
    return NNACL_OK;
  }

  Status Pick(const Call& call, int axis, int64_t index) {
    NNACL_TRY(Keep(call, axis, index, 1));
    shape.erase(axis);
    view.strides.erase(axis);
    return NNACL_OK;
  }

  Shape shape;
  View view;
};

using Cut = Status (*)(const Call& call, int64_t output, Part& part);

template <Cut kCut>
Status InferParts(const Call& call) {
  for (int64_t i = 0; i < std::ssize(call.outputs); ++i) {
    Part part(call.input(0));
    NNACL_TRY(kCut(call, i, part));
    NNACL_TRY(call.SetShape(part.shape, i));
  }
  return NNACL_OK;
}

template <Cut kCut>
bool ViewPart(const Call& call, size_t output, View& view) {
  Part part(call.input(0));
  const Status status = kCut(call, static_cast<int64_t>(output), part);
  view = part.view;
  return status == NNACL_OK;
}

#define NNACL_PARTS(name, cut, ...) NNACL_OPERATOR(name, InferParts<cut>, CopyViews, __VA_ARGS__, .view = ViewPart<cut>)

Status CutSlice(const Call& call, int64_t /*output*/, Part& part) {
  Shape begins, sizes, axes = call.Get(kSlicedAxes);
  NNACL_TRY(ReadList(call, 1, begins));
  NNACL_TRY(ReadList(call, 2, sizes));
  if (axes.empty()) {
    axes = begins;
    std::iota(axes.begin(), axes.end(), 0);
  }
  if (sizes.size() != begins.size() || axes.size() != begins.size())
    return call.Fail("begin {}, size {} and axes {} differ in length", begins, sizes, axes);
  NNACL_TRY(ResolveAxes(call, part.shape.size(), axes));
  for (int i = 0; i < axes.size(); ++i) {
    const bool takes_rest = sizes[i] == -1 && begins[i] >= 0;
    NNACL_TRY(part.Keep(call, axes[i], begins[i], takes_rest ? part.shape[axes[i]] - begins[i] : sizes[i]));
  }
  return NNACL_OK;
}

NNACL_PARTS(SliceFusion, CutSlice, .summary = "Keeps `size` elements from `begin` on; a size of -1 keeps the rest.",
            .types = kAnyType, .inputs = {{"x", kStrided}, {"begin", kValue, kIndices}, {"size", kValue, kIndices}},
            .outputs = {{"y"}}, .attributes = {kSlicedAxes});

Status CutLikeReference(const Call& call, int64_t /*output*/, Part& part) {
  const Tensor &x = call.input(0), &reference = call.input(1);
  const Dims offsets = call.Get(kOffsets);
  int first = 0;
  NNACL_TRY(call.ResolveAxis(call.Get(kAxis), x.rank(), first));
  if (reference.rank() != x.rank() || (offsets.size() > 1 && std::ssize(offsets) != x.rank() - first)) {
    return call.Fail("cannot crop {} to {} from axis {} on, at {}", x, reference, first, offsets);
  }
  for (int axis = first; axis < x.rank(); ++axis) {
    NNACL_TRY(
        part.Keep(call, axis, offsets.empty() ? 0 : offsets[(axis - first) % offsets.size()], reference.dim(axis)));
  }
  return NNACL_OK;
}

NNACL_PARTS(Crop, CutLikeReference, .summary = "Cuts the axes from `axis` on to the sizes of the reference.",
            .types = kAnyType, .inputs = {{"x", kStrided}, {"reference", kShapeOnly, kAnyType}}, .outputs = {{"y"}},
            .attributes = {kAxis, kOffsets});

Status CutOneIndex(const Call& call, int64_t output, Part& part) {
  int axis = 0;
  NNACL_TRY(call.ResolveAxis(call.Get(kFirstAxis), part.shape.size(), axis));
  if (part.shape[axis] != std::ssize(call.outputs))
    return call.Fail("it has {} outputs for axis {} of {}", call.outputs.size(), axis, part.shape);
  return part.Pick(call, axis, output);
}

NNACL_PARTS(Unstack, CutOneIndex, .summary = "Gives a tensor for each index of an axis.", .types = kAnyType,
            .inputs = {{"x", kStrided}}, .outputs = {{"parts", kVariadic}}, .attributes = {kFirstAxis});

Status CutWithHalo(const Call& call, int64_t output, Part& part) {
  // Keeps the products below within 63 bits.
  constexpr int64_t kMaxTotal = 1 << 14;
  const Dims ratios = call.Get(kRatios), tops = call.Get(kExtendTop), bottoms = call.Get(kExtendBottom);
  const size_t parts = call.outputs.size();
  const auto fits = [&](Dims list, int64_t most) {
    return list.size() == parts &&
           std::ranges::all_of(list, [&](int64_t value) { return value >= 0 && value <= most; });
  };
  const int64_t total = parts <= kMaxTotal && fits(ratios, kMaxTotal) ? std::reduce(ratios.begin(), ratios.end()) : 0;
  if (total < 1 || total > kMaxTotal || (call.Has(kPartCount) && call.Get(kPartCount) != std::ssize(ratios)) ||
      (!tops.empty() && !fits(tops, kMaxElements)) || (!bottoms.empty() && !fits(bottoms, kMaxElements))) {
    return call.Fail("the ratios {} and the extensions {} and {} do not describe {} parts", ratios, tops, bottoms,
                     parts);
  }
  int axis = 0;
  NNACL_TRY(call.ResolveAxis(call.Get(kSplitAxis), part.shape.size(), axis));
  const auto border = [&](int64_t index) {
    return CeilDiv(part.shape[axis] * std::reduce(ratios.begin(), ratios.begin() + index), total);
  };
  const int64_t first = border(output) - (tops.empty() ? 0 : tops[output]);
  return part.Keep(call, axis, first, border(output + 1) + (bottoms.empty() ? 0 : bottoms[output]) - first);
}

NNACL_PARTS(SplitWithOverlap, CutWithHalo,
            .summary = "Cuts an axis in the given ratios, and extends each part into its neighbours.",
            .types = kAnyType, .inputs = {{"x", kStrided}}, .outputs = {{"parts", kVariadic}},
            .attributes = {kSplitAxis, kPartCount, kRatios, kExtendTop, kExtendBottom});

Status CutBackwards(const Call& call, int64_t /*output*/, Part& part) {
  Shape axes = call.Get(kReversedAxes);
  NNACL_TRY(ResolveAxes(call, part.shape.size(), axes));
  for (const int64_t axis : axes) {
    part.view.offset += (part.shape[axis] - 1) * part.view.strides[axis];
    part.view.strides[axis] *= -1;
  }
  return NNACL_OK;
}

NNACL_PARTS(ReverseV2, CutBackwards, .summary = "Reverses the given axes.", .types = kAnyType,
            .inputs = {{"x", kStrided}}, .outputs = {{"y", kLikeInput}}, .attributes = {kReversedAxes});

Status CutComponent(const Call& call, int64_t /*output*/, Part& part) {
  if (part.shape.empty() || part.shape.back() != 2)
    return call.Fail("the last axis of {} holds no complex numbers", part.shape);
  return part.Pick(call, part.shape.size() - 1, call.type() == PrimType_FftReal ? 0 : 1);
}

NNACL_PARTS(FftReal, CutComponent, .summary = "The real parts of x [..., 2].", .types = kFloats,
            .inputs = {{"x", kStrided}}, .outputs = {{"y"}});
NNACL_PARTS(FftImag, CutComponent, .summary = "The imaginary parts of x [..., 2].", .types = kFloats,
            .inputs = {{"x", kStrided}}, .outputs = {{"y"}});

}  // namespace
}  // namespace nnacl
