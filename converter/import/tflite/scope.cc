#include "converter/import/tflite/scope.h"

#include <numeric>

#include "converter/import/tflite/constants.h"
#include "converter/import/tflite/custom.h"
#include "converter/import/tflite/node.h"

namespace linnet::converter::tflite {
namespace {

constexpr int kMaxSubgraphDepth = 32;
// About the time that a node takes to build, against that of reading a byte.
constexpr size_t kStepsPerOperator = 128;

}  // namespace

Values Program::Call(uint32_t subgraph, const Values& arguments) {
  if (depth_ == kMaxSubgraphDepth)
    Unsupported("a subgraph calls itself, or calls nest more than ", kMaxSubgraphDepth, " deep");
  struct Level {
    ~Level() { --depth; }
    int& depth;
  } const level{++depth_};
  const format::Subgraph& graph = file_.subgraph(subgraph);
  const Indices inputs = file_.Read(graph.inputs());
  if (inputs.size() != arguments.size())
    Fail("subgraph ", subgraph, " takes ", inputs.size(), " inputs, and gets ", arguments.size());
  Scope scope(*this, subgraph);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (scope.Declaration(inputs[i]).dtype() != arguments[i].dtype())
      Fail("input ", i, " of subgraph ", subgraph, " has another type than ", nnacl::NameOf(arguments[i].dtype()));
    scope.Bind(inputs[i], arguments[i]);
  }
  scope.Import(AllOperators(graph));
  Values results;
  for (const uint32_t output : file_.Read(graph.outputs()))
    results.push_back(scope.Declaration(output).Stored(scope.Find(output)));
  return results;
}

Value Program::ConstantAt(const format::Tensor& tensor) {
  Value& constant = constants_[{tensor.buffer(), DtypeOf(tensor), file_.ShapeOf(tensor), tensor.sparsity()}];
  return constant ? constant : constant = ConstantOf(file_, tensor);
}

Value Program::Handle(const std::string& name) {
  const auto [entry, is_new] = numbers_.try_emplace(name, resources_.size());
  if (is_new) resources_.push_back({name});
  return Scalar(DataType_Int64, entry->second);
}

Resource& Program::ResourceOf(const Value& handle) {
  const double number = handle.scalar().value_or(-1);
  if (handle.dtype() != DataType_Int64 || number < 0 || number >= static_cast<double>(resources_.size()))
    Unsupported("its variable or table is not the same one in every run");
  return resources_[static_cast<size_t>(number)];
}

Resource& Program::VariableOf(uint32_t subgraph, uint32_t tensor) {
  return ResourceOf(Handle(StrCat("tensor ", tensor, " of subgraph ", subgraph)));
}

Values Program::State() const {
  file_.Spend(resources_.size());
  Values values;
  for (const Resource& resource : resources_) {
    if (resource.value) values.push_back(resource.value);
  }
  return values;
}

void Program::SetState(std::span<const Value> values) {
  if (values.size() != State().size()) Unsupported("it gives a variable its first value within a branch or a loop");
  auto next = values.begin();
  for (Resource& resource : resources_) {
    if (resource.value) resource.value = *next++;
  }
}

bool Program::MayAssign(Indices subgraphs) const {
  std::unordered_set<uint32_t> seen;
  while (!subgraphs.empty()) {
    const uint32_t index = subgraphs.back();
    subgraphs.pop_back();
    if (!seen.insert(index).second) continue;
    const format::Subgraph& graph = file_.subgraph(index);
    for (const uint32_t node : AllOperators(graph)) {
      const format::Operator& op = OperatorAt(graph, node);
      const auto is_variable = [&](uint32_t input) {
        return input != kLeftOut && TensorOf(graph, input).is_variable();
      };
      // An operator without results is there for its effect.
      if (file_.Read(op.outputs()).empty() || std::ranges::any_of(file_.Read(op.inputs()), is_variable)) return true;
      std::ranges::copy(file_.BodiesOf(op), std::back_inserter(subgraphs));
    }
  }
  return false;
}

