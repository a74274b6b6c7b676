// Builds subgraphs in the place of their calls, and keeps what they share: constants, variables and hash tables.
#ifndef CONVERTER_IMPORT_TFLITE_SCOPE_H_
#define CONVERTER_IMPORT_TFLITE_SCOPE_H_

#include <map>

#include "converter/import/common/variables.h"
#include "converter/import/tflite/quantization.h"

namespace linnet::converter::tflite {

// A variable or a hash table.
struct Resource {
  std::string name;
  // A variable's value at the cursor, in the file's type. Empty until it has one.
  Value value;
  // Null unless the session keeps it.
  Variable* variable = nullptr;
  // A hash table's entries, by ascending key.
  Value keys, values;
};

class Program {
 public:
  explicit Program(const File& file) : file_(file) {}

  const File& file() const { return file_; }
  // The results of a subgraph. Both they and the arguments are in the file's types.
  Values Call(uint32_t subgraph, const Values& arguments);
  // Empty for a tensor without data. Tensors that share a buffer share the constant.
  Value ConstantAt(const format::Tensor& tensor);
  // Where its real numbers are kept.
  Value& RealConstantAt(const format::Tensor& tensor) { return real_constants_[&tensor]; }

  // A constant that stands for the resource with that name.
  Value Handle(const std::string& name);
  // Fails unless `handle` is one of those.
  Resource& ResourceOf(const Value& handle);
  Resource& VariableOf(uint32_t subgraph, uint32_t tensor);
  std::deque<Resource>& resources() { return resources_; }

  // The values of all variables that have one. Branches and loops hand them on with their own results.
  Values State() const;
  void SetState(std::span<const Value> values);
  // Whether these subgraphs, or any that they run, can change a variable.
  bool MayAssign(Indices subgraphs) const;

  // While it is true, the subgraphs that run only once are being evaluated.
  bool is_initializing = false;

 private:
  const File& file_;
  std::map<std::tuple<uint32_t, DataType, Integers, const format::Sparsity*>, Value> constants_;
  std::unordered_map<const format::Tensor*, Value> real_constants_;
  std::deque<Resource> resources_;
  std::map<std::string, int64_t> numbers_;
  int depth_ = 0;
};

// The tensors of one call of a subgraph.
class Scope {
 public:
  Scope(Program& program, uint32_t subgraph);

  Program& program() const { return program_; }
  const File& file() const { return program_.file(); }
  Declared Declaration(uint32_t tensor) const { return {file(), graph_, TensorOf(graph_, tensor)}; }

  void Bind(uint32_t tensor, const Value& value) { bindings_[tensor] = value; }
  // In either integer form, and as real numbers. Each fails unless the tensor has a value by now.
  Value Find(uint32_t tensor);
  Value Real(uint32_t tensor);
  // Does nothing unless it is a variable.
  void Update(uint32_t tensor, const Value& stored);

  // Inputs keep their values, also where a cut has left the operator that computes one.
  void Import(const Indices& operators);

 private:
  void ImportOperator(const format::Operator& op);

  Program& program_;
  const uint32_t index_;
  const format::Subgraph& graph_;
  std::unordered_map<uint32_t, Value> bindings_;
  std::unordered_set<uint32_t> computed_;
};

// TFLite's operators have no names, so each takes that of its first output.
std::string NodeName(const File& file, const format::Subgraph& graph, const format::Operator& op);

// Of all a subgraph's operators.
Indices AllOperators(const format::Subgraph& graph);

}  // namespace linnet::converter::tflite

#endif  // CONVERTER_IMPORT_TFLITE_SCOPE_H_
