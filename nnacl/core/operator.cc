#include "nnacl/core/operator.h"

namespace nnacl {
namespace {

constinit std::array<const Operator*, PrimType_END> operators{};

template <typename Pointer>
Status CheckPresence(const Call& call, const char* role, std::initializer_list<Operand> declared,
                     std::span<Pointer> given) {
  const bool variadic = declared.size() > 0 && (std::prev(declared.end())->flags & kVariadic) != 0;
  if (given.size() > declared.size() && !variadic) return call.Fail("it has {} {}s", given.size(), role);
  for (size_t i = 0; i < std::max(given.size(), declared.size()); ++i) {
    const Operand& operand = declared.begin()[std::min(i, declared.size() - 1)];
    // A variadic operand may be missing altogether, but has no gaps.
    const bool may_have_gaps = (operand.flags & kVariadic) == 0 || call.type() == PrimType_Custom;
    const bool may_be_absent = (operand.flags & kOptional) != 0 && (i >= given.size() || may_have_gaps);
    if (!may_be_absent && (i >= given.size() || !given[i])) return call.Fail("{} {} is missing", role, operand.name);
  }
  return NNACL_OK;
}

Status CheckInputTypes(const Operator& op, const Call& call) {
  const Operand* first = nullptr;
  const DataType common = TypeOf(op, call);
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (!call.inputs[i]) continue;
    const Tensor& tensor = call.input(i);
    const Operand& operand = op.input(i);
    const bool is_narrow = (operand.flags & kMayBeNarrow) != 0 && common == DataType_Float32 &&
                           tensor.format_ == Format_Plain &&
                           SetOf(DataType_Float16, DataType_UInt8).contains(tensor.dtype());
    if (is_narrow) continue;
    const TypeSet allowed = operand.types.empty() ? op.types : operand.types;
    if (!allowed.contains(tensor.dtype()))
      return call.Fail("input {} is {}, not {}", operand.name, tensor.dtype(), allowed);
    if (tensor.format_ != Format_Plain && (operand.flags & kPanels) == 0) {
      return call.Fail("input {} cannot be in panels", operand.name);
    }
    if (!operand.types.empty()) continue;
    if (!first) first = &operand;
    if (tensor.dtype() != common) {
      return call.Fail("input {} is {}, but input {} is {}", operand.name, tensor.dtype(), first->name, common);
    }
  }
  return NNACL_OK;
}

Status CheckAttributes(const Operator& op, const Call& call) {
  for (const NnaclAttribute& given : std::span(call.parameter->attributes_, call.parameter->attributes_size_)) {
    const Attribute* declared = op.FindAttribute(given.key);
    if (!declared && op.type == PrimType_Custom) continue;
    if (!declared) return call.Fail("attribute {} is unknown", given.key);
    if (FindAttribute(*call.parameter, given.key) != &given) return call.Fail("attribute {} is set twice", given.key);
    if (given.kind != declared->kind() || (declared->is_scalar() && given.size != 1)) {
      return call.Fail("attribute {} has the wrong type", given.key);
    }
    if (declared->choices) {
      const int64_t value = *static_cast<const int64_t*>(given.data);
      if (ChoiceName(*declared, value).empty()) {
        return call.Fail("attribute {} is {}, which is none of: {}", given.key, value, declared->choices);
      }
    }
  }
  for (const Attribute& declared : op.attributes) {
    if (declared.required && !call.Has(declared)) return call.Fail("attribute {} is missing", declared.key);
  }
  return NNACL_OK;
}

void AppendOperands(char* message, std::initializer_list<Operand> operands) {
  for (const Operand& operand : operands) {
    AppendMessage(message, "{}{}{}{}",
                  {&operand == operands.begin() ? "" : ", ", operand.name, (operand.flags & kVariadic) ? "..." : "",
                   (operand.flags & kOptional) ? "?" : ""});
  }
}

}  // namespace

const Attribute* Operator::FindAttribute(std::string_view key) const {
  const auto* found = std::ranges::find(attributes, key, &Attribute::key);
  return found == attributes.end() ? nullptr : found;
}

void RegisterOperator(const Operator& op) { operators[op.type] = &op; }

const Operator* FindOperator(int type) { return type >= 0 && type < PrimType_END ? operators[type] : nullptr; }

const char* NameOf(PrimType type) {
  // One text for all takes half the bytes of a switch, and even a cropped build needs every name.
#define NNACL_NAME(name) #name "\0"
#define NNACL_NUMBER(name) PrimType_##name,
  static constexpr char kNames[] = NNACL_EACH_PRIMTYPE(NNACL_NAME);
  static constexpr uint16_t kNumbers[]{NNACL_EACH_PRIMTYPE(NNACL_NUMBER)};
  static constexpr auto kStarts = [] {
    std::array<int16_t, PrimType_END> starts{};
    starts.fill(-1);
    size_t start = 0;
    for (const uint16_t number : kNumbers) {
      starts[number] = static_cast<int16_t>(start);
      start += std::string_view(kNames + start).size() + 1;
    }
    return starts;
  }();
#undef NNACL_NAME
#undef NNACL_NUMBER
  return static_cast<unsigned>(type) < kStarts.size() && kStarts[type] >= 0 ? kNames + kStarts[type] : nullptr;
}

Status CheckDeclaration(const Operator& op, const Call& call) {
  Status status = CheckPresence(call, "input", op.inputs, call.inputs);
  if (status == NNACL_OK) status = CheckPresence(call, "output", op.outputs, call.outputs);
  if (status == NNACL_OK) status = CheckInputTypes(op, call);
  if (status == NNACL_OK) status = CheckAttributes(op, call);
  if (status != NNACL_OK) AppendDeclaration(call.parameter->message_, op);
  return status;
}

DataType TypeOf(const Operator& op, const Call& call) {
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (call.inputs[i] && op.input(i).types.empty()) return call.input(i).dtype();
  }
  return call.optional_output(0) ? call.output().dtype() : DataType_Undefined;
}

Status Infer(const Operator& op, const Call& call) {
  const DataType dtype = TypeOf(op, call);
  for (Tensor* output : call.outputs) {
    if (output) *output = {.data_type_ = dtype};
  }
  call.parameter->scratch_size_ = 0;
  const InferShape rule = GetInferFunc(op.type);
  if (!rule) return call.Fail("it has no shape rule");
  return static_cast<Status>(rule(call.inputs.data(), call.inputs.size(), const_cast<Tensor**>(call.outputs.data()),
                                  call.outputs.size(), call.parameter));
}

Status RunReference(const Operator& op, const Call& call) {
  return static_cast<Status>(op.reference(call.inputs.data(), call.inputs.size(),
                                          const_cast<Tensor**>(call.outputs.data()), call.outputs.size(),
                                          call.parameter, call.context));
}

void AppendDeclaration(char* message, const Operator& op) {
  if (!message) return;
  AppendMessage(message, "; the operator is {}(", {NameOf(op.type)});
  AppendOperands(message, op.inputs);
  AppendMessage(message, ") -> ");
  AppendOperands(message, op.outputs);
  for (const Attribute& attribute : op.attributes) {
    AppendMessage(message, "{}{}", {&attribute == op.attributes.begin() ? " {" : ", ", attribute.key});
  }
  AppendMessage(message, "{} on {}", {op.attributes.size() > 0 ? "}" : "", op.types});
}

}  // namespace nnacl