Scope::Scope(Program& program, uint32_t subgraph)
    : program_(program), index_(subgraph), graph_(file().subgraph(subgraph)) {}

Value Scope::Find(uint32_t tensor) {
  if (const auto bound = bindings_.find(tensor); bound != bindings_.end()) return bound->second;
  const format::Tensor& declared = TensorOf(graph_, tensor);
  return Within([&] { return StrCat("tensor ", tensor, " ", Quoted(TextOf(declared.name()))); },
                [&] {
                  Value value = declared.is_variable() ? program_.VariableOf(index_, tensor).value
                                                       : program_.ConstantAt(declared);
                  if (!value) Fail("it has no data, and nothing computes it before it is read");
                  return value;
                });
}

Value Scope::Real(uint32_t tensor) {
  const Declared declared = Declaration(tensor);
  const Value x = Find(tensor);
  if (bindings_.contains(tensor) || declared.tensor.is_variable()) return declared.Real(x);
  Value& kept = program_.RealConstantAt(declared.tensor);
  Value real = kept ? kept : declared.Real(x);
  // One that did not fold belongs to the body that it was built in.
  if (real.is_constant()) kept = real;
  return real;
}

void Scope::Update(uint32_t tensor, const Value& stored) {
  if (!TensorOf(graph_, tensor).is_variable()) return;
  (bindings_.contains(tensor) ? bindings_[tensor] : program_.VariableOf(index_, tensor).value) = stored;
}

void Scope::Import(const Indices& operators) {
  file().Spend(kStepsPerOperator * (1 + operators.size()));
  for (const uint32_t input : file().Read(graph_.inputs())) computed_.insert(input);
  for (const uint32_t index : operators) {
    const format::Operator& op = OperatorAt(graph_, index);
    const auto source =
        std::make_shared<SourceNode>(SourceNode{NodeName(file(), graph_, op), NameOf(file().CodeOf(op))});
    const Cursor cursor(Cursor::Current().next, {{source}});
    Within([&] { return ToString(*source); }, [&] { ImportOperator(op); });
    file().Spend(kStepsPerOperator * cursor.inserted.size());
  }
}

void Scope::ImportOperator(const format::Operator& op) {
  const Importer* importer = FindImporter(file().CodeOf(op));
  const Values results = TfNode(*this, op, importer ? importer->form : Form::kStored).Run([&](const TfNode& node) {
    if (!importer) return ImportCustom(node);
    return importer->one ? Values{importer->one(node)} : importer->many(node);
  });
  const Indices outputs = file().Read(op.outputs());
  for (size_t i = 0; i < outputs.size(); ++i) {
    const format::Tensor& declared = TensorOf(graph_, outputs[i]);
    if (!computed_.insert(outputs[i]).second)
      Fail("its output ", Quoted(TextOf(declared.name())), " has a value already");
    if (!file().Buffer(declared.buffer()).empty()) Fail("its output ", i, " is a constant");
    if (!results[i]) continue;
    if (declared.is_variable()) {
      Update(outputs[i], Declaration(outputs[i]).Stored(results[i]));
    } else if (bindings_.try_emplace(outputs[i], results[i]).second && results[i]->producer &&
               results[i]->name.empty()) {
      results[i]->name = NodeName(file(), graph_, op);
    }
  }
}

std::string NodeName(const File& file, const format::Subgraph& graph, const format::Operator& op) {
  if (flatbuffers::VectorLength(op.outputs()) == 0) return NameOf(file.CodeOf(op));
  const uint32_t output = op.outputs()->Get(0);
  const std::string name = TextOf(TensorOf(graph, output).name());
  file.Spend(name.size());
  // TensorFlow joins the names of all that it has fused.
  return name.empty() ? StrCat("tensor_", output) : name.substr(0, name.find(';'));
}

Indices AllOperators(const format::Subgraph& graph) {
  Indices all(flatbuffers::VectorLength(graph.operators()));
  std::iota(all.begin(), all.end(), 0);
  return all;
}

}  // namespace linnet::converter::tflite
