// Variables and hash tables.
#include "converter/import/tflite/state.h"

#include "converter/import/tflite/node.h"
#include "converter/ir/invocation.h"
#include "nnacl/ops/tensor/search.h"

namespace linnet::converter::tflite {
namespace {

enum StateOperator { kCallOnce = 129, kVarHandle = 142, kReadVariable = 143, kAssignVariable = 144 };

// Even a tiny file may so have a cache of zeros with a billion elements.
constexpr int64_t kElementsPerStep = 64;

// Folding leaves large results, such as a cache full of zeros, to the run. A first value must be computed now.
class Evaluator {
 public:
  explicit Evaluator(const File& file) : file_(file) {}

  Value operator()(const Value& x, int depth = 0) {
    constexpr int kMaxDepth = 64;
    // One value that is not zeros goes into the file, so each of its elements counts for more.
    constexpr int64_t kComputedPerStep = 4;
    if (!x || x.is_constant()) return x;
    if (const auto known = results_.find(x.get()); known != results_.end()) return known->second.second;
    const Node* node = x->producer;
    const std::optional<Integers> shape = x.static_shape();
    if (!node || !node->bodies.empty() || !shape || depth == kMaxDepth)
      Unsupported("it initialises state with what is not constant");
    if (!nnacl::IsValidShape(*shape)) Fail("it initialises state with a tensor that is too large");
    file_.Spend(nnacl::MakeTensor(x.dtype(), *shape).count() / kComputedPerStep);
    Values inputs;
    for (const Value& input : node->inputs()) inputs.push_back((*this)(input, depth + 1));
    const Arrays results = Evaluate(node->type, Samples(inputs), node->attributes, node->outputs.size());
    const Value result(results[std::ranges::find(node->outputs, x) - node->outputs.begin()]);
    return (results_[x.get()] = {x, result}).second;
  }

