// What passes need to reason about reshapes, transposes and slices, and to build them.
#ifndef CONVERTER_PASSES_AXES_H_
#define CONVERTER_PASSES_AXES_H_

#include "converter/ir/permutation.h"
#include "converter/ir/rewrite/patch.h"
#include "converter/rules/common.h"
#include "nnacl/ops/tensor/slice.h"

namespace linnet::converter {

// Transpose(x, perm), merged with a Transpose that makes `x`.
Value Transposed(const Value& x, const Integers& perm);
// The same for the last two axes.
Value TransposedMatrices(const Value& x);
// The rule that merges two transposes.
Value MergeTransposes(const Node& node);

// `x` in a shape that has as many elements. Sizes that vary come from the shape of `x` or from the elements of `sizes`,
// and the result is empty if they are in neither.
Value Reshaped(const Value& x, const Sizes& shape, const Value& sizes = {});

// `x` with axes of size 1 in front, up to that rank.
Value WithLeadingOnes(const Value& x, int rank);

// `x`, broadcast along those of `axes` on which `other` might be the longer. Both have the same rank. It is a view
// that changes nothing in the usual run, and lets a fused operator take operands whose sizes nobody can compare.
Value Covering(const Value& x, const Value& other, const Integers& axes);

// Whether broadcasting `other` with `x` gives the shape of `x`, in every run in which they broadcast at all.
bool Covers(const Value& x, const Value& other);

// Axes that hold the same elements before and after a reshape. Axes of size 1 are in no group.
struct AxisGroup {
  Integers from, to;
};

// The smallest such groups, in order. Empty unless the shapes are known to have as many elements.
std::optional<std::vector<AxisGroup>> GroupAxes(const Sizes& from, const Sizes& to);

// A fixed range of one axis.
struct Cut {
  Value source;
  int axis;
  nnacl::SliceRange range;
};

// Empty unless `value` is such a range, made by a slice or a split.
std::optional<Cut> CutOf(const Value& value);

}  // namespace linnet::converter

#endif  // CONVERTER_PASSES_AXES_H_
