#include "converter/import/tflite/node.h"

#include <limits>

#include "converter/import/common/functions.h"
#include "converter/import/common/operator_list.h"
#include "converter/import/tflite/scope.h"
#include "converter/ir/invocation.h"
#include "converter/ir/registry.h"
#include "nnacl/ops/math/cast.h"

namespace linnet::converter::tflite {
namespace {

// Builtins go by their numbers, and custom operators by their names.
using ImporterRegistry = Registry<std::pair<int, std::string>, Importer>;

}  // namespace

TfNode::TfNode(Scope& scope, const format::Operator& op, Form form)
    : scope_(scope), op_(op), form_(form), inputs_(file().Read(op.inputs())), outputs_(file().Read(op.outputs())) {}

const File& TfNode::file() const { return scope_.file(); }

Declared TfNode::declared_input(size_t index) const {
  if (!Has(index)) Fail("input ", index, " is missing");
  return scope_.Declaration(inputs_[index]);
}

Declared TfNode::declared_output(size_t index) const {
  if (index >= outputs_.size()) Fail("output ", index, " is missing");
  return scope_.Declaration(outputs_[index]);
}

Value TfNode::InputAs(size_t index, Form form) const {
  const Declared declared = declared_input(index);
  if (form == Form::kReal || form == Form::kFloatResults) return scope_.Real(inputs_[index]);
  const Value x = scope_.Find(inputs_[index]);
  if (form == Form::kStored) return declared.Stored(x);
  if (IsComplex(declared.tensor)) return PartOf(x, part_);
  const Declared output = declared_output();
  if (output.dtype() != DataType_Int8 || !output.is_quantized()) return declared.Stored(x);
  return declared.Unsigned(x.dtype() == DataType_Int4 ? Cast(x, DataType_Int8) : x);
}

Values TfNode::inputs(size_t first) const {
  Values values;
  for (size_t i = first; i < inputs_.size(); ++i) values.push_back(input(i));
  return values;
}

Value TfNode::Vector(size_t index) const {
  const Value list = InputAs(index, Form::kStored);
  if (IsFloat(list.dtype())) Fail("input ", index, " is ", nnacl::NameOf(list.dtype()), ", and not integers");
  return Cast(list.has_rank() && list.rank() == 1 ? list : Reshape(list, {-1}), DataType_Int64);
}

Value TfNode::Weight(size_t index, size_t x) const {
  const Declared declared = declared_input(index);
  if (declared.dtype() != DataType_UInt8 || !declared.is_quantized() || declared_input(x).is_quantized())
    return Widened(InputAs(index, Form::kReal));
  // Old files with float activations call their signed weights uint8.
  const Value codes = Emit(PrimType_BitCast, {InputAs(index, Form::kStored)}, {{nnacl::kTo, DataType_Int8}});
  return Emit(PrimType_Dequantize, {codes, declared.scales()},
              {{nnacl::kAxis, declared.tensor.quantization()->axis()}});
}

Value TfNode::Bias(size_t index, size_t x, size_t weight) const {
  if (!Has(index)) return {};
  const Value stored = InputAs(index, Form::kStored);
  if (IsFloat(stored.dtype())) return Widened(stored);
  return Cast(stored, DataType_Float32) * (declared_input(x).scales() * declared_input(weight).scales());
}

void TfNode::Update(size_t index, const Value& real) const {
  const Declared declared = declared_input(index);
  const Value before = scope_.Find(inputs_[index]), next = declared.Stored(declared.AsResult(real));
  scope_.Update(inputs_[index], ReshapeExactly(next, ShapeOf(before)));
}

Values TfNode::Run(const std::function<Values(const TfNode&)>& import) {
  Values results = import(*this);
  if (form_ == Form::kMoved && IsComplex(declared_output().tensor)) {
    part_ = 1;
    const Values imaginary = import(*this);
    for (size_t i = 0; i < results.size(); ++i) results[i] = Complex(results[i], imaginary[i]);
  }
  results.resize(outputs_.size());
  for (size_t i = 0; i < results.size() && form_ != Form::kFloatResults; ++i) {
    const Declared declared = declared_output(i);
    const bool is_unsigned_form = results[i] && results[i].dtype() == DataType_UInt8 &&
                                  declared.dtype() == DataType_Int8 && form_ != Form::kStored &&
                                  declared_output().is_quantized();
    if (results[i] && !is_unsigned_form)
      results[i] = form_ == Form::kStored ? Cast(results[i], declared.dtype()) : declared.AsResult(results[i]);
  }
  return results;
}

Value Activated(const Value& x, int activation) {
  if (activation == kNone) return x;
  if (activation == kTanh) return Activate(x, {nnacl::ActivationKind::kTanh});
  if (activation == kSignBit) return Cast(Less(x, 0), x.dtype());
  if (activation < kNone || activation > kSignBit)
    Unsupported("Linnet does not know its activation, number ", activation);
  const int low = activation == kReluWithinOne ? -1 : 0, high = activation == kReluWithinOne ? 1 : 6;
  if (!IsFloat(x.dtype())) return activation == kRelu ? Max(x, low) : Min(Max(x, low), high);
  return Activate(x, {nnacl::ActivationKind::kClamp, static_cast<float>(low),
                      activation == kRelu ? std::numeric_limits<float>::infinity() : static_cast<float>(high)});
}

Value Clamped(const Value& x, int activation) {
  return activation == kTanh || activation == kSignBit ? x : Activated(x, activation);
}

Value PartOf(const Value& complex, int64_t part) { return Gather(complex, Scalar(DataType_Int64, part), -1); }

Value Complex(const Value& real, const Value& imaginary) {
  return Concat({Unsqueeze(real, {-1}), Unsqueeze(imaginary, {-1})}, -1);
}

Value PadsOfPairs(const Value& pairs) { return Reshape(Transpose(Reshape(pairs, {-1, 2}), {1, 0}), {-1}); }

Value StridesOf(const Value& shape) {
  return Emit(PrimType_CumProd, {shape, Scalar(DataType_Int64, 0)},
              {{nnacl::kExclusive, true}, {nnacl::kFromEnd, true}});
}

Value DistinctAxes(const Value& x, const Value& axes) {
  const Value positive = Select(Less(axes, 0), axes + RankOf(x), axes);
  if (!positive.is_constant()) return axes;
  Integers distinct = positive.integers();
  std::ranges::sort(distinct);
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  return Constant(distinct);
}

Values ForAxis(const Value& x, const Value& axis, const std::function<Values(int64_t)>& along) {
  const Value number = OnlyElement(axis);
  if (number.is_constant()) return along(number.integers()[0]);
  return Choose(Select(Less(number, 0), number + x.rank(), number), std::max(x.rank(), 1), along);
}

Value Combinable(const Value& x) {
  return IsFloat(x.dtype()) ? Widened(x) : nnacl::SizeOf(x.dtype()) < sizeof(int32_t) ? Cast(x, DataType_Int32) : x;
}

Attribute AttributeByKey(PrimType type, std::string_view key, double value) {
  Attribute attribute(std::string(key), OperatorOf(type).FindAttribute(key)->kind());
  if (attribute.kind == NNACL_FLOATS) {
    attribute.floats = {static_cast<float>(value)};
  } else if (std::abs(value) <= INT32_MAX) {
    attribute.ints = {static_cast<int64_t>(value)};
  } else {
    Fail("its ", key, " is out of range");
  }
  return attribute;
}

Importers::Importers(std::initializer_list<Importer> importers) noexcept {
  for (const Importer& importer : importers)
    ImporterRegistry::Add({importer.number, importer.number == kCustom ? importer.name : ""}, importer);
}

int NumberOf(const format::OperatorCode& code) { return std::max<int>(code.small_number(), code.number()); }

std::string NameOf(const format::OperatorCode& code) {
  if (NumberOf(code) == kCustom) return TextOf(code.custom_name());
  const Importer* importer = FindImporter(code);
  return importer ? importer->name : StrCat("builtin number ", NumberOf(code));
}

const Importer* FindImporter(const format::OperatorCode& code) {
  return ImporterRegistry::Find({NumberOf(code), NumberOf(code) == kCustom ? TextOf(code.custom_name()) : ""});
}

}  // namespace linnet::converter::tflite

namespace linnet::converter {

std::vector<SourceOperator> TfliteOperators() {
  std::vector<SourceOperator> operators{{"", "CUSTOM", "Those under \"custom\", and any other through --custom-ops."}};
  for (const auto& [key, importer] : tflite::ImporterRegistry::All())
    operators.push_back(
        {key.first == tflite::kCustom ? "custom" : "", importer.name, importer.note, importer.is_supported()});
  std::ranges::sort(operators, {}, [](const SourceOperator& op) { return std::tie(op.domain, op.name); });
  return operators;
}

}  // namespace linnet::converter
