// Operators that measure a tensor.
#include "nnacl/ops/tensor/shape.h"

#include "nnacl/core/operator.h"

namespace nnacl {
namespace {

Dims ReportedDims(const Call& call) {
  const Dims dims = ShapeOf(call.input(0));
  const int64_t rank = std::ssize(dims);
  const auto resolve = [&](int64_t bound) { return std::clamp<int64_t>(bound < 0 ? bound + rank : bound, 0, rank); };
  const int64_t start = resolve(call.Get(kStart));
  return dims.subspan(start, std::max(resolve(call.Get(kEnd)), start) - start);
}

Status InferShapeOf(const Call& call) {
  call.SetType(DataType_Int64);
  return call.SetShape({std::ssize(ReportedDims(call))});
}

Status WriteShape(const Call& call) {
  std::ranges::copy(ReportedDims(call), call.output().data<int64_t>());
  return NNACL_OK;
}

NNACL_OPERATOR(Shape, InferShapeOf, WriteShape, .summary = "Gives the sizes of a range of axes.", .types = kAnyType,
               .inputs = {{"x", kShapeOnly | kStrided}}, .outputs = {{"shape"}}, .attributes = {kStart, kEnd});

Status InferSize(const Call& call) {
  call.SetType(DataType_Int64);
  return call.SetShape({});
}

Status WriteSize(const Call& call) {
  *call.output().data<int64_t>() = call.input(0).count();
  return NNACL_OK;
}

NNACL_OPERATOR(Size, InferSize, WriteSize, .summary = "Gives the number of elements.", .types = kAnyType,
               .inputs = {{"x", kShapeOnly | kStrided}}, .outputs = {{"size"}});

Status InferRank(const Call& call) {
  call.SetType(DataType_Int32);
  return call.SetShape({1});
}

Status WriteRank(const Call& call) {
  *call.output().data<int32_t>() = call.input(0).rank();
  return NNACL_OK;
}

NNACL_OPERATOR(Rank, InferRank, WriteRank, .summary = "Gives the number of axes, as a vector of one.",
               .types = kAnyType, .inputs = {{"x", kShapeOnly | kStrided}}, .outputs = {{"rank"}});

}  // namespace
}  // namespace nnacl
