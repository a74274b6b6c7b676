// The operators of ai.onnx.ml that prepare features.
#include <cmath>

#include "converter/import/onnx/importer.h"
#include "converter/import/onnx/text/lookup.h"
#include "converter/ir/formulas.h"
#include "converter/ir/operands.h"

namespace linnet::converter {
namespace {

Value ImportArrayFeatureExtractor(OnnxNode& node) {
  const Value picked = Gather(node.input(0), Reshape(node.input(1), {-1}), -1);
  // A vector comes out as a matrix of one row.
  return picked.rank() == 1 ? Unsqueeze(picked, {0}) : picked;
}

Value ImportBinarizer(OnnxNode& node) {
  return Cast(Greater(AsReal(node.input(0)), node.Float("threshold", 0)), node.input(0).dtype());
}

Value ImportFeatureVectorizer(OnnxNode& node) {
  const Integers widths = node.Ints("inputdimensions");
  if (widths.size() != node.inputs().size()) Fail("it has ", widths.size(), " inputdimensions for its inputs");
  Values parts;
  for (size_t i = 0; i < widths.size(); ++i) {
    const Value x = Cast(node.input(i), DataType_Float32);
    const Value rows = Emit(PrimType_Flatten, {x}, {{nnacl::kAxis, x.rank() > 1 ? 1 : 0}});
    parts.push_back(Pad(rows, {0, 0, 0, widths[i] - SizeOf(rows, 1)}));
  }
  return Concat(parts, 1);
}

Value ImportImputer(OnnxNode& node) {
  const Value& x = node.input(0);
  const Value floats = Constant(node.Floats("imputed_value_floats")),
              ints = Constant(node.Ints("imputed_value_int64s"));
  const float missing_float = node.Float("replaced_value_float", 0);
  const int64_t missing_int = node.Int("replaced_value_int64", 0);
  if (!IsFloat(x.dtype())) return Select(Equal(x, missing_int), Cast(ints, x.dtype()), x);
  return Select(std::isnan(missing_float) ? Not(Equal(x, x)) : Equal(x, missing_float), Cast(floats, x.dtype()), x);
}

Value ImportNormalizer(OnnxNode& node) {
  const Value x = Cast(node.input(0), DataType_Float32);
  const int norm = node.Choice("norm", "MAX L1 L2");
  const Value size = norm == 0   ? Reduce(ReduceMode::kMax, x, {-1}, true)
                     : norm == 1 ? Reduce(ReduceMode::kSum, Abs(x), {-1}, true)
                                 : Sqrt(Reduce(ReduceMode::kSum, Square(x), {-1}, true));
  return x / Select(Equal(size, 0), 1, size);
}

Value ImportScaler(OnnxNode& node) {
  Value x = node.input(0).dtype() == DataType_Float64 ? node.input(0) : Cast(node.input(0), DataType_Float32);
  if (node.Has("offset")) x = x - Cast(Constant(node.Floats("offset")), x.dtype());
  if (node.Has("scale")) x = x * Cast(Constant(node.Floats("scale")), x.dtype());
  return Cast(x, DataType_Float32);
}

// Whichever of the attributes named `prefix` and a type is there.
Value TypedList(OnnxNode& node, const std::string& prefix) {
  if (node.Has(prefix + "_strings")) return Constant(node.Strings(prefix + "_strings"));
  if (node.Has(prefix + "_int64s")) return Constant(node.Ints(prefix + "_int64s"));
  if (node.Has(prefix + "_floats")) return Constant(node.Floats(prefix + "_floats"));
  if (!node.Has(prefix + "_tensor")) Fail("it has no attribute that starts with ", prefix);
  return node.Tensor(prefix + "_tensor");
}

// Exporters also write the defaults of the other types.
Value Encode(OnnxNode& node, const Value& keys, const Value& values) {
  const Value text = Constant(std::vector{node.String("default_string", "_Unused")});
  const Value real = node.Float("default_float", -0.0F), integer = node.Int("default_int64", -1);
  Value fallback = node.Tensor("default_tensor");
  if (!fallback) fallback = values.dtype() == DataType_String ? text : IsFloat(values.dtype()) ? real : integer;
  return Lookup(node.input(0), keys, values, OnlyElement(fallback, values.dtype()));
}

// The type of the input decides the direction.
Value EncodeEitherWay(OnnxNode& node, const Value& strings, const Value& numbers) {
  return node.input(0).dtype() == DataType_String ? Encode(node, strings, numbers) : Encode(node, numbers, strings);
}

Value ImportCategoryMapper(OnnxNode& node) {
  return EncodeEitherWay(node, Constant(node.Strings("cats_strings")), Constant(node.Ints("cats_int64s")));
}

Value ImportLabelEncoder(OnnxNode& node) {
  if (node.opset() >= 2) return Encode(node, TypedList(node, "keys"), TypedList(node, "values"));
  const Value classes = Constant(node.Strings("classes_strings"));
  return EncodeEitherWay(node, classes, IndicesAlong(classes, 0));
}

Value ImportOneHotEncoder(OnnxNode& node) {
  const Value categories = TypedList(node, "cats"), numbers = IndicesAlong(categories, 0);
  const Value x = categories.dtype() == DataType_String ? node.input(0) : Cast(node.input(0), DataType_Int64);
  const Value found = Lookup(x, categories, numbers, -1);
  if (!node.Flag("zeros", true)) Require(Greater(Reduce(ReduceMode::kMin, found), -1), "a category is unknown");
  return Cast(Equal(Unsqueeze(found, {-1}), numbers), DataType_Float32);
}

const Importers kFeaturesImporters{"ai.onnx.ml",
                                   {
                                       {"ArrayFeatureExtractor", ImportArrayFeatureExtractor},
                                       {"Binarizer", ImportBinarizer},
                                       {"CategoryMapper", ImportCategoryMapper},
                                       {"FeatureVectorizer", ImportFeatureVectorizer},
                                       {"Imputer", ImportImputer},
                                       {"LabelEncoder", ImportLabelEncoder},
                                       {"Normalizer", ImportNormalizer},
                                       {"OneHotEncoder", ImportOneHotEncoder},
                                       {"Scaler", ImportScaler},
                                   }};

}  // namespace
}  // namespace linnet::converter
