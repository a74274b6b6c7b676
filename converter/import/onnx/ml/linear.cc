// The linear models and support vector machines of ai.onnx.ml.
#include "converter/import/onnx/importer.h"
#include "converter/import/onnx/ml/scores.h"
#include "converter/ir/formulas.h"
#include "converter/ir/operands.h"
#include "nnacl/ops/tensor/scatter.h"

namespace linnet::converter {
namespace {

Value Numbers(OnnxNode& node, const char* name, DataType dtype) { return Cast(Constant(node.Floats(name)), dtype); }

Value Matrix(OnnxNode& node, const char* name, int64_t rows, DataType dtype) {
  const int64_t count = std::ssize(node.Floats(name));
  if (rows < 1 || count % rows != 0) Fail(name, " has ", count, " values, which do not make ", rows, " rows");
  return ReshapeExactly(Numbers(node, name, dtype), {rows, count / rows});
}

Value TimesRowsOf(const Value& x, const Value& matrix) { return MatMul(x, Transpose(matrix, {1, 0})); }

Value LinearScores(OnnxNode& node, int64_t targets, const char* offsets) {
  const Value x = FeatureRows(node);
  Value matrix = Matrix(node, "coefficients", targets, x.dtype());
  // ONNX Runtime reads only as many coefficients as the input has features, and its own sample model has more.
  if (const Dim width = x.shape()[1]; width.is_static() && width.value() < matrix.shape()[1].value()) {
    const Value used = Slice(Numbers(node, "coefficients", x.dtype()), {0}, {targets * width.value()});
    matrix = ReshapeExactly(used, {targets, width.value()});
  }
  const Value products = TimesRowsOf(x, matrix);
  return node.Floats(offsets).empty() ? products : products + Numbers(node, offsets, x.dtype());
}

Value Finished(OnnxNode& node, const Value& scores) {
  return Cast(Transformed(scores, ReadPostTransform(node)), DataType_Float32);
}

Value ImportLinearRegressor(OnnxNode& node) {
  return Finished(node, LinearScores(node, node.Int("targets", 1), "intercepts"));
}

Values ImportLinearClassifier(OnnxNode& node) {
  node.Ignore("multi_class");  // It tells how the model was trained.
  const Value labels = ClassLabels(node, "classlabels_ints");
  const int64_t classes = labels.tensor().count();
  const bool has_one_row = classes == 2 && node.Floats("intercepts").size() == 1;
  Value scores = LinearScores(node, has_one_row ? 1 : classes, "intercepts");
  if (has_one_row) scores = Concat({-scores, scores}, 1);
  return {BestLabels(labels, scores), Finished(node, scores)};
}

// The kernel of each row with each support vector. In float64, since the sums that follow cancel nearly to nothing.
Value Similarities(OnnxNode& node, int64_t count) {
  enum class Kernel { kLinear, kPolynomial, kRadial, kSigmoid };
  const auto kernel = node.Choice<Kernel>("kernel_type", "LINEAR POLY RBF SIGMOID");
  std::vector<float> parameters = node.Floats("kernel_params");
  parameters.resize(3);
  const double gamma = parameters[0], offset = parameters[1], degree = parameters[2];
  const Value x = Cast(FeatureRows(node), DataType_Float64);
  const Value vectors = Matrix(node, "support_vectors", count, DataType_Float64);
  Value products = TimesRowsOf(x, vectors);
  if (kernel == Kernel::kLinear) return products;
  if (kernel == Kernel::kPolynomial) return Emit(PrimType_PowFusion, {products * gamma + offset, degree});
  if (kernel == Kernel::kSigmoid) return Activate(products * gamma + offset, {nnacl::ActivationKind::kTanh});
  const Value norms = Reduce(ReduceMode::kSum, Square(x), {1}, true) + Reduce(ReduceMode::kSum, Square(vectors), {1});
  return Exp((products * 2 - norms) * gamma);
}

// Without support vectors, the coefficients are those of a linear model.
Value ScoresWithoutVectors(OnnxNode& node, int64_t targets) {
  for (const char* name : {"kernel_type", "kernel_params", "support_vectors"}) node.Ignore(name);
  return LinearScores(node, targets, "rho");
}

Value ImportSvmRegressor(OnnxNode& node) {
  const int64_t count = node.Int("n_supports", 0);
  const Value scores = count == 0
                           ? ScoresWithoutVectors(node, 1)
                           : TimesRowsOf(Similarities(node, count), Matrix(node, "coefficients", 1, DataType_Float64)) +
                                 Numbers(node, "rho", DataType_Float64);
  return Finished(node, node.Flag("one_class") ? Select(Greater(scores, 0), 1.0, -1.0) : scores);
}

// One decision for each pair of classes, in LIBSVM's order.
struct Pairs {
  explicit Pairs(int64_t classes) : classes(classes) {
    for (int64_t i = 0; i < classes; ++i) {
      for (int64_t j = i + 1; j < classes; ++j) {
        first.push_back(i);
        second.push_back(j);
      }
    }
  }

