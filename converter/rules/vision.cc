// Rules of resizing, sampling and detection.

#include "converter/rules/common.h"
#include "nnacl/ops/vision/detection.h"

namespace linnet::converter {
namespace {

MaybeSizes ResizedShape(const Draft& draft) {
  const Value &x = draft.inputs[0], scales = draft.input(2), sizes = draft.input(3);
  if (!x.has_rank()) return std::nullopt;
  if (sizes) return SizesFromList(x, sizes, 1, [](const Dim&, const Dim* size) { return *size; });
  if (!scales.is_constant() || scales.tensor().count() != x.rank()) return UnknownSizes(x.rank());
  Sizes shape = x.shape();
  for (int axis = 0; axis < x.rank(); ++axis) {
    const float scale = scales.tensor().data<float>()[axis];
    if (!(scale > 0 && scale < double{INT32_MAX})) Fail("a scale is ", scale);
    if (scale == 1) continue;
    // In float32, as the operator's own rule has it.
    shape[axis] = shape[axis].is_static()
                      ? static_cast<int64_t>(
                            std::min(scale * static_cast<float>(shape[axis].value()), 2.0F * nnacl::kMaxElements))
                      : Dim::Function("scaled", Sizes{shape[axis], std::bit_cast<int32_t>(scale)});
  }
  return shape;
}

// A region of interest has two lists of axes.
bool ResizeWorksInOrder(const Node& node, const Integers& /*order*/) { return !node.input(1); }

Sizes GridSampleShape(const Draft& draft) { return WithSize(draft.inputs[1], -1, draft.inputs[0].dim(-1)); }

Sizes RegionsShape(const Draft& draft) {
  return {draft.inputs[1].dim(0), draft.Get(nnacl::kPooledHeight), draft.Get(nnacl::kPooledWidth),
          draft.inputs[0].dim(-1)};
}

Sizes SuppressionShape(const Draft& /*draft*/) { return {Dim::Unknown(), 3}; }

const RuleTable kVisionFamilyRules{
    {{PrimType_Resize},
     {.shapes = ForAllOutputs<ResizedShape>,
      .takes_unknown_ranks = true,
      .works_in_order = ResizeWorksInOrder,
      .reorder = ReorderLists}},
    {{PrimType_GridSample}, {.shapes = ForAllOutputs<GridSampleShape>}},
    {{PrimType_RoiAlign, PrimType_ROIPooling}, {.shapes = ForAllOutputs<RegionsShape>}},
    {{PrimType_NonMaxSuppression}, {.shapes = ForAllOutputs<SuppressionShape>, .takes_unknown_ranks = true}},
    {{PrimType_CropAndResize, PrimType_PriorBox}, {.shapes = OfRanks<4>}},
    {{PrimType_DetectionPostProcess}, {.shapes = OfRanks<3, 2, 2, 1>}},
};

}  // namespace
}  // namespace linnet::converter
