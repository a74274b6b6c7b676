#include "runtime/model/read.h"

#include <array>
#include <cstring>

#include "nnacl/core/panels.h"
#include "runtime/model/check.h"

namespace linnet {
namespace {

// Equal constants share their bytes in the file, so the copies of them can only be bounded loosely.
constexpr size_t kMaxCopies = 64;

template <typename T>
std::span<const T> SpanOf(const flatbuffers::Vector<T>* vector) {
  return vector ? std::span(vector->data(), vector->size()) : std::span<const T>();
}

// The verifier checks vectors to 4 bytes only.
bool IsAligned(const flatbuffers::Vector<int64_t>* vector) {
  return !vector || vector->size() == 0 || reinterpret_cast<uintptr_t>(vector->Data()) % sizeof(int64_t) == 0;
}

const char* TextOf(const flatbuffers::String* text) { return text ? text->c_str() : ""; }

size_t SymbolCount(const schema::Model& model) { return flatbuffers::VectorLength(model.symbols()); }

template <typename... Reason>
Status Invalid(const schema::Tensor& stored, const Reason&... reason) {
  return Error(Code::kInvalidModel, "tensor ", Quoted(TextOf(stored.name())), " ", reason...);
}

Status CheckQuantization(const schema::Tensor& stored) {
  const schema::Quantization* quantization = stored.quantization();
  if (!quantization) return {};
  const size_t scales = SpanOf(quantization->scales()).size(), zeros = SpanOf(quantization->zero_points()).size();
  nnacl::Shape groups{1};
  if (scales != 1 || quantization->block_size() != 0) {
    groups = SpanOf(stored.shape());
    const int axis = quantization->axis(), block = quantization->block_size();
    if (axis < 0 || axis >= groups.size() || block < 0)
      return Invalid(stored, "has an invalid quantisation axis or block");
    if (block == 0) groups = {groups[axis]};
    if (block > 0 && nnacl::IsValidShape(groups)) groups[axis] = nnacl::CeilDiv(groups[axis], block);
  }
  const bool fits = nnacl::IsValidShape(groups) &&
                    nnacl::MakeTensor(DataType_Float32, groups).count() == static_cast<int64_t>(scales);
  if (!fits || (zeros != 0 && zeros != scales))
    return Invalid(stored, "has quantisation parameters that do not match its shape");
  return {};
}

// A table of count + 1 offsets, then the bytes that they count into.
Status ReadStrings(const schema::Tensor& stored, Bytes bytes, Tensor& tensor, WorkBudget& budget, Model& model) {
  const auto count = static_cast<size_t>(tensor.count());
  if (count >= bytes.size() / sizeof(uint64_t)) return Invalid(stored, "has too few bytes for its strings");
  LINNET_TRY(budget.Spend(count));
  const Bytes stored_text = bytes.subspan((count + 1) * sizeof(uint64_t));
  LINNET_TRY(budget.Spend(stored_text.size() / kMaxCopies));
  const std::string& text =
      model.texts.emplace_back(reinterpret_cast<const char*>(stored_text.data()), stored_text.size());
  std::vector<NnaclString>& strings = model.strings.emplace_back(count);
  for (size_t i = 0; i < count; ++i) {
    // The file may be aligned to 4 bytes only.
    std::array<uint64_t, 2> offsets{};
    std::memcpy(offsets.data(), bytes.data() + i * sizeof(uint64_t), sizeof offsets);
    const auto [begin, end] = offsets;
    if (begin > end || end > text.size()) return Invalid(stored, "has a string out of range");
    strings[i] = {text.data() + begin, static_cast<size_t>(end - begin)};
  }
  tensor.data_ = strings.data();
  return {};
}

Status ReadConstant(const schema::Tensor& stored, Bytes weights, Tensor& tensor, WorkBudget& budget, Model& model) {
  const bool is_variable = stored.storage() == schema::Storage::Variable;
  const nnacl::Dims shape = SpanOf(
      stored.storage() != schema::Storage::Constant && stored.first_shape() ? stored.first_shape() : stored.shape());
  const auto fits = [](int64_t size, int64_t declared) { return declared < 0 || size == declared; };
  if (!IsAligned(stored.first_shape()) || !std::ranges::equal(shape, SpanOf(stored.shape()), fits))
    return Invalid(stored, "has a first shape that does not fit its shape");
  if (stored.unknown_rank() || !nnacl::IsValidShape(shape))
    return Invalid(stored, "is a constant without a valid shape");
  if (stored.offset() > weights.size() || stored.size() > weights.size() - stored.offset()) {
    return Invalid(stored, "lies outside the weights");
  }
  if (stored.offset() % schema::kAlignment != 0) return Invalid(stored, "is not aligned");
  const Bytes bytes = weights.subspan(stored.offset(), stored.size());
  tensor = nnacl::MakeTensor(tensor.dtype(), shape, bytes.data(), tensor.format_);
  if (is_variable && bytes.empty()) {
    tensor.data_ = nullptr;
    return {};
  }
  if (tensor.format_ == Format_Panels && tensor.rank() < 2) return Invalid(stored, "is in panels, but is no matrix");
  if (tensor.dtype() == DataType_String) return ReadStrings(stored, bytes, tensor, budget, model);
  if (tensor.dtype() == DataType_Handle && tensor.count() > 0)
    return Invalid(stored, "is a constant list that is not empty");
  if (nnacl::ByteSize(tensor) != bytes.size()) {
    return Invalid(stored, "has ", bytes.size(), " bytes, but its shape and type need ", nnacl::ByteSize(tensor));
  }
  // An APK aligns a file to 4 bytes only, which is too little for elements of 8.
  if (reinterpret_cast<uintptr_t>(bytes.data()) % nnacl::SizeOf(tensor.dtype()) == 0) return {};
  LINNET_TRY(budget.Spend(bytes.size() / kMaxCopies));
  // The padding, which the file has too, keeps a short string on the heap, and so aligned.
  tensor.data_ =
      model.texts.emplace_back(reinterpret_cast<const char*>(bytes.data()), bytes.size() + schema::kTailPadding).data();
  return {};
}

Result<Value> ReadValue(const schema::Contents& contents, const schema::Tensor& stored, WorkBudget& budget,
                        Model& model) {
  const int dtype = static_cast<int>(stored.dtype()), format = static_cast<int>(stored.format());
  if (dtype >= DataType_END || nnacl::SizeOf(static_cast<DataType>(dtype)) == 0)
    return Error(Code::kUnsupported, "data type ", dtype);
  if (!nnacl::Enabled(static_cast<DataType>(dtype)))
    return Error(Code::kUnsupported, "the data type ", nnacl::NameOf(static_cast<DataType>(dtype)));
  if (format >= Format_END) return Error(Code::kUnsupported, "tensor format ", format);
  if (stored.storage() > schema::Storage::Default) {
    return Error(Code::kUnsupported, "tensors of storage class ", static_cast<int>(stored.storage()));
  }
  if (!IsAligned(stored.shape())) return Invalid(stored, "has a misaligned shape");
  const nnacl::Dims shape = SpanOf(stored.shape());
  if (shape.size() > nnacl::kMaxRank) return Invalid(stored, "has more than ", nnacl::kMaxRank, " axes");
  const int64_t last_symbol = -1 - static_cast<int64_t>(SymbolCount(*contents.model));
  if (std::ranges::any_of(shape, [&](int64_t dim) { return dim < last_symbol; })) {
    return Invalid(stored, "has a size that names no symbol");
  }
  if (format == Format_Panels && !nnacl::kPanelTypes.contains(static_cast<DataType>(dtype)))
    return Error(Code::kUnsupported, "panels of data type ", dtype);

  Value value{
      TextOf(stored.name()),
      {.data_type_ = static_cast<DataType>(dtype), .format_ = static_cast<Format>(format), .shape_size_ = shape.size()},
      stored.storage() == schema::Storage::Constant,
      stored.storage() == schema::Storage::Variable,
      stored.storage() == schema::Storage::Default};
  std::ranges::copy(shape, value.tensor.shape_);
  if (value.is_variable && (dtype == DataType_String || dtype == DataType_Handle))
    return Invalid(stored, "is a variable that holds no numbers");
  if (stored.storage() != schema::Storage::Activation)
    LINNET_TRY(ReadConstant(stored, contents.weights, value.tensor, budget, model));
  return value;
}

// The declaration says which of the stored values counts. Only a custom operator may have others.
NnaclAttribute ReadAttribute(const schema::Attribute& stored, const nnacl::Operator& op) {
  const char* key = stored.key()->c_str();
  const nnacl::Attribute* declared = op.FindAttribute(key);
  const NnaclAttributeKind kind = declared          ? declared->kind()
                                  : stored.ints()   ? NNACL_INTS
                                  : stored.floats() ? NNACL_FLOATS
                                                    : NNACL_TEXT;
  if (kind == NNACL_INTS) return {key, kind, SpanOf(stored.ints()).data(), SpanOf(stored.ints()).size()};
  if (kind == NNACL_FLOATS) return {key, kind, SpanOf(stored.floats()).data(), SpanOf(stored.floats()).size()};
  return {key, kind, TextOf(stored.text()), stored.text() ? stored.text()->size() : 0};
}

// A newer Linnet may have given an operator more attributes, or an attribute more choices.
Status CheckKnown(const NnaclAttribute& given, const nnacl::Operator& op) {
  const nnacl::Attribute* declared = op.FindAttribute(given.key);
  const auto* value =
      declared && declared->choices && given.size == 1 ? static_cast<const int64_t*>(given.data) : nullptr;
  if (declared ? !value || !nnacl::ChoiceName(*declared, *value).empty() : op.type == PrimType_Custom) return {};
  return Error(Code::kUnsupported, value ? StrCat("the value ", *value, " for ") : "", "the attribute ",
               Quoted(given.key), " of ", nnacl::NameOf(op.type));
}

Result<Node> ReadNode(const schema::Node& stored, WorkBudget& budget) {
  const int type = static_cast<int>(stored.type());
  Node node{nnacl::FindOperator(type), TextOf(stored.name()), SpanOf(stored.inputs()), SpanOf(stored.outputs())};
  if (!node.op || !node.op->reference) {
    const char* name = type < PrimType_END ? nnacl::NameOf(static_cast<PrimType>(type)) : nullptr;
    return Error(Code::kUnsupported, "the operator ", name ? name : StrCat("number ", type));
  }
  const size_t attribute_count = flatbuffers::VectorLength(stored.attributes());
  LINNET_TRY(budget.Spend(node.inputs.size() + node.outputs.size() + attribute_count));
  node.attributes.reserve(attribute_count);
  for (flatbuffers::uoffset_t i = 0; i < attribute_count; ++i) {
    const schema::Attribute& attribute = *stored.attributes()->Get(i);
    if (!IsAligned(attribute.ints())) return node.Failure(NNACL_ERR, "an attribute is misaligned", Code::kInvalidModel);
    LINNET_TRY(budget.Spend(attribute.key()->size()));
    LINNET_TRY(CheckKnown(node.attributes.emplace_back(ReadAttribute(attribute, *node.op)), *node.op));
  }
  if (!nnacl::Enabled(nnacl::Variant::kActivations) && node.NeedsActivations())
    return Error(Code::kUnsupported, "an activation other than a clamp");
  return node;
}

Result<linnet_value_info> ReadValueInfo(const schema::Model& stored_model, int32_t index, Model& model) {
  const schema::Tensor& stored = *stored_model.graphs()->Get(0)->tensors()->Get(index);
  const Value& value = model.graphs[0].values[index];
  const bool is_list = value.tensor.dtype() == DataType_Handle;
  const int dtype = static_cast<int>(is_list ? stored.element_dtype() : stored.dtype());
  if (dtype >= DataType_Handle || (dtype != DataType_Undefined && nnacl::SizeOf(static_cast<DataType>(dtype)) == 0))
    return Error(Code::kUnsupported, "data type ", dtype);
  linnet_value_info info{value.name, static_cast<linnet_dtype>(dtype),
                         is_list || stored.unknown_rank() ? -1 : value.tensor.rank()};
  for (int axis = 0; axis < info.rank; ++axis) {
    const int64_t dim = stored.shape()->Get(axis);
    info.shape[axis] = std::max<int64_t>(dim, -1);
    if (dim < -1) info.symbols[axis] = stored_model.symbols()->Get(-2 - dim)->c_str();
  }
  if (stored.alias()) info.alias = stored.alias()->c_str();
  LINNET_TRY(CheckQuantization(stored));
  if (const schema::Quantization* quantization = stored.quantization();
      quantization && flatbuffers::VectorLength(quantization->scales()) == 1) {
    info.scale = quantization->scales()->Get(0);
    if (flatbuffers::VectorLength(quantization->zero_points()) > 0)
      info.zero_point = quantization->zero_points()->Get(0);
  }
  if (!is_list) return info;

  const size_t depth = flatbuffers::VectorLength(stored.containers());
  if (depth == 0 || depth > kMaxNesting) return Invalid(stored, "is a list without a valid description");
  std::vector<linnet_container>& containers = model.containers.emplace_back();
  for (const auto container : *stored.containers()) {
    const int number = static_cast<int>(container);
    if (number > LINNET_CONTAINER_OPTIONAL) return Error(Code::kUnsupported, "container kind ", number);
    containers.push_back(static_cast<linnet_container>(number));
  }
  info.container_count = containers.size();
  info.containers = containers.data();
  return info;
}

}  // namespace

Status ReadGraph(const schema::Contents& contents, const schema::Graph& stored, WorkBudget& budget, Model& model) {
  Graph& graph = model.graphs.emplace_back();
  graph.inputs = SpanOf(stored.inputs());
  graph.outputs = SpanOf(stored.outputs());
  LINNET_TRY(budget.Spend(graph.inputs.size() + graph.outputs.size()));
  graph.values.reserve(stored.tensors()->size());
  for (const schema::Tensor* tensor : *stored.tensors()) {
    LINNET_ASSIGN(const Value value, ReadValue(contents, *tensor, budget, model));
    graph.values.push_back(value);
  }
  graph.nodes.reserve(stored.nodes()->size());
  for (const schema::Node* stored_node : *stored.nodes()) {
    LINNET_ASSIGN(Node node, ReadNode(*stored_node, budget));
    graph.nodes.push_back(std::move(node));
  }
  return {};
}

Status ReadInterface(const schema::Model& stored, WorkBudget& budget, Model& model) {
  const Graph& main = model.graphs[0];
  LINNET_ASSIGN(const size_t variables, CountVariables(model.graphs));
  LINNET_ASSIGN(model.defaults, CountDefaults(model.graphs, variables));
  LINNET_TRY(FindGrowingVariables(model.graphs, variables));
  for (auto [indices, infos] : {std::pair(main.inputs.first(main.inputs.size() - variables), &model.inputs),
                                std::pair(main.outputs.first(main.outputs.size() - variables), &model.outputs),
                                std::pair(main.inputs.last(variables), &model.variables)}) {
    for (const int32_t index : indices) {
      LINNET_ASSIGN(const linnet_value_info info, ReadValueInfo(stored, index, model));
      LINNET_TRY(
          budget.Spend(info.container_count + std::strlen(info.name) + (info.alias ? std::strlen(info.alias) : 0)));
      infos->push_back(info);
    }
  }
  for (size_t i = 0; i < flatbuffers::VectorLength(stored.attachments()); ++i) {
    const schema::Attachment& file = *stored.attachments()->Get(i);
    if (file.offset() > model.weights.size() || file.size() > model.weights.size() - file.offset())
      return Error(Code::kInvalidModel, "an attachment lies outside the file");
    LINNET_TRY(budget.Spend(file.name()->size() + file.size()));
    const std::string& copy =
        model.texts.emplace_back(reinterpret_cast<const char*>(model.weights.data() + file.offset()), file.size());
    model.attachments.push_back({file.name()->c_str(), copy.data(), copy.size()});
  }
  if (!stored.metadata()) return {};
  for (const schema::Metadata* entry : *stored.metadata()) {
    // Bindings copy each name and each entry.
    LINNET_TRY(budget.Spend(size_t{entry->key()->size()} + entry->value()->size()));
    model.metadata.emplace_back(entry->key()->c_str(), entry->value()->c_str());
  }
  return {};
}

}  // namespace linnet
