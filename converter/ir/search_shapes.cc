// Symbolic shapes of the operators that search, sample or predict, many of whose sizes depend on data.
#include "converter/ir/operator_rules.h"
#include "nnacl/ops/common/attributes.h"
#include "nnacl/ops/control/box.h"
#include "nnacl/ops/nn/trees.h"
#include "nnacl/ops/tensor/parts.h"
#include "nnacl/ops/vision/detection.h"

namespace linnet::converter {
namespace {

MaybeSizes StackedShape(const Draft& draft) {
  const std::shared_ptr<const Type>& element = draft.inputs[0].type().element;
  if (!element || !element->shape) return std::nullopt;
  Sizes shape = *element->shape;
  const bool new_axis = draft.Get(nnacl::kNewAxis);
  const std::vector<bool> is_axis = AxesMask({draft.Get(nnacl::kFirstAxis)}, std::ssize(shape) + (new_axis ? 1 : 0));
  const auto place = shape.begin() + (std::find(is_axis.begin(), is_axis.end(), true) - is_axis.begin());
  *(new_axis ? shape.emplace(place) : place) = Dim::Unknown();
  return shape;
}

// Empty unless the ranks are known.
MaybeSizes SampledShape(const Draft& draft) {
  const Value &x = draft.inputs[0], where = draft.input(1);
  if (!x.has_rank() || x.rank() < 2 || (where && !where.has_rank())) return std::nullopt;
  switch (draft.type) {
    case PrimType_GridSample: {
      Sizes shape = where.shape();
      shape[where.axis(-1)] = x.dim(-1);
      return shape;
    }
    case PrimType_RoiAlign:
    case PrimType_ROIPooling:
      return Sizes{where.dim(0), draft.Get(nnacl::kPooledHeight), draft.Get(nnacl::kPooledWidth), x.dim(-1)};
    case PrimType_TreeEnsemble:
      return Sizes{x.dim(0), draft.Get(nnacl::kTargetCount)};
    case PrimType_CoupleProbabilities:
      return Sizes{x.dim(0), x.dim(1)};
    default:
      return std::nullopt;
  }
}

}  // namespace

std::vector<Sizes> SearchedShapes(const Draft& draft) {
  const Value& x = draft.inputs[0];
  const Dim found = Dim::Unknown();
  const auto for_all = [&](const MaybeSizes& shape) {
    return std::vector(shape ? draft.output_count : 0, shape.value_or(Sizes()));
  };
  switch (draft.type) {
    case PrimType_NonZero:
      return for_all(Sizes{x.has_rank() ? x.rank() : Dim::Unknown(), found});
    case PrimType_NonMaxSuppression:
      return for_all(Sizes{found, 3});
    case PrimType_Unique:
      return {Sizes{found}, Sizes{x.has_rank() ? x.dim(0) : Dim::Unknown()}, Sizes{found}};
    case PrimType_TensorListStack:
      return for_all(StackedShape(draft));
    case PrimType_HashtableLookup:
      return for_all(x.type().shape);
    case PrimType_StringSplit:
    case PrimType_FindMatches: {
      std::vector<Sizes> shapes = for_all(x.type().shape);
      if (!shapes.empty()) shapes[0].push_back(found);
      return shapes;
    }
    default:
      return for_all(SampledShape(draft));
  }
}

}  // namespace linnet::converter