 private:
  const File& file_;
  // With the value itself, so that no other takes its address.
  std::unordered_map<const ValueInfo*, std::pair<Value, Value>> results_;
};

Value HandleOf(Program& program, const format::Operator& op) {
  const auto& options = OptionsOf<format::VarHandle>(op);
  const std::string container = TextOf(options.container()), name = TextOf(options.name());
  program.file().Spend(container.size() + name.size());
  return program.Handle(container.empty() ? name : StrCat(container, "/", name));
}

Resource& ResourceOf(const TfNode& node) {
  if (!IsResource(node.declared_input(0).tensor)) Fail("its first input is no variable or table");
  return node.scope().program().ResourceOf(node.input(0));
}

Value ImportVarHandle(const TfNode& node) { return HandleOf(node.scope().program(), node.op()); }

Value ImportRead(const TfNode& node) {
  const Resource& variable = ResourceOf(node);
  if (!variable.value) Fail("it reads the variable ", Quoted(variable.name), ", which has no value");
  return variable.value;
}

Values ImportAssign(const TfNode& node) {
  Resource& variable = ResourceOf(node);
  const Value value = node.input(1);
  if (variable.value && variable.value.dtype() != value.dtype()) Fail("it changes the type of ", Quoted(variable.name));
  variable.value = node.scope().program().is_initializing ? Evaluator(node.file())(value) : value;
  return {};
}

// DeclareState has run it.
Values ImportCallOnce(const TfNode& node) {
  if (node.scope().program().is_initializing) Fail("an initialisation calls itself or another");
  return {};
}

Value ImportHashTable(const TfNode& node) {
  return node.scope().program().Handle(StrCat("hash table ", node.options<format::HashTable>().id()));
}

// Only the first import counts, and of equal keys the first.
Values ImportEntries(const TfNode& node) {
  Resource& table = ResourceOf(node);
  if (table.keys) return {};
  Evaluator evaluated(node.file());
  const Value keys = Reshape(evaluated(node.input(1)), {-1}), values = Reshape(evaluated(node.input(2)), {-1});
  if (keys.shape() != values.shape()) Fail("it has other numbers of keys and of values");
  const Value firsts(Evaluate(PrimType_Unique, Samples({keys}), {{nnacl::kSorted, true}}, 3)[0]);
  table.keys = evaluated(Gather(keys, firsts));
  table.values = evaluated(Gather(values, firsts));
  return {};
}

Value ImportFind(const TfNode& node) {
  const Resource& table = ResourceOf(node);
  const Value queries = node.input(1), fallback = Reshape(Slice(Reshape(node.input(2), {-1}), {0}, {1}), Integers{});
  if (!table.keys) Fail("nothing has filled its table");
  const Values found = EmitMany(PrimType_HashtableLookup, {Reshape(queries, {-1}), table.keys, table.values}, {}, 2);
  return ReshapeExactly(Select(Cast(found[1], DataType_Bool), found[0], fallback), ShapeOf(queries));
}

Value ImportTableSize(const TfNode& node) {
  const Value keys = ResourceOf(node).keys;
  return keys ? SizeOf(keys, 0) : Constant(Integers{0});
}

// As LiteRT resets a variable: to zero bits, or for int8 to the zero point. One that is no constant stands for zeros.
Value FirstValue(const Declared& declared) {
  const Integers shape = declared.file.ShapeOf(declared.tensor);
  const int64_t fill = declared.dtype() == DataType_Int8 ? declared.Zero(DataType_Int8).integers()[0] : 0;
  declared.file.Spend(nnacl::MakeTensor(DataType_Int8, shape).count() / kElementsPerStep);
  if (fill == 0) return Value(Type{declared.dtype(), Sizes(shape.begin(), shape.end())});
  return Evaluator(declared.file)(Expand(Scalar(DataType_Int8, fill), shape));
}

void FindVariables(Program& program, uint32_t subgraph) {
  const File& file = program.file();
  const format::Subgraph& graph = file.subgraph(subgraph);
  const Scope scope(program, subgraph);
  const Indices inputs = file.Read(graph.inputs());
  const std::unordered_set<uint32_t> given(inputs.begin(), inputs.end());
  for (uint32_t i = 0; i < flatbuffers::VectorLength(graph.tensors()); ++i) {
    if (!TensorOf(graph, i).is_variable() || given.contains(i)) continue;
    Resource& variable = program.VariableOf(subgraph, i);
    variable.value = FirstValue(scope.Declaration(i));
    if (const std::string name = TextOf(TensorOf(graph, i).name()); !name.empty()) variable.name = name;
    file.Spend(variable.name.size());
  }
  // One that nothing initialises takes its type from the first access.
  std::unordered_map<uint32_t, Resource*> handles;
  for (const uint32_t index : AllOperators(graph)) {
    const format::Operator& op = OperatorAt(graph, index);
    const int number = NumberOf(file.CodeOf(op));
    Indices operands = file.Read(op.inputs());
    std::ranges::copy(file.Read(op.outputs()), std::back_inserter(operands));
    if (number == kVarHandle && operands.size() == 1) handles[operands[0]] = &program.ResourceOf(HandleOf(program, op));
    if ((number != kReadVariable && number != kAssignVariable) || operands.size() != 2) continue;
    if (Resource* variable = handles[operands[0]]; variable && !variable->value)
      variable->value = FirstValue(scope.Declaration(operands[1]));
  }
}

const Importers kStateImporters{
    {kAssignVariable, "ASSIGN_VARIABLE", ImportAssign, Form::kStored, "A variable is state of the session."},
    {kCallOnce, "CALL_ONCE", ImportCallOnce, Form::kStored, "The converter evaluates it."},
    {136, "HASHTABLE", ImportHashTable, Form::kStored},
    {137, "HASHTABLE_FIND", ImportFind, Form::kStored},
    {138, "HASHTABLE_IMPORT", ImportEntries, Form::kStored, "The entries are constants."},
    {139, "HASHTABLE_SIZE", ImportTableSize, Form::kStored},
    {kReadVariable, "READ_VARIABLE", ImportRead, Form::kStored},
    {kVarHandle, "VAR_HANDLE", ImportVarHandle, Form::kStored},
};

}  // namespace

void DeclareState(Program& program, const Indices& used, const VaryingTypes& varying, Variables& variables) {
  const File& file = program.file();
  std::unordered_set<uint32_t> uncalled(used.begin(), used.end());
  program.is_initializing = true;
  for (const uint32_t subgraph : used) {
    for (const uint32_t index : AllOperators(file.subgraph(subgraph))) {
      const format::Operator& op = OperatorAt(file.subgraph(subgraph), index);
      const uint32_t body = OptionsOf<format::CallOnce>(op).body();
      if (NumberOf(file.CodeOf(op)) == kCallOnce && uncalled.erase(body) > 0) program.Call(body, {});
    }
  }
  program.is_initializing = false;
  for (const uint32_t subgraph : used) FindVariables(program, subgraph);
  std::unordered_set<std::string> names;
  for (Resource& resource : program.resources()) {
    if (!resource.value) continue;
    const auto seen = varying.find(resource.name);
    const Type type = seen == varying.end() ? resource.value.type() : seen->second;
    std::string name = resource.name.empty() ? "variable" : resource.name;
    while (!names.insert(name).second) name += StrCat("_", names.size());
    const auto is_zero = [](std::byte byte) { return byte == std::byte(); };
    const bool is_all_zeros =
        resource.value.is_constant() && std::ranges::all_of(resource.value->constant->bytes(), is_zero);
    resource.value = variables.Declare(name, is_all_zeros ? Value(resource.value.type()) : resource.value, type);
    resource.variable = resource.value->variable;
  }
}

}  // namespace linnet::converter::tflite