  // A positive decision is for the first class. Each support vector has a coefficient against each other class.
  Value Decide(OnnxNode& node, const Integers& vector_counts) const {
    const int64_t total = Reduce(ReduceMode::kSum, Constant(vector_counts)).integers()[0];
    const Values coefficients = Split(Matrix(node, "coefficients", classes - 1, DataType_Float64), vector_counts, 1);
    Values sums = Split(Similarities(node, total), vector_counts, 1);
    for (int64_t i = 0; i < classes; ++i) sums[i] = TimesRowsOf(sums[i], coefficients[i]);
    const Value all = Concat(sums, 1), i = Constant(first), j = Constant(second);
    return Gather(all, i * (classes - 1) + j - 1, 1) + Gather(all, j * (classes - 1) + i, 1) +
           Numbers(node, "rho", DataType_Float64);
  }

  Value Votes(const Value& decisions) const {
    const Value winners = Select(Greater(decisions, 0), Constant(first), Constant(second));
    return Emit(PrimType_ScatterElements,
                {Expand(Zero(DataType_Int64), {SizeOf(decisions, 0), classes}), winners,
                 Expand(Scalar(DataType_Int64, 1), ShapeOf(winners))},
                {{nnacl::kAxis, 1}, {nnacl::kScatterMode, nnacl::ScatterMode::kAdd}});
  }

  // Platt's scaling of each decision, which LIBSVM keeps this far from certainty.
  Value Probabilities(OnnxNode& node, const Value& decisions) const {
    constexpr double kDoubt = 1e-7;
    const Value odds =
        decisions * Numbers(node, "prob_a", DataType_Float64) + Numbers(node, "prob_b", DataType_Float64);
    const Value wins = Min(Max(1 / (1 + Exp(odds)), kDoubt), 1 - kDoubt);
    Integers cells(classes * classes);
    for (int64_t pair = 0; pair < std::ssize(first); ++pair) {
      cells[first[pair] * classes + second[pair]] = pair;
      cells[second[pair] * classes + first[pair]] = pair + std::ssize(first);
    }
    const Value places = Constant(DataType_Int64, {classes, classes}, cells.data());
    return Emit(PrimType_CoupleProbabilities, {Gather(Concat({wins, 1 - wins}, 1), places, 1)});
  }

  int64_t classes;
  Integers first, second;
};

Values ImportSvmClassifier(OnnxNode& node) {
  const Value labels = ClassLabels(node, "classlabels_ints");
  const int64_t classes = labels.tensor().count();
  const Integers vector_counts = node.Ints("vectors_per_class");
  const bool is_calibrated = node.Floats("prob_a").size() + node.Floats("prob_b").size() > 0;
  if (vector_counts.empty()) {
    const Value scores = ScoresWithoutVectors(node, classes);
    return {BestLabels(labels, scores), Finished(node, scores)};
  }
  if (std::ssize(vector_counts) != classes || std::ssize(node.Floats("rho")) != classes * (classes - 1) / 2) {
    Fail("vectors_per_class and rho do not fit its ", classes, " classes");
  }
  const Pairs pairs(classes);
  const Value decisions = pairs.Decide(node, vector_counts);
  const Value scores = is_calibrated  ? pairs.Probabilities(node, decisions)
                       : classes == 2 ? Concat({-decisions, decisions}, 1)
                                      : decisions;
  return {BestLabels(labels, pairs.Votes(decisions)), Finished(node, scores)};
}

const Importers kLinearImporters{"ai.onnx.ml",
                                 {
                                     {"LinearClassifier", ImportLinearClassifier},
                                     {"LinearRegressor", ImportLinearRegressor},
                                     {"SVMClassifier", ImportSvmClassifier},
                                     {"SVMRegressor", ImportSvmRegressor},
                                 }};

}  // namespace
}  // namespace linnet::converter
