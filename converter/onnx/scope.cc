#include "converter/onnx/scope.h"

#include "converter/onnx/tensors.h"

namespace linnet::converter {
namespace {

// Loop bodies are imported again until their shapes settle, which nesting could make endless.
constexpr int64_t kMaxImportedNodes = 4 * kMaxSourceNodes;

const onnx::AttributeProto* FindAttribute(const std::vector<OnnxNode::NamedAttribute>& attributes,
                                          std::string_view name) {
  const auto found = std::ranges::find(attributes, name, &OnnxNode::NamedAttribute::name);
  return found == attributes.end() ? nullptr : found->proto;
}

}  // namespace

template <typename Proto>
Value Scope::ConstantOf(const Proto& tensor) const {
  Value& constant = state_.constants[&tensor];
  if (!constant) constant = ReadTensor(tensor, state_.file);
  return constant;
}
template Value Scope::ConstantOf(const onnx::TensorProto&) const;
template Value Scope::ConstantOf(const onnx::SparseTensorProto&) const;

Scope::Scope(ImportState& state, const onnx::GraphProto& graph, const Scope* outer)
    : state_(state), outer_(outer), call_(outer ? outer->call_ : nullptr) {
  const auto declare = [this](const std::string& name, const auto& tensor) {
    initializers_[name] = [this, &name, &tensor] {
      Value constant = Within([&] { return "initializer " + Quoted(name); }, [&] { return ConstantOf(tensor); });
      constant->name = name;
      return constant;
    };
  };
  for (const onnx::TensorProto& tensor : graph.initializer()) declare(tensor.name(), tensor);
  for (const onnx::SparseTensorProto& tensor : graph.sparse_initializer()) declare(tensor.values().name(), tensor);
}

void Scope::Bind(std::string_view name, const Value& value) {
  // The names within a function are not the model's: every call has them again.
  if (values_.emplace(name, value).second && value && !call_ && value->name.empty()) value->name = name;
}

Value Scope::Find(std::string_view name) const {
  if (const auto found = values_.find(name); found != values_.end()) return found->second;
  if (const auto found = initializers_.find(name); found != initializers_.end()) return found->second();
  if (!outer_) Fail("it reads ", Quoted(name), ", which nothing computes");
  return outer_->Find(name);
}

void Scope::Import(const Schedule& schedule) {
  for (const onnx::NodeProto* node : schedule.nodes) {
    if (++state_.imported_nodes > kMaxImportedNodes)
      Unsupported("its loops nest too deeply for their shapes to settle");
    state_.on_node();
    const auto source = std::make_shared<SourceNode>(SourceOf(*node));
    if (call_) source->name = StrCat(call_->name, "/", source->name);
    const Cursor cursor(Cursor::Current().next, {{source}});
    Within([&] { return ToString(*source); }, [&] { ImportNode(*node, source->name); });
  }
}

Values Scope::ImportBody(const onnx::GraphProto& body, const Values& arguments) const {
  Scope scope(state_, body, this);
  Names inputs = NamesOf(body.input());
  if (inputs.size() > arguments.size())
    std::erase_if(inputs, [&](std::string_view name) { return scope.initializers_.contains(name); });
  if (inputs.size() != arguments.size()) Fail("its body takes ", inputs.size(), " inputs, and gets ", arguments.size());
  for (size_t i = 0; i < inputs.size(); ++i) scope.Bind(inputs[i], arguments[i]);
  scope.Import(state_.scheduler.Of(body));
  Values outputs;
  for (const std::string_view name : NamesOf(body.output())) outputs.push_back(scope.Find(name));
  return outputs;
}

Scope::AttributeList Scope::AttributesOf(const onnx::NodeProto& node) const {
  AttributeList attributes;
  NameSet names;
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    if (!names.insert(attribute.name()).second) Fail("attribute ", Quoted(attribute.name()), " is set twice");
    const std::string& reference = attribute.ref_attr_name();
    if (!reference.empty() && !call_)
      Fail("attribute ", Quoted(attribute.name()), " refers to a function's, outside of any");
    const onnx::AttributeProto* value = reference.empty() ? &attribute : FindAttribute(call_->attributes, reference);
    if (value) attributes.push_back({attribute.name(), value});
  }
  return attributes;
}

Values Scope::Inline(const Call& given, const Values& arguments) const {
  const onnx::FunctionProto& function = given.function;
  Call call = given;
  NameSet declared(function.attribute().begin(), function.attribute().end());
  for (const onnx::AttributeProto& fallback : function.attribute_proto()) {
    declared.insert(fallback.name());
    call.attributes.push_back({fallback.name(), &fallback});
  }
  for (const OnnxNode::NamedAttribute& attribute : given.attributes) {
    if (!declared.contains(attribute.name)) Unsupported("the function has no attribute ", Quoted(attribute.name));
  }
  if (std::ssize(arguments) > function.input_size())
    Fail("it has ", arguments.size(), " inputs, and the function takes ", function.input_size());
  Scope scope(state_, call);
  for (int i = 0; i < function.input_size(); ++i)
    scope.Bind(function.input(i), i < std::ssize(arguments) ? arguments[i] : Value());
  scope.Import(state_.scheduler.Of(function));
  Values outputs;
  for (const std::string& name : function.output()) outputs.push_back(scope.Find(name));
  return outputs;
}

void Scope::ImportNode(const onnx::NodeProto& node, const std::string& name) {
  Values inputs, outputs;
  for (const std::string& input : node.input()) inputs.push_back(input.empty() ? Value() : Find(input));
  if (const onnx::FunctionProto* function = state_.library.FindFunction(node)) {
    outputs = Inline({*function, AttributesOf(node), name}, inputs);
  } else {
    const Importer* importer = FindImporter(DomainOf(node), node.op_type());
    if (!importer || !importer->supported()) Unsupported("Linnet cannot convert this operator");
    std::vector<bool> wanted;
    for (const std::string& output : node.output()) wanted.push_back(!output.empty());
    const int opset = state_.library.Opset(DomainOf(node), call_ ? &call_->function : nullptr);
    OnnxNode view(*this, node.op_type(), opset, std::move(inputs), std::move(wanted), AttributesOf(node));
    outputs = importer->one ? Values{importer->one(view)} : importer->many(view);
    view.CheckAllAttributesRead();
  }
  for (int i = 0; i < node.output_size(); ++i) {
    if (node.output(i).empty()) continue;
    if (i >= std::ssize(outputs) || !outputs[i])
      Unsupported("Linnet cannot compute its output ", i, ", ", Quoted(node.output(i)));
    Bind(node.output(i), outputs[i]);
  }
}

}  // namespace linnet::converter
