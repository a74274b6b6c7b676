// The one way in which a node is made: type the literals, widen, check, infer, and fold or insert.
#include "converter/ir/builder.h"
#include "converter/ir/constants/folding.h"
#include "converter/ir/derivation.h"
#include "converter/ir/graph.h"
#include "converter/ir/invocation.h"
#include "converter/ir/lowering.h"
#include "converter/ir/operator_rules.h"

namespace linnet::converter {
namespace {

nnacl::TypeSet AllowedTypes(const nnacl::Operator& op, size_t input) {
  return op.input(input).types.empty() ? op.types : op.input(input).types;
}

// The first of the types that hold all values of `dtype` which is `allowed`; failing that, `dtype`.
DataType Widened(DataType dtype, nnacl::TypeSet allowed) {
  constexpr nnacl::TypeSet kWithoutCast = nnacl::SetOf(DataType_Undefined, DataType_String, DataType_Handle);
  if (allowed.contains(dtype) || kWithoutCast.contains(dtype)) return dtype;
  const auto first_of = [&](std::initializer_list<DataType> candidates) {
    const auto* found = std::ranges::find_if(candidates, [&](DataType wide) { return allowed.contains(wide); });
    return found == candidates.end() ? dtype : *found;
  };
  if (dtype == DataType_Float64) return dtype;
  if (IsFloat(dtype)) return first_of({DataType_Float32, DataType_Float64});
  if (nnacl::SizeOf(dtype) > 2) return first_of({DataType_Int64, DataType_Float64});
  return first_of({DataType_Int32, DataType_Int64, DataType_Float32, DataType_Float64});
}

void TypeLiterals(const nnacl::Operator& op, Values& inputs) {
  DataType common = DataType_Undefined;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] && !inputs[i]->is_literal && op.input(i).types.empty()) common = inputs[i].dtype();
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i] || !inputs[i]->is_literal) continue;
    const nnacl::TypeSet allowed = AllowedTypes(op, i);
    if (common != DataType_Undefined && op.input(i).types.empty()) {
      inputs[i] = Scalar(common, inputs[i]);
    } else if (!allowed.contains(inputs[i].dtype()) && allowed.contains(DataType_Float32)) {
      inputs[i] = Scalar(DataType_Float32, inputs[i]);
    }
  }
}

template <typename Predicate>
bool AllPresent(const Values& values, Predicate predicate) {
  return std::ranges::all_of(values, [&](const Value& value) { return !value || predicate(value); });
}

// Empty if the operator takes the inputs as they are.
Values EmitWidened(const nnacl::Operator& op, const Draft& draft) {
  Values inputs = draft.inputs;
  const bool is_constant = AllPresent(inputs, std::mem_fn(&Value::is_constant));
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i]) continue;
    const DataType wide = Widened(inputs[i].dtype(), AllowedTypes(op, i));
    if (wide == inputs[i].dtype()) continue;
    // Narrow floats are not rounded within the formula of one source node. Between nodes, KeepFloatsWide decides.
    const Node* cast = inputs[i]->producer;
    const bool was_wide = cast && cast->narrows_result && IsFloat(inputs[i].dtype()) &&
                          cast->input(0).dtype() == wide && cast->origin.sources == Cursor::Current().origin.sources;
    inputs[i] = was_wide ? cast->input(0) : Cast(inputs[i], wide);
    // A constant result will be narrow again, so the floats between may fold freely.
    if (is_constant && !draft.inputs[i]->encoding) inputs[i]->encoding = nullptr;
  }
  if (inputs == draft.inputs) return {};

  Values outputs = EmitMany(draft.type, std::move(inputs), draft.attributes, draft.output_count);
  // The operands have passed their checks now. A rule sets its types first, so it tells which outputs are narrow.
  Arrays samples = Samples(draft.inputs);
  for (Array& sample : samples) sample.tensor.data_ = nullptr;
  Invocation narrow(draft.type, std::move(samples), draft.attributes, draft.output_count);
  narrow.Infer();
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].dtype() == narrow.output(i).dtype()) continue;
    outputs[i] = Cast(outputs[i], narrow.output(i).dtype());
    if (outputs[i]->producer) outputs[i]->producer->narrows_result = true;
  }
  return outputs;
}

// Kernels dequantise a weight straight to float32. A product cannot show that no rounding to float16 came between.
void SkipRoundingOfWeights(const nnacl::Operator& op, Values& inputs) {
  for (size_t i = 0; i < inputs.size() && op.type != PrimType_Gather; ++i) {
    const bool is_factor = op.type == PrimType_MatMulFusion || (op.input(i).flags & nnacl::kPanels) != 0;
    if (is_factor && inputs[i] && inputs[i].dtype() == DataType_Float32) inputs[i] = WithoutRounding(inputs[i]);
  }
}

