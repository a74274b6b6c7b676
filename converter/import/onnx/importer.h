// What an importer of an ONNX operator sees, and how it registers. Each file of importers ends with its table:
//   const Importers kSliceImporters{"", {{"Slice", ImportSlice}, {"Split", ImportSplit}}};
#ifndef CONVERTER_IMPORT_ONNX_IMPORTER_H_
#define CONVERTER_IMPORT_ONNX_IMPORTER_H_

#include "converter/ir/builder.h"

namespace linnet::onnx {
class AttributeProto;
class NodeProto;
}  // namespace linnet::onnx

namespace linnet::converter {

class Scope;
class Trainables;
struct Options;

// One node of the source model. Reading an attribute marks it as understood, and one that is never read is an error.
// Fail and Unsupported (failure.h) refuse the node; their messages get its name and operator.
class OnnxNode {
 public:
  struct NamedAttribute {
    std::string_view name;
    const onnx::AttributeProto* proto;
    bool read = false;
  };

  OnnxNode(Scope& scope, const onnx::NodeProto& proto, int opset, Values inputs,
           std::vector<NamedAttribute> attributes);

  std::string_view domain() const;
  std::string_view op_type() const;
  // The version of the node's own domain that the model imports.
  int opset() const { return opset_; }

  // Fails if it is left out.
  const Value& input(size_t index) const;
  // Empty if it is left out.
  Value optional_input(size_t index) const;
  // Those that are left out are empty.
  const Values& inputs() const { return inputs_; }
  // Replaces an input, to import the node as if it read that.
  void SetInput(size_t index, Value value) { inputs_.at(index) = std::move(value); }
  // Of one that is not left out.
  const std::string& input_name(size_t index) const;
  size_t output_count() const;
  bool wants_output(size_t index) const;

  bool Has(std::string_view name) const;
  // Without a fallback, the attribute is required.
  int64_t Int(std::string_view name, std::optional<int64_t> fallback = {});
  bool Flag(std::string_view name, bool fallback = false) { return Int(name, fallback ? 1 : 0) != 0; }
  float Float(std::string_view name, std::optional<float> fallback = {});
  std::string String(std::string_view name, std::optional<std::string_view> fallback = {});
  DataType Dtype(std::string_view name, std::optional<DataType> fallback = {});
  // The position of a string among `choices`, which are separated by spaces. The default is the first.
  template <typename Enum = int>
  Enum Choice(std::string_view name, const char* choices) {
    return static_cast<Enum>(ChoiceIndex(name, choices));
  }
  // Empty if absent.
  Integers Ints(std::string_view name);
  std::vector<float> Floats(std::string_view name);
  std::vector<std::string> Strings(std::string_view name);
  // A dense or sparse tensor, as a constant. Empty if absent.
  Value Tensor(std::string_view name);
  // A required attribute that holds a type.
  Type TypeAttribute(std::string_view name);
  // For attributes that cannot change the result of inference.
  void Ignore(std::string_view name);

  // Imports the graph in an attribute at the cursor, on these arguments, and returns its outputs:
  //   If(node.input(0), [&] { return node.Body("then_branch"); }, [&] { return node.Body("else_branch"); })
  Values Body(std::string_view name, const Values& arguments = {});

  // The same, for later. It fails once the graph that holds this node has been imported.
  std::function<Values(const Values&)> Function(std::string_view name);

  // All attributes but graphs, without declarations. A tensor gives its elements, and each of several strings ends with
  // a zero.
  std::vector<Attribute> PlainAttributes();
  // The type and rank that the model declares for an output, as far as it does.
  Type DeclaredOutput(size_t index) const;
  const Options& options() const;
  // Null unless the model is imported for a training file.
  Trainables* trainables() const;

  // Tells the user something about the converted model.
  void Note(const std::string& sentence);

  void CheckAllAttributesRead() const;

 private:
  // Null if absent. Fails if it is not of the AttributeProto type `type`, or if it is absent and required.
  const onnx::AttributeProto* Read(std::string_view name, int type, bool required = false);
  int ChoiceIndex(std::string_view name, const char* choices);

  Scope& scope_;
  const onnx::NodeProto& proto_;
  int opset_;
  Values inputs_;
  std::vector<NamedAttribute> attributes_;
};

// An optional input, which also counts as left out if it is known to have no elements.
Value NonEmptyInput(const OnnxNode& node, size_t index);

// A list that was the attribute `name` before opset `since`, and is input `index` from then on. Empty if left out.
Value ListOperand(OnnxNode& node, const char* name, int since, size_t index);

struct Importer {
  // `note` states the limits, for the reference page. Outputs that the node does not want may be empty or missing.
  Importer(const char* name, Value (*import)(OnnxNode&), const char* note = "") : name(name), one(import), note(note) {}
  Importer(const char* name, Values (*import)(OnnxNode&), const char* note = "")
      : name(name), many(import), note(note) {}
  // An operator that Linnet does not convert, with what the user can do instead.
  Importer(const char* name, const char* advice) : name(name), note(advice) {}

  bool supported() const { return one != nullptr || many != nullptr; }
  Values Apply(OnnxNode& node) const;

  const char* name;
  Value (*one)(OnnxNode&) = nullptr;
  Values (*many)(OnnxNode&) = nullptr;
  const char* note;
};

// Registers importers for a domain: "", "ai.onnx.ml", "com.microsoft".
struct Importers {
  Importers(const char* domain, std::initializer_list<Importer> importers) noexcept;
};

// Null if there is none.
const Importer* FindImporter(std::string_view domain, std::string_view name);

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_ONNX_IMPORTER_H_
