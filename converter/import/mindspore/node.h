// What an importer of a .ms operator sees, and how it registers. Each file of importers ends with its table:
//   const Importers kArrayImporters{{PrimType_Flatten, "axis=1", ImportFlatten}};
#ifndef CONVERTER_IMPORT_MINDSPORE_NODE_H_
#define CONVERTER_IMPORT_MINDSPORE_NODE_H_

#include "converter/import/mindspore/file.h"
#include "converter/ir/formulas.h"
#include "converter/ir/operands.h"

namespace linnet::converter::ms {

// One node of the file. Images are channels-last whatever its attributes say, and float16 has become float32.
class MsNode {
 public:
  // `fields` names the attributes in the order of their places, with "=" and the default where that is not 0.
  MsNode(const File& file, const format::Node& node, std::string_view fields, Values inputs);

  PrimType type() const { return TypeOf(node_); }
  const File& file() const { return file_; }
  // Fails if there is none.
  const Value& input(size_t index) const;
  Value optional_input(size_t index) const { return index < inputs.size() ? inputs[index] : Value(); }
  size_t output_count() const { return flatbuffers::VectorLength(node_.outputs()); }
  // What the file says of an operand. Each fails if there is none.
  const format::Tensor& declared_input(size_t index) const;
  const format::Tensor& declared_output(size_t index) const;

  // Each reads a field of its own width: int64, int32, an enum of one byte, and so on.
  int64_t Int(std::string_view name) const { return Single<int64_t>(name); }
  int32_t Word(std::string_view name) const { return Single<int32_t>(name); }
  int Choice(std::string_view name) const { return Single<int8_t>(name); }
  bool Flag(std::string_view name) const { return Single<uint8_t>(name) != 0; }
  float Float(std::string_view name) const { return Single<float>(name); }
  Integers Ints(std::string_view name) const { return List<int64_t>(name); }
  std::vector<int32_t> Words(std::string_view name) const { return List<int32_t>(name); }
  std::vector<float> Floats(std::string_view name) const { return List<float>(name); }
  std::string Text(std::string_view name) const;
  // The rows of a matrix, end to end.
  Integers Rows(std::string_view name) const;
  // Custom's attributes, each as its bytes.
  Attributes NamedBytes(std::string_view name) const;

  // Those attributes of `type` that have a field of their name, which is then of their type.
  Attributes SharedAttributes(PrimType type) const;

  Values inputs;

 private:
  struct Field {
    std::string_view name;
    double fallback;
  };

  const flatbuffers::Table* table() const;
  flatbuffers::voffset_t PlaceOf(std::string_view name) const;
  template <typename T>
  T Single(std::string_view name) const;
  template <typename T>
  std::vector<T> List(std::string_view name) const;
  template <typename T>
  std::vector<const T*> Tables(const flatbuffers::Table* owner, flatbuffers::voffset_t place) const;

  const File& file_;
  const format::Node& node_;
  std::vector<Field> fields_;
};

// The node as the primitive of its number, with the attributes that the two share.
Values AsItIs(const MsNode& node);

// Applies the node's field `activation_type`.
Value Activated(const MsNode& node, const Value& x);

// The activation that a number of that field stands for. Fails for those that are formulas, or need more than `alpha`.
nnacl::Activation ActivationNumbered(int type, float alpha);

// The one of `choices` that a field of one byte counts to.
template <typename Enum, size_t kCount>
Enum Chosen(const MsNode& node, std::string_view field, const std::array<Enum, kCount>& choices) {
  const int number = node.Choice(field);
  if (number < 0 || number >= std::ssize(choices)) Unsupported("Linnet does not know its ", field, ", number ", number);
  return choices[number];
}

struct Importer {
  Importer(PrimType type, const char* fields = "", Values (*import)(const MsNode&) = AsItIs)
      : type(type), fields(fields), many(import) {}
  Importer(PrimType type, const char* fields, Value (*import)(const MsNode&))
      : type(type), fields(fields), one(import) {}

  PrimType type;
  const char* fields;
  Value (*one)(const MsNode&) = nullptr;
  Values (*many)(const MsNode&) = nullptr;
};

struct Importers {
  Importers(std::initializer_list<Importer> importers) noexcept;
};

// Null if there is none.
const Importer* FindImporter(PrimType type);

}  // namespace linnet::converter::ms

#endif  // CONVERTER_IMPORT_MINDSPORE_NODE_H_
