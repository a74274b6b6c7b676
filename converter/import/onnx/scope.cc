#include "converter/import/onnx/scope.h"

#include "converter/import/onnx/any_rank.h"
#include "converter/import/onnx/tensors.h"

namespace linnet::converter {
namespace {

// Loop bodies are imported again until their shapes settle, which nesting could make endless.
constexpr int64_t kMaxImportedNodes = 4 * kMaxSourceNodes;

// How far past an If a trial import looks. A wrong rank is refused within a few nodes, or never.
constexpr size_t kMaxTrialNodes = 128;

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
    : state_(state), outer_(outer), call_(outer ? outer->call_ : nullptr), graph_(&graph) {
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

const onnx::TypeProto* Scope::Declaration(std::string_view name) const {
  if (graph_ && declarations_.empty()) declarations_ = DeclaredTypes(*graph_);
  const auto found = declarations_.find(name);
  return found == declarations_.end() ? nullptr : found->second;
}

void Scope::Import(Nodes nodes) {
  for (; !nodes.empty(); nodes = nodes.subspan(1)) {
    const onnx::NodeProto* node = nodes.front();
    if (++state_.imported_nodes > kMaxImportedNodes)
      Unsupported("its loops nest too deeply for their shapes to settle");
    state_.on_node();
    const auto source = std::make_shared<SourceNode>(SourceOf(*node));
    if (call_) source->name = StrCat(call_->name, "/", source->name);
    const Cursor cursor(Cursor::Current().next, {{source}});
    Within([&] { return ToString(*source); },
           [&] { BindOutputs(*node, WithoutImpossibleBranch(ImportNode(*node, source->name), nodes)); });
  }
}

// PyTorch exports squeeze(axis) as an If whose branches differ in rank, though what follows takes only one of them.
// Without the other, ranks stay known.
Values Scope::WithoutImpossibleBranch(const Values& outputs, Nodes nodes) const {
  Node* choice = outputs.empty() || !outputs[0] ? nullptr : outputs[0]->producer;
  if (state_.is_trial || !choice || choice->type != PrimType_If || choice->outputs != outputs) return outputs;
  // An If that another node made has readers already.
  const bool is_new = !Cursor::Current().inserted.empty() && Cursor::Current().inserted.back() == choice;
  if (!is_new || std::ranges::all_of(outputs, &Value::has_rank)) return outputs;
  const std::optional<Failure> yes = TryBranch(choice->bodies[0]->outputs(), nodes),
                               no = TryBranch(choice->bodies[1]->outputs(), nodes);
  if (yes && !no) return KeepBranch(*choice, 1, *yes);
  return no && !yes ? KeepBranch(*choice, 0, *no) : outputs;
}

std::optional<Failure> Scope::TryBranch(const Values& outputs, Nodes nodes) const {
  Graph scratch;
  const Cursor cursor(scratch.result(), {});
  Scope scope(state_, this);
  for (const Value& output : outputs) scratch.inputs.emplace_back(output.type());
  std::optional<Failure> problem;
  state_.is_trial = true;
  try {
    scope.BindOutputs(*nodes.front(), scratch.inputs);
    scope.Import(nodes.subspan(1, std::min(nodes.size() - 1, kMaxTrialNodes)));
  } catch (const Failure& failure) {
    if (failure.code == Code::kInvalidModel) problem = failure;
  }
  state_.is_trial = false;
  return problem;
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
  for (const std::string_view name : NamesOf(body.output()))
    outputs.push_back(state_.high_rank.Ordinary(scope.Find(name)));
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

Values Scope::ImportNode(const onnx::NodeProto& node, const std::string& name) {
  Values inputs, outputs;
  for (const std::string& input : node.input()) inputs.push_back(input.empty() ? Value() : Find(input));
  if (const onnx::FunctionProto* function = state_.library.FindFunction(node)) {
    outputs = Inline({*function, AttributesOf(node), name}, inputs);
  } else {
    const Importer* importer = state_.library.ImporterOf(node);
    if (!importer || !importer->supported()) Unsupported("Linnet cannot convert this operator");
    const int opset = state_.library.Opset(DomainOf(node), call_ ? &call_->function : nullptr);
    OnnxNode view(*this, node, opset, std::move(inputs), AttributesOf(node));
    const Value high_rank = state_.high_rank.Import(view, *importer);
    if (high_rank) view.CheckAllAttributesRead();
    outputs = high_rank ? Values{high_rank} : ImportForAnyRank(view, *importer);
  }
  return outputs;
}

void Scope::BindOutputs(const onnx::NodeProto& node, const Values& outputs) {
  for (int i = 0; i < node.output_size(); ++i) {
    if (node.output(i).empty()) continue;
    if (i >= std::ssize(outputs) || !outputs[i])
      Unsupported("Linnet cannot compute its output ", i, ", ", Quoted(node.output(i)));
    Bind(node.output(i), outputs[i]);
  }
}

}  // namespace linnet::converter
