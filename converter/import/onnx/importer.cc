#include "converter/import/onnx/importer.h"

#include "converter/import/onnx/scope.h"
#include "converter/import/onnx/tensors.h"

namespace linnet::converter {
namespace {

using Proto = onnx::AttributeProto;

// Old files do not state it.
int KindOf(const Proto& attribute) {
  const std::pair<bool, Proto::Kind> fields[] = {
      {attribute.has_f(), Proto::FLOAT},        {attribute.has_i(), Proto::INT},
      {attribute.has_s(), Proto::STRING},       {attribute.has_t(), Proto::TENSOR},
      {attribute.has_g(), Proto::GRAPH},        {attribute.floats_size() > 0, Proto::FLOATS},
      {attribute.ints_size() > 0, Proto::INTS}, {attribute.strings_size() > 0, Proto::STRINGS}};
  const auto* set = std::ranges::find(fields, true, &std::pair<bool, Proto::Kind>::first);
  return attribute.type() != Proto::UNDEFINED || set == std::end(fields) ? attribute.type() : set->second;
}

std::string KindName(int kind) { return Proto::Kind_IsValid(kind) ? Proto::Kind_Name(kind) : StrCat(kind); }

}  // namespace

OnnxNode::OnnxNode(Scope& scope, const onnx::NodeProto& proto, int opset, Values inputs,
                   std::vector<NamedAttribute> attributes)
    : scope_(scope), proto_(proto), opset_(opset), inputs_(std::move(inputs)), attributes_(std::move(attributes)) {
  // Before opset 6, any operator could hint at which inputs to overwrite.
  if (opset < 6 && domain().empty()) Ignore("consumed_inputs");
}

std::string_view OnnxNode::domain() const { return DomainOf(proto_); }

std::string_view OnnxNode::op_type() const { return proto_.op_type(); }

size_t OnnxNode::output_count() const { return proto_.output_size(); }

bool OnnxNode::wants_output(size_t index) const {
  return index < output_count() && !proto_.output(static_cast<int>(index)).empty();
}

const Value& OnnxNode::input(size_t index) const {
  if (!optional_input(index)) Fail("input ", index, " is missing");
  return inputs_[index];
}

Value OnnxNode::optional_input(size_t index) const { return index < inputs_.size() ? inputs_[index] : Value(); }

bool OnnxNode::Has(std::string_view name) const {
  return std::ranges::count(attributes_, name, &NamedAttribute::name) > 0;
}

const Proto* OnnxNode::Read(std::string_view name, int type, bool required) {
  const auto found = std::ranges::find(attributes_, name, &NamedAttribute::name);
  if (found == attributes_.end()) {
    if (required) Fail("attribute ", Quoted(name), " is missing");
    return nullptr;
  }
  found->read = true;
  const int kind = KindOf(*found->proto);
  if (kind != type && kind != Proto::UNDEFINED)
    Fail("attribute ", Quoted(name), " has the type ", KindName(kind), ", not ", KindName(type));
  return found->proto;
}

int64_t OnnxNode::Int(std::string_view name, std::optional<int64_t> fallback) {
  const Proto* found = Read(name, Proto::INT, !fallback);
  return found ? found->i() : fallback.value_or(0);
}

float OnnxNode::Float(std::string_view name, std::optional<float> fallback) {
  const Proto* found = Read(name, Proto::FLOAT, !fallback);
  return found ? found->f() : fallback.value_or(0);
}

std::string OnnxNode::String(std::string_view name, std::optional<std::string_view> fallback) {
  const Proto* found = Read(name, Proto::STRING, !fallback);
  return found ? found->s() : std::string(fallback.value_or(""));
}

DataType OnnxNode::Dtype(std::string_view name, std::optional<DataType> fallback) {
  // Before opset 6, Cast names its type.
  const auto found = std::ranges::find(attributes_, name, &NamedAttribute::name);
  if (opset_ < 6 && found != attributes_.end() && KindOf(*found->proto) == Proto::STRING) {
    return ReadDtype(
        Choice(name, "UNDEFINED FLOAT UINT8 INT8 UINT16 INT16 INT32 INT64 STRING BOOL FLOAT16 DOUBLE UINT32 UINT64"));
  }
  // Some operators spell "the default" as 0.
  const int64_t number = Int(name, fallback ? std::optional<int64_t>(0) : std::nullopt);
  return number == 0 && fallback ? *fallback : ReadDtype(number);
}

int OnnxNode::ChoiceIndex(std::string_view name, const char* choices) {
  const nnacl::Choice<int> declared("", choices);
  const std::string given = String(name, nnacl::ChoiceName(declared, 0));
  for (int i = 0; !nnacl::ChoiceName(declared, i).empty(); ++i) {
    if (nnacl::ChoiceName(declared, i) == given) return i;
  }
  Unsupported("attribute ", Quoted(name), " is ", Quoted(given), ", which is none of: ", choices);
}

Integers OnnxNode::Ints(std::string_view name) {
  const Proto* found = Read(name, Proto::INTS);
  return found ? Integers(found->ints().begin(), found->ints().end()) : Integers();
}

std::vector<float> OnnxNode::Floats(std::string_view name) {
  const Proto* found = Read(name, Proto::FLOATS);
  return found ? std::vector(found->floats().begin(), found->floats().end()) : std::vector<float>();
}

std::vector<std::string> OnnxNode::Strings(std::string_view name) {
  const Proto* found = Read(name, Proto::STRINGS);
  return found ? std::vector(found->strings().begin(), found->strings().end()) : std::vector<std::string>();
}

Value OnnxNode::Tensor(std::string_view name) {
  const auto found = std::ranges::find(attributes_, name, &NamedAttribute::name);
  if (found == attributes_.end()) return {};
  if (found->proto->has_sparse_tensor()) return scope_.ConstantOf(Read(name, Proto::SPARSE_TENSOR)->sparse_tensor());
  return scope_.ConstantOf(Read(name, Proto::TENSOR)->t());
}

Type OnnxNode::TypeAttribute(std::string_view name) { return ReadType(Read(name, Proto::TYPE_PROTO, true)->tp()); }

void OnnxNode::Ignore(std::string_view name) {
  for (NamedAttribute& attribute : attributes_) attribute.read = attribute.read || attribute.name == name;
}

Values OnnxNode::Body(std::string_view name, const Values& arguments) {
  // A branch that is never taken is never imported, and is no attribute that was misunderstood.
  for (NamedAttribute& attribute : attributes_) attribute.read = attribute.read || attribute.proto->has_g();
  return scope_.ImportBody(Read(name, Proto::GRAPH, true)->g(), arguments);
}

std::function<Values(const Values&)> OnnxNode::Function(std::string_view name) {
  return [&body = Read(name, Proto::GRAPH, true)->g(), scope = scope_.WhileAlive()](const Values& arguments) {
    if (scope.expired()) Unsupported("it calls a function outside the graph that made it");
    return (*scope.lock())->ImportBody(body, arguments);
  };
}

std::vector<Attribute> OnnxNode::PlainAttributes() {
  std::vector<Attribute> all;
  for (const NamedAttribute& named : attributes_) {
    const std::string_view name = named.name;
    const auto add = [&](NnaclAttributeKind kind) -> Attribute& { return all.emplace_back(std::string(name), kind); };
    const int kind = KindOf(*named.proto);
    if (kind == Proto::INT || kind == Proto::INTS)
      add(NNACL_INTS).ints = kind == Proto::INT ? Integers{Int(name)} : Ints(name);
    if (kind == Proto::FLOAT || kind == Proto::FLOATS)
      add(NNACL_FLOATS).floats = kind == Proto::FLOAT ? std::vector{Float(name)} : Floats(name);
    if (kind == Proto::STRING) add(NNACL_TEXT).text = String(name);
    if (kind == Proto::STRINGS) {
      std::string& text = add(NNACL_TEXT).text;
      for (const std::string& part : Strings(name)) text.append(part).push_back('\0');
    }
    if (const Value tensor = kind == Proto::TENSOR ? Tensor(name) : Value(); tensor && IsFloat(tensor.dtype())) {
      const std::vector<double> numbers = tensor.numbers();
      add(NNACL_FLOATS).floats.assign(numbers.begin(), numbers.end());
    } else if (tensor) {
      add(NNACL_INTS).ints = tensor.integers();
    }
  }
  return all;
}

Type OnnxNode::DeclaredOutput(size_t index) const {
  const onnx::TypeProto* declared = scope_.Declaration(proto_.output(static_cast<int>(index)));
  if (!declared || declared->tensor_type().elem_type() == 0) return {};
  Type type = ReadType(*declared);
  // Declared sizes are often stale.
  if (type.shape) std::ranges::fill(*type.shape, Varying());
  return type;
}

const Options& OnnxNode::options() const { return scope_.state().options; }

Trainables* OnnxNode::trainables() const { return scope_.state().trainables; }

const std::string& OnnxNode::input_name(size_t index) const { return proto_.input(static_cast<int>(index)); }

void OnnxNode::Note(const std::string& sentence) {
  std::vector<std::string>& notes = scope_.state().notes;
  if (std::ranges::count(notes, sentence) == 0) notes.push_back(sentence);
}

void OnnxNode::CheckAllAttributesRead() const {
  const auto unread = std::ranges::find(attributes_, false, &NamedAttribute::read);
  if (unread != attributes_.end())
    Unsupported("Linnet does not understand its attribute ", Quoted(unread->name), " in opset ", opset_);
}

Values Importer::Apply(OnnxNode& node) const { return one ? Values{one(node)} : many(node); }

Value NonEmptyInput(const OnnxNode& node, size_t index) {
  const Value input = node.optional_input(index);
  return input && input.has_rank() && Product(input.shape()) == 0 ? Value() : input;
}

Value ListOperand(OnnxNode& node, const char* name, int since, size_t index) {
  if (node.opset() >= since) return node.optional_input(index);
  const Integers list = node.Ints(name);
  return list.empty() ? Value() : Constant(list);
}

}  // namespace linnet::converter
