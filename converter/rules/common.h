// What the families of rules share with one another, and with the importers and passes.
#ifndef CONVERTER_RULES_COMMON_H_
#define CONVERTER_RULES_COMMON_H_

#include "converter/ir/operator_rules.h"
#include "converter/ir/permutation.h"

namespace linnet::converter {

using MaybeSizes = std::optional<Sizes>;

// Makes a rule of a function that gives the one shape of all outputs, as Sizes or MaybeSizes.
template <auto kShape>
Shapes ForAllOutputs(const Draft& draft) {
  const MaybeSizes shape = kShape(draft);
  return shape ? Shapes(draft.output_count, *shape) : Shapes();
}

// For results of which only the ranks follow from shapes. The last rank serves any further outputs.
template <int... kRanks>
Shapes OfRanks(const Draft& draft) {
  constexpr std::array kAll{kRanks...};
  Shapes shapes;
  for (size_t i = 0; i < draft.output_count; ++i) shapes.push_back(UnknownSizes(kAll[std::min(i, kAll.size() - 1)]));
  return shapes;
}

// The same, for a rank that is that much above the first input's.
template <int kMore>
Shapes OfInputRankPlus(const Draft& draft) {
  Shapes shapes;
  const int rank = draft.inputs[0].rank() + kMore;
  for (size_t i = 0; i < draft.output_count && rank >= 0; ++i) shapes.push_back(UnknownSizes(rank));
  return shapes;
}

// The shape that the elements of an input spell.
MaybeSizes ShapeFrom(const Value& list);
template <size_t kInput>
Shapes ShapeFromInput(const Draft& draft) {
  const MaybeSizes shape = draft.input(kInput) ? ShapeFrom(draft.inputs[kInput]) : std::nullopt;
  return shape ? Shapes(1, *shape) : Shapes();
}

// Whether they differ in every run.
inline bool Differ(const Dim& a, const Dim& b) { return a.is_static() && b.is_static() && a != b; }
// A size, which a formula is whenever the run succeeds, even one that could be negative.
Dim AsSize(const Dim& formula);
// The one element of an operand that counts something.
Dim CountIn(const Value& operand);
Sizes JoinedSizes(std::initializer_list<std::span<const Dim>> pieces);
// The shape of `x`, with another size along one axis.
Sizes WithSize(const Value& x, int64_t axis, const Dim& size);
// Which of `rank` axes are listed. Fails unless they are distinct and in range.
std::vector<bool> AxesMask(const Integers& axes, int64_t rank);
// A shape of `rank` axes, with one more (`sign` 1) or one less (-1) for each of `axes`.
MaybeSizes UnknownSizesAfter(int rank, const Value& axes, int sign);
// Of `x` without those axes, or with the size 1 there.
Sizes ReducedSizes(const Value& x, const std::vector<bool>& reduced, bool keep_dims);
// Of a node that reduces its first input along the axes in its second.
MaybeSizes ReducedShape(const Draft& draft);

// For operators that compute each size from the input's, and from a list with `per_axis` entries for every axis.
Sizes SizesFromList(const Value& x, const Value& list, int per_axis,
                    const std::function<Dim(const Dim& size, const Dim* entries)>& formula);
// An operand with an entry for each axis, or several such lists end to end, in another order of axes.
Value PermutedList(const Value& list, const Integers& order, int lists = 1);
// The rule for operators all of whose further inputs are such lists.
bool ReorderLists(Reordering& change);

// Rules of convolutions, pools and fully connected layers, on floats and on int8.
Sizes WindowedShape(const Draft& draft);
Sizes FullyConnectedShape(const Draft& draft);
void ConvolutionConstraints(const Node& node, SizeConstraints& constraints);
// The last axes of the first two inputs are equal.
void LastAxisConstraints(const Node& node, SizeConstraints& constraints);
void LayerAxes(ParallelAxes& query);
double LayerDepth(const nnacl::Call& call);

// Whether it changes only the shape: Reshape, Flatten, Squeeze or Unsqueeze.
bool IsReshape(const Node* node);

Integers PermOf(const Node& transpose);

// The constant operand `axes`, counted from the front of `x`. Empty if it is not a constant.
std::optional<Integers> ConstantAxes(const Value& axes, const Value& x);

// The axes that a ReduceFusion node reduces, in order. Empty unless they are constant.
std::optional<Integers> ReducedAxesOf(const Node& reduce);

}  // namespace linnet::converter

#endif  // CONVERTER_RULES_COMMON_H_
