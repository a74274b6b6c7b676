#include "converter/import/mindspore/node.h"

#include <charconv>
#include <cstring>

#include "converter/import/common/primitive.h"
#include "converter/ir/invocation.h"
#include "converter/ir/registry.h"

namespace linnet::converter::ms {
namespace {

using flatbuffers::Table, flatbuffers::Vector, flatbuffers::voffset_t;
using ImporterRegistry = Registry<PrimType, Importer>;

void Verified(bool is_intact) {
  if (!is_intact) Fail("its attributes are damaged");
}

template <typename T>
const T* Child(const File& file, const Table* owner, voffset_t place) {
  Verified(!owner || owner->VerifyOffset(VerifierOf(file.bytes()), place));
  return owner ? owner->GetPointer<const T*>(place) : nullptr;
}

// The verifier does not promise that the elements are aligned.
template <typename T>
std::vector<T> Copied(const File& file, const Vector<T>* list) {
  Verified(VerifierOf(file.bytes()).VerifyVector(list));
  file.Spend(flatbuffers::VectorLength(list));
  std::vector<T> elements(flatbuffers::VectorLength(list));
  if (!elements.empty()) std::memcpy(elements.data(), list->Data(), elements.size() * sizeof(T));
  return elements;
}

}  // namespace

MsNode::MsNode(const File& file, const format::Node& node, std::string_view fields, Values inputs)
    : inputs(std::move(inputs)), file_(file), node_(node) {
  while (!fields.empty()) {
    const std::string_view word = fields.substr(0, fields.find(' ')), name = word.substr(0, word.find('='));
    double fallback = 0;
    if (name != word) std::from_chars(name.end() + 1, word.end(), fallback);
    fields_.push_back({name, fallback});
    fields.remove_prefix(std::min(word.size() + 1, fields.size()));
  }
}

const Value& MsNode::input(size_t index) const {
  if (!optional_input(index)) Fail("input ", index, " is missing");
  return inputs[index];
}

const format::Tensor& MsNode::declared_input(size_t index) const {
  if (index >= flatbuffers::VectorLength(node_.inputs())) Fail("input ", index, " is missing");
  return file_.tensor(node_.inputs()->Get(index));
}

const format::Tensor& MsNode::declared_output(size_t index) const {
  if (index >= output_count()) Fail("output ", index, " is missing");
  return file_.tensor(node_.outputs()->Get(index));
}

const Table* MsNode::table() const { return reinterpret_cast<const Table*>(node_.op()->fields()); }

voffset_t MsNode::PlaceOf(std::string_view name) const {
  const auto found = std::ranges::find(fields_, name, &Field::name);
  if (found == fields_.end()) throw Failure(Code::kInternal, StrCat("its importer does not list the field ", name));
  return flatbuffers::FieldIndexToOffset(static_cast<voffset_t>(found - fields_.begin()));
}

template <typename T>
T MsNode::Single(std::string_view name) const {
  const voffset_t place = PlaceOf(name);
  const auto fallback = static_cast<T>(std::ranges::find(fields_, name, &Field::name)->fallback);
  Verified(!table() || table()->VerifyField<T>(VerifierOf(file_.bytes()), place, sizeof(T)));
  return table() ? table()->GetField<T>(place, fallback) : fallback;
}
template int64_t MsNode::Single(std::string_view) const;
template int32_t MsNode::Single(std::string_view) const;
template int8_t MsNode::Single(std::string_view) const;
template uint8_t MsNode::Single(std::string_view) const;
template float MsNode::Single(std::string_view) const;

template <typename T>
std::vector<T> MsNode::List(std::string_view name) const {
  return Copied(file_, Child<Vector<T>>(file_, table(), PlaceOf(name)));
}
template Integers MsNode::List(std::string_view) const;
template std::vector<int32_t> MsNode::List(std::string_view) const;
template std::vector<float> MsNode::List(std::string_view) const;

template <typename T>
std::vector<const T*> MsNode::Tables(const Table* owner, voffset_t place) const {
  const auto* list = Child<Vector<flatbuffers::Offset<T>>>(file_, owner, place);
  flatbuffers::Verifier verifier = VerifierOf(file_.bytes());
  Verified(verifier.VerifyVector(list) && verifier.VerifyVectorOfTables(list));
  file_.Spend(flatbuffers::VectorLength(list));
  return list ? std::vector<const T*>(list->begin(), list->end()) : std::vector<const T*>();
}

std::string MsNode::Text(std::string_view name) const {
  const std::vector<char> text = List<char>(name);
  return {text.begin(), text.end()};
}

Integers MsNode::Rows(std::string_view name) const {
  const auto* matrix = Child<format::Fields>(file_, table(), PlaceOf(name));
  flatbuffers::Verifier verifier = VerifierOf(file_.bytes());
  Verified(verifier.VerifyTable(matrix));
  Integers all;
  for (const format::Row* row :
       Tables<format::Row>(reinterpret_cast<const Table*>(matrix), flatbuffers::FieldIndexToOffset(0))) {
    std::ranges::copy(Copied(file_, row->values()), std::back_inserter(all));
  }
  return all;
}

Attributes MsNode::NamedBytes(std::string_view name) const {
  Attributes attributes;
  for (const format::NamedBytes* entry : Tables<format::NamedBytes>(table(), PlaceOf(name))) {
    Attribute attribute(TextOf(entry->name()), NNACL_TEXT);
    std::ranges::copy(Copied(file_, entry->data()), std::back_inserter(attribute.text));
    attributes.Set(std::move(attribute));
  }
  return attributes;
}

Attributes MsNode::SharedAttributes(PrimType type) const {
  using enum nnacl::Attribute::Type;
  Attributes attributes;
  for (const nnacl::Attribute& declared : OperatorOf(type).attributes) {
    const std::string_view name = declared.key;
    if (std::ranges::count(fields_, name, &Field::name) == 0) continue;
    Attribute attribute(declared.key, declared.kind());
    if (declared.type == kInt) attribute.ints = {Int(name)};
    if (declared.type == kFlag || declared.type == kChoice) attribute.ints = {Choice(name)};
    if (declared.type == kInts) attribute.ints = Ints(name);
    if (declared.type == kFloat) attribute.floats = {Float(name)};
    if (declared.type == kFloats) attribute.floats = Floats(name);
    attributes.Set(std::move(attribute));
  }
  return attributes;
}

Values AsItIs(const MsNode& node) {
  return EmitPrimitive(node.type(), node.inputs, node.SharedAttributes(node.type()), node.output_count());
}

Importers::Importers(std::initializer_list<Importer> importers) noexcept {
  for (const Importer& importer : importers) ImporterRegistry::Add(importer.type, importer);
}

const Importer* FindImporter(PrimType type) { return ImporterRegistry::Find(type); }

}  // namespace linnet::converter::ms
