#include "nnacl/ops/tensor/transpose.h"

#include <numeric>

#include "nnacl/core/strided.h"

namespace nnacl {
namespace {

Shape Permuted(Dims values, Dims perm) {
  Shape result = values;
  std::ranges::reverse(result);
  std::ranges::transform(perm, result.begin(), [&](int64_t axis) { return values[axis]; });
  return result;
}

Status InferTranspose(const Call& call) {
  const Tensor& x = call.input(0);
  const Dims perm = call.Get(kPerm);
  Shape axes = ShapeOf(x);
  std::iota(axes.begin(), axes.end(), 0);
  if (!perm.empty() && !std::ranges::is_permutation(perm, axes)) {
    return call.Fail("{} is not a permutation of the axes of {}", perm, x);
  }
  return call.SetShape(Permuted(ShapeOf(x), perm));
}

bool ViewTranspose(const Call& call, size_t /*output*/, View& view) {
  view.strides = Permuted(StridesOf(call.input(0)), call.Get(kPerm));
  return true;
}

NNACL_OPERATOR(Transpose, InferTranspose, CopyViews, .summary = "Reorders the axes.", .types = kAnyType,
               .inputs = {{"x", kStrided}}, .outputs = {{"y"}}, .attributes = {kPerm}, .view = ViewTranspose);

}  // namespace
}  // namespace nnacl
