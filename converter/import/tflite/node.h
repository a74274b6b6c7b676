// What an importer of a TFLite operator sees, and how it registers. Each file of importers ends with its table:
//   const Importers kArrayImporters{{22, "RESHAPE", ImportReshape, Form::kMoved}};
#ifndef CONVERTER_IMPORT_TFLITE_NODE_H_
#define CONVERTER_IMPORT_TFLITE_NODE_H_

#include "converter/import/tflite/quantization.h"
#include "converter/ir/formulas.h"
#include "converter/ir/operands.h"

namespace linnet::converter::tflite {

class Scope;

// How an importer sees quantised operands, and gives quantised results.
enum class Form : uint8_t {
  kReal,
  // As integers that it only moves about. A complex tensor comes as its real parts, and then again as the others.
  kMoved,
  // In the file's own types.
  kStored,
  // As kReal, but the results are float32 whatever the file says.
  kFloatResults,
};

class TfNode {
 public:
  TfNode(Scope& scope, const format::Operator& op, Form form);

  Scope& scope() const { return scope_; }
  const File& file() const;
  const format::Operator& op() const { return op_; }
  template <typename Table>
  const Table& options() const {
    return OptionsOf<Table>(op_);
  }
  template <typename Element>
  Integers List(const flatbuffers::Vector<Element>* list) const {
    return file().template Read<int64_t>(list);
  }

  size_t input_count() const { return inputs_.size(); }
  size_t output_count() const { return outputs_.size(); }
  bool Has(size_t input) const { return input < inputs_.size() && inputs_[input] != kLeftOut; }
  // Each fails if there is none.
  Declared declared_input(size_t index) const;
  Declared declared_output(size_t index = 0) const;
  Value input(size_t index) const { return InputAs(index, form_); }
  Value InputAs(size_t index, Form form) const;
  Value optional_input(size_t index) const { return Has(index) ? input(index) : Value(); }
  Values inputs(size_t first = 0) const;
  // An operand that holds sizes or axes, as an int64 vector.
  Value Vector(size_t index) const;

  // The weights of a layer on input `x`, as real numbers.
  Value Weight(size_t index, size_t x = 0) const;
  // A layer's optional bias. An integer one has the product of those two operands' scales.
  Value Bias(size_t index, size_t x = 0, size_t weight = 1) const;

  // Gives a variable input its next value, from real numbers.
  void Update(size_t index, const Value& real) const;

  // Imports the node, and gives its results in an integer form of each output. Those that it lacks are empty.
  Values Run(const std::function<Values(const TfNode&)>& import);

 private:
  Scope& scope_;
  const format::Operator& op_;
  const Form form_;
  const Indices inputs_, outputs_;
  // Which part of complex operands the importer sees, for Form::kMoved.
  int64_t part_ = 0;
};

enum FusedActivation { kNone, kRelu, kReluWithinOne, kRelu6, kTanh, kSignBit };

// LiteRT's recurrent and hybrid kernels apply any activation, and its others only a clamp.
Value Activated(const Value& x, int activation);
Value Clamped(const Value& x, int activation);

// Part 0 of a complex tensor is the real one.
Value PartOf(const Value& complex, int64_t part);
Value Complex(const Value& real, const Value& imaginary);

// From a pair for each axis, to all beginnings and then all ends.
Value PadsOfPairs(const Value& pairs);
// Of a row-major tensor of that shape.
Value StridesOf(const Value& shape);

// A list may name an axis twice, also once from each end.
Value DistinctAxes(const Value& x, const Value& axes);

// What `along(axis)` gives, for an axis of `x` that may be computed.
Values ForAxis(const Value& x, const Value& axis, const std::function<Values(int64_t)>& along);

// In a type whose updates a scatter can add up.
Value Combinable(const Value& x);

// An attribute whose declaration is private to its primitive.
Attribute AttributeByKey(PrimType type, std::string_view key, double value);

inline constexpr int kCustom = 32;

struct Importer {
  Importer(int number, const char* name, Value (*import)(const TfNode&), Form form = Form::kReal, const char* note = "")
      : number(number), name(name), one(import), form(form), note(note) {}
  Importer(int number, const char* name, Values (*import)(const TfNode&), Form form = Form::kReal,
           const char* note = "")
      : number(number), name(name), many(import), form(form), note(note) {}
  // One that is not converted.
  Importer(int number, const char* name, const char* advice) : number(number), name(name), note(advice) {}

  bool is_supported() const { return one || many; }

  int number;
  const char* name;
  Value (*one)(const TfNode&) = nullptr;
  Values (*many)(const TfNode&) = nullptr;
  Form form = Form::kReal;
  const char* note;
};

struct Importers {
  Importers(std::initializer_list<Importer> importers) noexcept;
};

int NumberOf(const format::OperatorCode& code);
std::string NameOf(const format::OperatorCode& code);
// Null if the operator is unknown.
const Importer* FindImporter(const format::OperatorCode& code);

// The primitive on all of the node's inputs.
template <PrimType kType>
Value AsPrimitive(const TfNode& node) {
  return Emit(kType, node.inputs());
}

}  // namespace linnet::converter::tflite

#endif  // CONVERTER_IMPORT_TFLITE_NODE_H_