// What the handles among a node's results refer to.
void DescribeHandles(const Draft& draft, Type& type) {
  if (const auto describe = RulesOf(draft.type).describe_items) {
    describe(draft, type);
  } else if (type.dtype == DataType_Handle) {
    for (const Value& input : draft.inputs) {
      if (input && input.dtype() == DataType_Handle) type.element = Join(type, input.type()).element;
    }
  }
}

// Where sizes vary, a rule's refusal is not final, so its reason may only show in the result.
void CheckResult(const Type& type) {
  if (nnacl::SizeOf(type.dtype) == 0) Fail("its attributes give the result no element type");
  if (!type.shape) return;
  if (type.shape->size() > nnacl::kMaxRank) Unsupported("the result would have more than 8 axes");
  if (std::ranges::any_of(*type.shape, [](const Dim& size) { return size.is_static() && size.value() < 0; }))
    Fail("the result would have the shape ", ToString(*type.shape));
}

Values InferOutputs(const Draft& draft, const Invocation& invocation, bool shapes_are_exact) {
  Shapes shapes = shapes_are_exact ? Shapes() : SymbolicShapes(draft);
  Values outputs;
  for (size_t i = 0; i < draft.output_count; ++i) {
    const nnacl::Tensor& tensor = invocation.output(i);
    Type type{.dtype = tensor.dtype(), .format = tensor.format_};
    if (shapes_are_exact) type.shape = Sizes(tensor.shape_, tensor.shape_ + tensor.rank());
    if (i < shapes.size()) type.shape = std::move(shapes[i]);
    DescribeHandles(draft, type);
    CheckResult(type);
    outputs.emplace_back(std::move(type));
  }
  return outputs;
}

// Only short integer results have elements.
void PropagateElements(const Draft& draft, const Values& outputs) {
  if (!std::ranges::all_of(outputs, [](const Value& output) { return ElementsOf(output).has_value(); })) return;
  if (const auto propagate = RulesOf(draft.type).elements) propagate(draft, outputs);
}

Values Lowered(const Draft& draft) {
  Values outputs = FindLowering(draft.type)->lower(draft);
  if (outputs.size() < draft.output_count) Fail("it has ", draft.output_count, " outputs, but gives ", outputs.size());
  outputs.resize(draft.output_count);
  return outputs;
}

// Empty unless shapes alone decide all the elements.
Value AsConstant(const Value& value) {
  const std::optional<Integers> elements = value->elements ? StaticValues(*value->elements) : std::nullopt;
  const std::optional<Integers> shape = value.static_shape();
  return elements && shape ? Cast(Constant(DataType_Int64, *shape, elements->data()), value.dtype()) : Value();
}

}  // namespace

Values EmitMany(PrimType type, Values inputs, Attributes attributes, size_t output_count) {
  const nnacl::Operator& op = OperatorOf(type);
  while (!inputs.empty() && !inputs.back()) inputs.pop_back();
  TypeLiterals(op, inputs);
  SkipRoundingOfWeights(op, inputs);
  const Draft draft{type, std::move(inputs), std::move(attributes), output_count};
  if (Values widened = EmitWidened(op, draft); !widened.empty()) return widened;

  Invocation invocation(type, Samples(draft.inputs), draft.attributes, output_count);
  invocation.CheckDeclaration();
  const NnaclStatus status = invocation.Infer();
  const bool is_static = AllPresent(draft.inputs, [](const Value& input) { return input.static_shape().has_value(); });
  if (is_static && status == NNACL_ERR) invocation.FailWithMessage();
  if (!op.reference) return Lowered(draft);
  Values outputs = InferOutputs(draft, invocation, is_static && status == NNACL_OK);

  const bool is_trained = ReadsTrainable(draft);
  const bool can_fold = !op.impure && AllPresent(draft.inputs, std::mem_fn(&Value::is_constant)) &&
                        (!is_trained || CanHaveDerivation(draft, outputs));
  if (Values folded = can_fold ? Fold(draft, invocation) : Values(); !folded.empty()) {
    for (size_t i = 0; i < output_count; ++i) folded[i]->type.element = outputs[i].type().element;
    if (is_trained) RecordDerivation(draft, folded);
    return folded;
  }
  PropagateElements(draft, outputs);
  Node& node = Cursor::Current().Insert(type, draft.inputs, draft.attributes);
  for (Value& output : outputs) {
    node.AddOutput(output);
    if (Value constant = AsConstant(output)) output = std::move(constant);
  }
  return outputs;
}

Value Emit(PrimType type, Values inputs, Attributes attributes) {
  return EmitMany(type, std::move(inputs), std::move(attributes), 1).front();
}

}  // namespace linnet::converter
