#include "converter/import/onnx/primitives.h"

#include <map>

#include "converter/import/common/functions.h"
#include "converter/import/common/primitive.h"
#include "converter/import/common/variables.h"
#include "converter/import/onnx/onnx.pb.h"
#include "converter/import/onnx/trainables.h"
#include "converter/ir/invocation.h"
#include "converter/options.h"
#include "nnacl/ops/control/control_flow.h"

namespace linnet::converter {
namespace {

std::optional<PrimType> FindPrimitive(std::string_view name) {
  static const auto types = [] {
    std::map<std::string_view, PrimType> all{{"Inv", PrimType_Reciprocal}, {"BatchMatMul", PrimType_MatMulFusion}};
#define LINNET_ADD_NAME(name) all[#name] = PrimType_##name;
    NNACL_EACH_PRIMTYPE(LINNET_ADD_NAME)
#undef LINNET_ADD_NAME
    return all;
  }();
  auto found = types.find(name);
  if (found == types.end()) found = types.find(StrCat(name, "Fusion"));
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

// A whole number serves for a float, and a name for a choice.
void FitTo(const nnacl::Attribute& declared, Attribute& given) {
  if (given.kind == NNACL_INTS && declared.kind() == NNACL_FLOATS) {
    given.floats.assign(given.ints.begin(), given.ints.end());
    given.ints.clear();
    given.kind = NNACL_FLOATS;
  }
  if (given.kind != NNACL_TEXT || !declared.choices) return;
  int64_t index = 0;
  for (; nnacl::ChoiceName(declared, index) != given.text; ++index) {
    if (nnacl::ChoiceName(declared, index).empty())
      Fail("attribute ", given.key, " is ", Quoted(given.text), ", which is none of: ", declared.choices);
  }
  given = {nnacl::Int(declared.key, 0), index};
}

// Numbers under the name of an input that the node leaves out are that input, in the type of its fellows. False for
// any other attribute.
bool TakeAsInput(const nnacl::Operator& op, const Attribute& given, Values& inputs) {
  const auto* operand = std::ranges::find(op.inputs, given.key, &nnacl::Operand::name);
  const size_t index = operand - op.inputs.begin();
  if (operand == op.inputs.end() || given.kind == NNACL_TEXT || (index < inputs.size() && inputs[index])) return false;
  inputs.resize(std::max(inputs.size(), index + 1));
  inputs[index] = given.kind == NNACL_INTS ? Constant(given.ints) : Constant(given.floats);
  if (given.floats.size() == 1) inputs[index] = Reshape(inputs[index], Integers{});
  if (!operand->types.empty()) return true;
  for (size_t other = 0; other < inputs.size(); ++other) {
    if (other == index || !inputs[other] || !op.input(other).types.empty()) continue;
    if (given.kind == NNACL_FLOATS && !IsFloat(inputs[other].dtype())) break;
    inputs[index] =
        Cast(given.ints.size() == 1 ? Reshape(inputs[index], Integers{}) : inputs[index], inputs[other].dtype());
    break;
  }
  return true;
}

Values ImportLoop(OnnxNode& node) {
  const int64_t carried = node.Int(nnacl::kCarriedCount.key), first = std::min<int64_t>(std::ssize(node.inputs()), 2);
  if (carried < 0 || carried > std::ssize(node.inputs()) - first) Fail("it cannot carry ", carried, " values");
  const auto invariants = node.inputs().begin() + first + carried;
  return Loop(node.optional_input(0), node.optional_input(1), {node.inputs().begin() + first, invariants},
              [&](Values arguments) {
                arguments.insert(arguments.end(), invariants, node.inputs().end());
                return node.Body(nnacl::kLoopBody.key, arguments);
              });
}

Values ImportIf(OnnxNode& node) {
  const Value& condition = node.input(0);
  const auto branch = [&](const nnacl::Body& body) {
    return node.Body(body.key, {node.inputs().begin() + 1, node.inputs().end()});
  };
  return If(
      condition, [&] { return branch(nnacl::kThenBody); }, [&] { return branch(nnacl::kElseBody); });
}

Values ImportCustom(OnnxNode& node) {
  const std::string name =
      node.domain() == kPrimitiveDomain ? node.String("type") : CustomName(node.domain(), node.op_type());
  Attributes attributes;
  for (Attribute& attribute : node.PlainAttributes()) attributes.Set(std::move(attribute));
  std::vector<Type> declared;
  for (size_t i = 0; i < node.output_count(); ++i) declared.push_back(node.DeclaredOutput(i));
  node.Note(StrCat("The application must register the custom operator ", Quoted(name), "."));
  return EmitCustom(name, node.inputs(), std::move(attributes), std::move(declared));
}

Values ImportDeclared(OnnxNode& node, PrimType type) {
  if (type == PrimType_If) return ImportIf(node);
  if (type == PrimType_Loop) return ImportLoop(node);
  if (type == PrimType_PartialFusion) return {Partial(node.Function(nnacl::kPartialBody.key), node.inputs())};
  if (type == PrimType_Append) Unsupported("only the converter makes it; use Concat, and convert with --state");
  // The passes work on plain weights, and pack them last.
  if (type == PrimType_PackPanels && (node.options().optimize || node.trainables())) return {node.input(0)};
  const nnacl::Operator& op = OperatorOf(type);
  Values inputs = node.inputs();
  Attributes attributes;
  for (Attribute& given : node.PlainAttributes()) {
    const nnacl::Attribute* declared = op.FindAttribute(given.key);
    if (declared) FitTo(*declared, given);
    if (declared || !TakeAsInput(op, given, inputs)) attributes.Set(std::move(given));
  }
  // An inference file leaves out the nodes that only steer or watch the training.
  const bool only_trains = type == PrimType_StopGradient || (op.trains && op.has_effect);
  if (only_trains && node.trainables() && !node.trainables()->is_for_step()) return {node.input(0)};
  if (IsAssignment(type) && !node.input(0)->variable)
    node.Note("An assignment to a tensor that is no initializer gives the new value, but does not keep it.");
  return EmitPrimitive(type, std::move(inputs), std::move(attributes), node.output_count());
}

Values ImportPrimitive(OnnxNode& node) {
  const PrimType type = FindPrimitive(node.op_type()).value_or(PrimType_NONE);
  return type == PrimType_Custom ? ImportCustom(node)
                                 : WithDeclaration(type, [&] { return ImportDeclared(node, type); });
}

}  // namespace

std::optional<PrimType> PrimitiveOf(const onnx::NodeProto& node) {
  return node.domain() == kPrimitiveDomain ? FindPrimitive(node.op_type()) : std::nullopt;
}

bool HasEffect(const onnx::NodeProto& node) {
  const nnacl::Operator* op = nnacl::FindOperator(PrimitiveOf(node).value_or(PrimType_NONE));
  if (op && (op->has_effect || !UpdatedInputs(op->type).empty())) return true;
  return std::ranges::any_of(node.attribute(), [](const onnx::AttributeProto& attribute) {
    return std::ranges::any_of(attribute.g().node(), HasEffect);
  });
}

const Importer& PrimitiveImporter(const onnx::NodeProto& node) {
  static const Importer declared("", ImportPrimitive), unknown("", "`linnet ops` lists the primitives"),
      disguised("", ReasonForAbsence(PrimType_GenOP)), absent("", ReasonForAbsence(PrimType_END));
  const std::optional<PrimType> type = PrimitiveOf(node);
  if (!type || type == PrimType_NONE) return unknown;
  return nnacl::FindOperator(*type) ? declared : type == PrimType_GenOP ? disguised : absent;
}

std::string CustomName(std::string_view domain, std::string_view op_type) {
  return StrCat(domain, domain.empty() ? "" : ".", op_type);
}

const Importer& CustomImporter() {
  static const Importer importer("", ImportCustom);
  return importer;
}

}  // namespace linnet::converter
