#include "converter/import/onnx/ml/scores.h"

#include <limits>
#include <numbers>

#include "converter/ir/formulas.h"

namespace linnet::converter {
namespace {

// Scores of zero stay zero, and take no share of the rest.
Value SoftmaxOfNonZero(const Value& scores) {
  const Value is_zero = Less(Abs(scores), 1e-7);
  return Select(is_zero, 0, Softmax(Select(is_zero, std::numeric_limits<float>::lowest(), scores)));
}

// With Winitzki's approximation of the inverse error function, which is what ONNX's reference uses.
Value Probit(const Value& probabilities) {
  constexpr double kA = 0.147;
  const Value x = probabilities * 2 - 1, logarithm = Log((1 - x) * (1 + x));
  const Value shift = 2 / (std::numbers::pi * kA) + logarithm / 2;
  return Emit(PrimType_Sign, {x}) * Sqrt(2 * (Sqrt(Square(shift) - logarithm / kA) - shift));
}

}  // namespace

PostTransform ReadPostTransform(OnnxNode& node) {
  return node.Choice<PostTransform>("post_transform", "NONE SOFTMAX LOGISTIC SOFTMAX_ZERO PROBIT");
}

Value Transformed(const Value& scores, PostTransform transform) {
  switch (transform) {
    case PostTransform::kNone:
      return scores;
    case PostTransform::kSoftmax:
      return Softmax(scores);
    case PostTransform::kLogistic:
      return Activate(scores, {nnacl::ActivationKind::kSigmoid});
    case PostTransform::kSoftmaxZero:
      return SoftmaxOfNonZero(scores);
    case PostTransform::kProbit:
      return Cast(Probit(Cast(scores, DataType_Float64)), scores.dtype());
  }
  Fail("post_transform is ", static_cast<int>(transform), ", which is unknown");
}

Value FeatureRows(const OnnxNode& node) {
  const Value& given = node.input(0);
  const Value x = given.dtype() == DataType_Float64 ? given : Cast(given, DataType_Float32);
  return x.has_rank() && x.rank() > 1 ? WithRank(x, 2) : Reshape(x, {-1, SizeOf(x, -1)});
}

Value ClassLabels(OnnxNode& node, const char* numbers) {
  const std::vector<std::string> strings = node.Strings("classlabels_strings");
  const Integers integers = node.Ints(numbers);
  if (strings.empty() == integers.empty()) Fail("it needs either classlabels_strings or ", numbers);
  return strings.empty() ? Constant(integers) : Constant(strings);
}

Value BestLabels(const Value& labels, const Value& scores) {
  return Gather(labels, Emit(PrimType_ArgMaxFusion, {scores}, {{nnacl::kAxis, 1}}));
}

}  // namespace linnet::converter
