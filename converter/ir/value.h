// The tensors of a graph, with what is known of them before the model runs.
#ifndef CONVERTER_IR_VALUE_H_
#define CONVERTER_IR_VALUE_H_

#include <concepts>
#include <functional>

#include "base/port/system.h"
#include "converter/ir/dim.h"
#include "converter/ir/failure.h"
#include "nnacl/core/tensor.h"

namespace linnet::converter {

class Node;
class Value;
struct Encoding;
struct Derivation;
struct Variable;
using Values = std::vector<Value>;
using Integers = std::vector<int64_t>;

enum class Container : uint8_t { kList, kOptional };

struct Type {
  DataType dtype = DataType_Undefined;
  // Empty if even the rank is unknown.
  std::optional<Sizes> shape;
  Format format = Format_Plain;
  // For handles: what each one refers to, or null if nothing was ever put in; and what callers see the vector as.
  std::shared_ptr<const Type> element;
  Container container = Container::kList;
  // It is only what an empty list says that it would hold, so it gives way when joined with another type.
  bool is_placeholder = false;

  bool operator==(const Type& other) const;
};

// "float32 [?,3]"
std::string ToString(const Type& type);

// In a type that stands for several values, a size that differs among them. Each Value gets a new unknown for it.
const Dim& Varying();

// What holds for a value that has either type. Fails if the element types differ.
Type Join(const Type& a, const Type& b);

// While it lives, this thread's arrays may take so many bytes together, and Allocate throws OverMemoryLimit beyond.
class MemoryScope {
 public:
  explicit MemoryScope(uint64_t limit);
  MemoryScope(const MemoryScope&) = delete;
  MemoryScope& operator=(const MemoryScope&) = delete;
  ~MemoryScope();

  static uint64_t Limit();
  // The bytes that this thread's arrays take now.
  static uint64_t Taken();

 private:
  uint64_t outer_limit_;
};

// A tensor that exists: its elements are row-major or in panels, and they never change.
struct Array {
  nnacl::Tensor tensor{};
  std::shared_ptr<const void> owner;

  // Zero-filled, for the caller to fill in before it is shared. Fails on a shape that is not valid.
  static Array Allocate(DataType dtype, nnacl::Dims shape, Format format = Format_Plain);
  // A copy of a contiguous tensor, with the bytes of its strings.
  static Array CopyOf(const nnacl::Tensor& tensor);
  Bytes bytes() const { return {tensor.data<std::byte>(), nnacl::ByteSize(tensor)}; }
};

// An input of a node.
struct Use {
  Node* node;
  size_t index;
};

// Ties a value to the imported graph through all passes: it is Transpose(imported value `id`, perm).
struct SourceTensor {
  size_t id;
  // Empty for the same order of axes.
  Integers perm;
  // Whether that is int8, and this is uint8 and larger by 128.
  bool is_offset = false;
};

struct ValueInfo {
  Type type;
  // The name of the ONNX tensor that it equals, if any.
  std::string name;
  std::optional<Array> constant;
  // A number written in a formula. It takes the type of the other operands.
  bool is_literal = false;
  // The elements of a short integer or bool tensor that is computed from shapes.
  std::optional<Sizes> elements;
  // Null for constants and for the inputs of graphs.
  Node* producer = nullptr;
  // Nodes of inner bodies are among them, and so is the node that returns a graph's outputs.
  std::vector<Use> uses;
  std::optional<SourceTensor> source_tensor;
  // For a float constant that the source model stored in fewer bits.
  std::shared_ptr<const Encoding> encoding;
  // For a constant that training will change: how it follows from the trainable weights, as which of the derivation's
  // outputs. Passes may compute with it, but must decide nothing by its elements.
  std::shared_ptr<const Derivation> derivation;
  size_t derivation_output = 0;
  // For a matrix that stands for a sequence of maps: their keys, as a JSON array with an entry for each column.
  std::string column_labels;
  // These two hold only while a model is imported. The first builds a function's body at the cursor, on its last
  // arguments. The second is the variable of which this is one value.
  std::function<Values(const Values&)> function;
  Variable* variable = nullptr;
  // For an input: whether it is to become state that the session keeps.
  bool becomes_state = false;
  // For a constant that is in the form which the file must have: nothing is folded from it.
  bool is_stored = false;
};

// A shared reference to a tensor of a graph. An empty one is an optional operand that is left out.
class Value {
 public:
  Value() = default;
  explicit Value(Type type);
  explicit Value(Array constant);
  Value(std::integral auto literal) : Value(Literal(static_cast<int64_t>(literal))) {}
  Value(std::floating_point auto literal) : Value(Literal(static_cast<double>(literal))) {}
  // Not inline, since every formula of every importer would compile the counting of references again.
  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();

  explicit operator bool() const { return info_ != nullptr; }
  // Whether they are the very same value.
  bool operator==(const Value& other) const { return info_ == other.info_; }
  ValueInfo* get() const { return info_.get(); }
  ValueInfo* operator->() const;

  const Type& type() const { return (*this)->type; }
  DataType dtype() const { return type().dtype; }
  bool has_rank() const { return type().shape.has_value(); }
  // These four fail if the rank is unknown. A negative axis counts from the end.
  const Sizes& shape() const;
  int rank() const { return static_cast<int>(shape().size()); }
  const Dim& dim(int64_t axis) const { return shape()[this->axis(axis)]; }
  int axis(int64_t axis) const;
  // Empty unless the size, or the whole shape, is the same in every run.
  std::optional<int64_t> static_dim(int64_t axis) const;
  std::optional<Integers> static_shape() const;

  bool is_constant() const { return info_ && info_->constant; }
  // These three fail unless it is a constant. The last two convert the elements, and refuse one with a derivation.
  const nnacl::Tensor& tensor() const;
  Integers integers() const;
  std::vector<double> numbers() const;
  // Empty unless it is a numeric constant of one element, without a derivation.
  std::optional<double> scalar() const;

 private:
  static Value Literal(int64_t number);
  static Value Literal(double number);

  std::shared_ptr<ValueInfo> info_;
};

// Constants belong to no graph. All of these copy the data.
Value Constant(DataType dtype, const Integers& shape, const void* data);
Value Constant(const Integers& vector);
Value Constant(const std::vector<float>& vector);
Value Constant(const std::vector<double>& vector);
Value Constant(const std::vector<std::string>& vector);

bool IsFloat(DataType dtype);

// The elements of a short integer or bool tensor, as far as they are known. Empty for any other tensor.
std::optional<Sizes> ElementsOf(const Value& value);

}  // namespace linnet::converter

#endif  // CONVERTER_IR_VALUE_H_
