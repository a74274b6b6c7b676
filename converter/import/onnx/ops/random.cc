// Random operators, and Dropout.
#include "nnacl/ops/math/random.h"

#include "converter/import/onnx/importer.h"
#include "converter/import/onnx/trainables.h"
#include "converter/ir/formulas.h"
#include "converter/options.h"

namespace linnet::converter {
namespace {

constexpr const char* kOwnGenerator = "ONNX names no generator, so a seed gives other numbers than elsewhere.";

// Numbers that are at least as precise as `dtype`.
Value Draw(PrimType type, const Value& shape, DataType dtype, double seed) {
  return Emit(type, {shape},
              {{nnacl::kTo, dtype == DataType_Float64 ? dtype : DataType_Float32}, {nnacl::kSeed, seed}});
}

// In ONNX 0 is a seed like any other, and to the primitives it means none.
double KeptSeed(const OnnxNode& node, double seed) {
  constexpr double kStandInForZero = -0.25;
  return seed == 0 && node.Has("seed") ? kStandInForZero : seed;
}

double SeedOf(OnnxNode& node) { return KeptSeed(node, node.Float("seed", 0.0F)); }

Value Uniform(OnnxNode& node, const Value& shape, DataType dtype) {
  const double low = node.Float("low", 0.0F), high = node.Float("high", 1.0F);
  return Cast(Draw(PrimType_UniformReal, shape, dtype, SeedOf(node)) * (high - low) + low, dtype);
}

Value Normal(OnnxNode& node, const Value& shape, DataType dtype) {
  const Value standard = Draw(PrimType_RandomStandardNormal, shape, dtype, SeedOf(node));
  return Cast(standard * node.Float("scale", 1.0F) + node.Float("mean", 0.0F), dtype);
}

using Distribution = Value (*)(OnnxNode& node, const Value& shape, DataType dtype);

template <Distribution kDistribution>
Value ImportRandom(OnnxNode& node) {
  if (!node.Has("shape")) Fail("attribute shape is missing");
  return kDistribution(node, Constant(node.Ints("shape")), node.Dtype("dtype", DataType_Float32));
}

template <Distribution kDistribution>
Value ImportRandomLike(OnnxNode& node) {
  return kDistribution(node, ShapeOf(node.input(0)), node.Dtype("dtype", node.input(0).dtype()));
}

Value ImportBernoulli(OnnxNode& node) {
  const Value chance = Widened(node.input(0));
  const Value uniform = Draw(PrimType_UniformReal, ShapeOf(chance), chance.dtype(), SeedOf(node));
  return Cast(Less(uniform, chance), node.Dtype("dtype", node.input(0).dtype()));
}

Value ImportMultinomial(OnnxNode& node) {
  const Value chances = Softmax(Widened(node.input(0)));
  const Value classes = Emit(PrimType_Multinomial, {chances},
                             {{nnacl::kSamples, node.Int("sample_size", 1)}, {nnacl::kSeed, SeedOf(node)}});
  return Cast(classes, node.Dtype("dtype", DataType_Int32));
}

// The share of the elements to drop, which is 0 unless the node is training.
Value DropRatio(OnnxNode& node, DataType dtype) {
  const bool has_operands = node.opset() >= 12;
  const Value given = has_operands ? node.optional_input(1) : Value(node.Float("ratio", 0.5F));
  Value training =
      has_operands ? node.optional_input(2) : Scalar(DataType_Bool, node.opset() < 7 && !node.Flag("is_test"));
  if (const Trainables* trainables = node.trainables();
      trainables && (!trainables->is_for_step() || node.options().training->dropout))
    training = Scalar(DataType_Bool, trainables->is_for_step());
  if (!training || training.scalar() == 0.0) return Scalar(dtype, 0);
  return Reshape(Select(training, given ? Cast(given, dtype) : Scalar(dtype, 0.5), 0), Integers{});
}

Values ImportDropout(OnnxNode& node) {
  const Value &data = node.input(0), x = Widened(data), ratio = DropRatio(node, x.dtype());
  const DataType mask_type = node.opset() < 10 ? data.dtype() : DataType_Bool;
  const double seed = KeptSeed(node, static_cast<double>(node.Int("seed", 0)));
  if (ratio.scalar() == 0.0)
    return {data, node.wants_output(1) ? Expand(Scalar(mask_type, 1), ShapeOf(data)) : Value()};
  const Value kept = Not(Less(Draw(PrimType_UniformReal, ShapeOf(x), x.dtype(), seed), ratio));
  return {Cast(Select(kept, x / (1 - ratio), 0), data.dtype()), Cast(kept, mask_type)};
}

const Importers kRandomImporters{"",
                                 {
                                     {"Bernoulli", ImportBernoulli, kOwnGenerator},
                                     {"Dropout", ImportDropout, kOwnGenerator},
                                     {"Multinomial", ImportMultinomial, kOwnGenerator},
                                     {"RandomNormal", ImportRandom<Normal>, kOwnGenerator},
                                     {"RandomNormalLike", ImportRandomLike<Normal>, kOwnGenerator},
                                     {"RandomUniform", ImportRandom<Uniform>, kOwnGenerator},
                                     {"RandomUniformLike", ImportRandomLike<Uniform>, kOwnGenerator},
                                 }};

}  // namespace
}  // namespace linnet::converter
