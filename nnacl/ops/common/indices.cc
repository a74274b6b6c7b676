#include "nnacl/ops/common/indices.h"

namespace nnacl {

Status ReadList(const Call& call, size_t index, Shape& values) {
  const Tensor* list = call.optional_input(index);
  if (!list) return NNACL_OK;
  if (list->rank() > 1 || list->count() > int64_t{2} * kMaxRank) {
    return call.Fail("input {} has shape {}, but must be a list for at most {} axes",
                     FindOperator(call.type())->input(index).name, *list, kMaxRank);
  }
  NNACL_TRY(call.NeedValues({index}));
  values = IndicesOf(*list);
  return NNACL_OK;
}

Status CheckSingle(const Call& call, std::initializer_list<size_t> indices) {
  for (const size_t index : indices) {
    if (const Tensor* input = call.optional_input(index); input && input->count() != 1) {
      return call.Fail("input {} has shape {}, but must be one element", FindOperator(call.type())->input(index).name,
                       *input);
    }
  }
  return NNACL_OK;
}

Status ResolveAxes(const Call& call, int rank, Shape& axes) {
  for (int64_t& axis : axes) {
    int resolved = 0;
    NNACL_TRY(call.ResolveAxis(axis, rank, resolved));
    if (std::find(axes.begin(), &axis, resolved) != &axis) return call.Fail("axis {} is named twice", resolved);
    axis = resolved;
  }
  return NNACL_OK;
}

}  // namespace nnacl
