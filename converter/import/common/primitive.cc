#include "converter/import/common/primitive.h"

#include "converter/import/common/functions.h"
#include "converter/import/common/variables.h"
#include "converter/ir/invocation.h"
#include "nnacl/custom_register.h"
#include "nnacl/ops/control/box.h"
#include "nnacl/ops/control/custom.h"

namespace linnet::converter {
namespace {

// Depend is here since it orders the reading of a variable after an assignment.
Values EmitAccess(PrimType type, Values inputs, const Attributes& attributes, size_t output_count) {
  const bool assigns = type != PrimType_Depend;
  const Graph* graph = &Cursor::Current().next.graph();
  std::vector<std::pair<Variable*, size_t>> updates;
  size_t needed = output_count;
  for (const auto [input, output] : assigns ? UpdatedInputs(type) : std::vector<UpdatedInput>{{0, 0}}) {
    if (input >= inputs.size() || !inputs[input]) continue;
    if (IsAssignment(type) && inputs[input].is_constant())
      Unsupported("it assigns to a constant; a variable is an initializer that a node of the main graph assigns to");
    Variable* variable = inputs[input]->variable;
    if (variable && assigns && variable->graph != graph)
      Unsupported("it assigns to ", Quoted(variable->name), " within a branch or a loop");
    if (variable) inputs[input] = variable->latest;
    updates.emplace_back(variable, output);
    needed = std::max(needed, output + 1);
  }
  Values outputs = EmitMany(type, std::move(inputs), attributes, needed);
  for (const auto& [variable, output] : updates) {
    if (!variable) continue;
    // It keeps its type, also where the operator computes in that of a wider operand.
    outputs[output] = Cast(outputs[output], variable->initial.dtype());
    if (variable->graph == graph) variable->latest = outputs[output];
    outputs[output]->variable = variable;
  }
  return outputs;
}

bool PicksHalf(const Values& inputs, size_t output_count) {
  if (inputs.size() != 1 + 2 * output_count || std::ranges::count(inputs, Value()) > 0 ||
      inputs[0].dtype() != DataType_Bool)
    return false;
  return output_count > 1 || (inputs[0].has_rank() && inputs[0].rank() == 0);
}

}  // namespace

Values WithDeclaration(PrimType type, const std::function<Values()>& action) {
  try {
    return action();
  } catch (Failure& failure) {
    std::array<char, NNACL_MESSAGE_SIZE> declaration{};
    nnacl::AppendDeclaration(declaration.data(), OperatorOf(type));
    if (!failure.located && !failure.message.ends_with(declaration.data())) failure.message += declaration.data();
    throw;
  }
}

Values EmitPrimitive(PrimType type, Values inputs, Attributes attributes, size_t output_count) {
  const nnacl::Operator& op = OperatorOf(type);
  for (const Value& list : inputs) {
    const bool lacks_type = op.FindAttribute(nnacl::kBoxedType.key) && !attributes.Has(nnacl::kBoxedType);
    if (lacks_type && list && list.type().element) attributes.Set({nnacl::kBoxedType, list.type().element->dtype});
  }
  return WithDeclaration(type, [&] {
    if (!UpdatedInputs(type).empty() || type == PrimType_Depend)
      return EmitAccess(type, inputs, attributes, output_count);
    if (type != PrimType_Select || !PicksHalf(inputs, output_count) || attributes != Attributes())
      return EmitMany(type, inputs, attributes, output_count);
    return Choose(inputs[0], 2, [&](int64_t half) {
      const auto first = inputs.begin() + 1 + half * static_cast<int64_t>(output_count);
      return Values(first, first + static_cast<int64_t>(output_count));
    });
  });
}

const char* ReasonForAbsence(PrimType type) {
  if (type == PrimType_GenOP)
    return "it disguises a node of an obfuscated model, and computes nothing; convert the model without obfuscation";
  return type == PrimType_NONE ? "it is no operator" : "Linnet has no such kernel";
}

Values EmitCustom(const std::string& name, const Values& inputs, Attributes attributes, std::vector<Type> declared) {
  attributes.Set({nnacl::kCustomName, name});
  Invocation probe(PrimType_Custom, Samples(inputs), attributes, declared.size());
  probe.CheckDeclaration();
  if (NnaclFindCustom(name.data(), name.size())) {
    const NnaclStatus status = probe.Infer();
    const bool is_static =
        std::ranges::all_of(inputs, [](const Value& input) { return !input || input.static_shape(); });
    const bool has_ranks = std::ranges::all_of(inputs, [](const Value& input) { return !input || input.has_rank(); });
    if (is_static && status == NNACL_ERR) probe.FailWithMessage();
    for (size_t i = 0; i < declared.size() && status != NNACL_ERR; ++i) {
      const nnacl::Tensor& output = probe.output(i);
      if (!nnacl::kAnyType.contains(output.dtype())) Fail("its shape rule gives output ", i, " no type");
      declared[i].dtype = output.dtype();
      if (status != NNACL_OK || !has_ranks) continue;
      declared[i].shape = is_static ? Sizes(output.shape_, output.shape_ + output.rank()) : UnknownSizes(output.rank());
    }
  }
  Node& node = Cursor::Current().Insert(PrimType_Custom, inputs, std::move(attributes));
  for (Type& type : declared) {
    // A guess is safe, since a run checks it against the rule.
    if (type.dtype == DataType_Undefined)
      type.dtype = !inputs.empty() && inputs[0] ? inputs[0].dtype() : DataType_Float32;
    node.AddOutput(Value(std::move(type)));
  }
  return node.outputs;
}

}  // namespace linnet::converter
