#include "converter/import/tflite/custom.h"

#include <flatbuffers/flexbuffers.h>

#include "converter/import/common/primitive.h"
#include "nnacl/custom_register.h"

namespace linnet::converter::tflite {
namespace {

constexpr const char* kNotInLiteRt = "LiteRT's CPU interpreter does not run it either; export with builtin operators";
constexpr const char* kCompiled = "the file is compiled for an accelerator; convert the one from before that step";

const Importers kRefusals{
    {29, "CONCAT_EMBEDDINGS", kNotInLiteRt},
    {31, "CALL", kNotInLiteRt},
    {51, "DELEGATE", kNotInLiteRt},
    {127, "PLACEHOLDER_FOR_GREATER_OP_CODES", kNotInLiteRt},
    {204, "STABLEHLO_RNG_BIT_GENERATOR",
     "Linnet has no Philox or ThreeFry; make the random numbers an input with --inputs"},
    {162, "STABLEHLO_LOGISTIC", kNotInLiteRt},
    {164, "STABLEHLO_DIVIDE", kNotInLiteRt},
    {167, "STABLEHLO_RESHAPE", kNotInLiteRt},
    {168, "STABLEHLO_CLAMP", kNotInLiteRt},
    {169, "STABLEHLO_CONCATENATE", kNotInLiteRt},
    {170, "STABLEHLO_BROADCAST_IN_DIM", kNotInLiteRt},
    {171, "STABLEHLO_CONVOLUTION", kNotInLiteRt},
    {172, "STABLEHLO_SLICE", kNotInLiteRt},
    {173, "STABLEHLO_CUSTOM_CALL", kNotInLiteRt},
    {174, "STABLEHLO_REDUCE", kNotInLiteRt},
    {175, "STABLEHLO_ABS", kNotInLiteRt},
    {177, "STABLEHLO_COSINE", kNotInLiteRt},
    {178, "STABLEHLO_EXPONENTIAL", kNotInLiteRt},
    {179, "STABLEHLO_FLOOR", kNotInLiteRt},
    {180, "STABLEHLO_LOG", kNotInLiteRt},
    {182, "STABLEHLO_NEGATE", kNotInLiteRt},
    {183, "STABLEHLO_OR", kNotInLiteRt},
    {184, "STABLEHLO_POWER", kNotInLiteRt},
    {185, "STABLEHLO_REMAINDER", kNotInLiteRt},
    {186, "STABLEHLO_RSQRT", kNotInLiteRt},
    {187, "STABLEHLO_SELECT", kNotInLiteRt},
    {188, "STABLEHLO_SUBTRACT", kNotInLiteRt},
    {189, "STABLEHLO_TANH", kNotInLiteRt},
    {191, "STABLEHLO_COMPARE", kNotInLiteRt},
    {192, "STABLEHLO_CONVERT", kNotInLiteRt},
    {193, "STABLEHLO_DYNAMIC_SLICE", kNotInLiteRt},
    {194, "STABLEHLO_DYNAMIC_UPDATE_SLICE", kNotInLiteRt},
    {196, "STABLEHLO_IOTA", kNotInLiteRt},
    {197, "STABLEHLO_DOT_GENERAL", kNotInLiteRt},
    {199, "STABLEHLO_SORT", kNotInLiteRt},
    {200, "STABLEHLO_WHILE", kNotInLiteRt},
    {202, "STABLEHLO_TRANSPOSE", kNotInLiteRt},
    {208, "STABLEHLO_CBRT", kNotInLiteRt},
    {kCustom, "DISPATCH_OP", kCompiled},
    {kCustom, "edgetpu-custom-op", kCompiled},
    {kCustom, "ethos-u", kCompiled},
    {kCustom, "NeutronGraph", kCompiled},
    {kCustom, "vsi-npu", kCompiled},
};

// Empty unless it is a number, a text, or a list of either.
std::optional<Attribute> AttributeOf(const File& file, const std::string& key, const flexbuffers::Reference& entry) {
  if (entry.IsString() || entry.IsBlob()) {
    Attribute text(key, NNACL_TEXT);
    text.text.assign(reinterpret_cast<const char*>(entry.AsBlob().data()), entry.AsBlob().size());
    file.Spend(text.text.size());
    return text;
  }
  std::vector<flexbuffers::Reference> items;
  const auto add = [&](const auto& list) {
    file.Spend(list.size());
    for (size_t i = 0; i < list.size(); ++i) items.push_back(list[i]);
  };
  if (entry.IsUntypedVector()) {
    add(entry.AsVector());
  } else if (entry.IsTypedVector()) {
    add(entry.AsTypedVector());
  } else if (entry.IsFixedTypedVector()) {
    add(entry.AsFixedTypedVector());
  } else {
    items.push_back(entry);
  }
  if (!items.empty() && std::ranges::all_of(items, &flexbuffers::Reference::IsString)) {
    Attribute texts(key, NNACL_TEXT);
    for (const flexbuffers::Reference& item : items) {
      file.Spend(item.AsString().size());
      texts.text.append(item.AsString().str()).push_back('\0');
    }
    return texts;
  }
  Attribute numbers(key, std::ranges::any_of(items, &flexbuffers::Reference::IsFloat) ? NNACL_FLOATS : NNACL_INTS);
  for (const flexbuffers::Reference& item : items) {
    if (!item.IsNumeric() && !item.IsBool()) return std::nullopt;
    numbers.kind == NNACL_FLOATS ? numbers.floats.push_back(item.AsFloat()) : numbers.ints.push_back(item.AsInt64());
  }
  return numbers;
}

}  // namespace

const char* AdviceOn(const format::OperatorCode& code, const Options& options) {
  if (const Importer* importer = FindImporter(code)) return importer->is_supported() ? nullptr : importer->note;
  if (NumberOf(code) != kCustom) return "it is newer than LiteRT 2.4; cut it off with --inputs or --outputs";
  const std::string name = NameOf(code);
  if (NnaclFindCustom(name.data(), name.size())) return nullptr;
  if (name.starts_with("Flex"))
    return "it needs TensorFlow; export without SELECT_TF_OPS, or cut it off with --inputs or --outputs";
  return options.custom_ops
             ? nullptr
             : "keep it as a custom operator with --custom-ops, or cut it off with --inputs or --outputs";
}

Attributes CustomAttributes(const TfNode& node) {
  const Bytes stored = node.file().CustomOptions(node.op());
  // The copy is aligned. Without a tracker, the verifier could visit shared parts exponentially often.
  const auto* first = reinterpret_cast<const uint8_t*>(stored.data());
  const std::vector<uint8_t> bytes(first, first + stored.size());
  std::vector<uint8_t> tracker;
  Attributes attributes;
  if (bytes.size() >= FLATBUFFERS_MAX_BUFFER_SIZE || !flexbuffers::VerifyBuffer(bytes.data(), bytes.size(), &tracker) ||
      !flexbuffers::GetRoot(bytes).IsMap())
    return attributes;
  const flexbuffers::Map map = flexbuffers::GetRoot(bytes).AsMap();
  for (size_t i = 0; i < std::min(map.size(), map.Keys().size()); ++i) {
    const std::string key = map.Keys()[i].AsKey();
    node.file().Spend(key.size() + i);
    if (std::optional<Attribute> attribute = AttributeOf(node.file(), key, map.Values()[i])) attributes.Set(*attribute);
  }
  return attributes;
}

Values ImportCustom(const TfNode& node) {
  const Bytes options = node.file().CustomOptions(node.op());
  Attribute raw("options", NNACL_TEXT);
  raw.text.assign(reinterpret_cast<const char*>(options.data()), options.size());
  Values inputs;
  for (size_t i = 0; i < node.input_count(); ++i) inputs.push_back(node.optional_input(i));
  std::vector<Type> declared;
  for (size_t i = 0; i < node.output_count(); ++i) {
    const format::Tensor& tensor = node.declared_output(i).tensor;
    // The file's sizes are those of one run, so only the rank is taken. An empty shape may stand for any.
    const size_t rank = node.file().ShapeOf(tensor).size();
    declared.push_back({DtypeOf(tensor), rank == 0 ? std::nullopt : std::optional(UnknownSizes(rank))});
  }
  return EmitCustom(NameOf(node.file().CodeOf(node.op())), inputs, Attributes{raw}.With(CustomAttributes(node)),
                    declared);
}

}  // namespace linnet::converter::tflite
