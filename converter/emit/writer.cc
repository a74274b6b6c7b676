#include "converter/emit/writer.h"

#include <numeric>

#include "converter/ir/builder.h"
#include "nnacl/ops/control/control_flow.h"

namespace linnet::converter {
namespace {

constexpr int32_t kAbsent = -1;

// The offsets of the strings and of their end, and then their bytes.
std::string StringTable(const nnacl::Tensor& tensor) {
  std::vector<uint64_t> offsets{0};
  std::string text;
  for (const NnaclString& string : std::span(tensor.data<NnaclString>(), tensor.count())) {
    offsets.push_back(text.append(string.data, string.size).size());
  }
  return std::string(reinterpret_cast<const char*>(offsets.data()), offsets.size() * sizeof(uint64_t)) + text;
}

void Describe(const Type& type, schema::TensorT& tensor) {
  tensor.dtype = static_cast<schema::DataType>(type.dtype);
  tensor.format = static_cast<schema::Format>(type.format);
  tensor.unknown_rank = !type.shape;
  for (const Dim& size : type.shape.value_or(Sizes())) tensor.shape.push_back(size.is_static() ? size.value() : -1);
}

std::unique_ptr<schema::AttributeT> Stored(const Attribute& attribute) {
  auto stored = std::make_unique<schema::AttributeT>();
  stored->key = attribute.key;
  stored->ints = attribute.ints;
  stored->floats = attribute.floats;
  stored->text = attribute.text;
  return stored;
}

}  // namespace

class FileImage::GraphWriter {
 public:
  explicit GraphWriter(FileImage& file)
      : file_(file), stored_(*file.model_.graphs.emplace_back(std::make_unique<schema::GraphT>())) {}

  void WriteBody(const Graph& body, const Values& captures) {
    for (const Values* inputs : {&body.inputs, &captures}) {
      for (const Value& input : *inputs) stored_.inputs.push_back(IndexOf(input));
    }
    WriteNodes(body);
    for (const Value& output : body.outputs()) stored_.outputs.push_back(IndexOf(output));
  }

  void WriteMain(const Graph& graph, const Interface& interface) {
    for (size_t i = 0; i < graph.inputs.size(); ++i) {
      stored_.inputs.push_back(IndexOf(graph.inputs[i]));
      Publish(stored_.inputs.back(), interface.inputs[i]);
      if (const Value& value = interface.inputs[i].default_value)
        StoreWithInput(stored_.inputs.back(), schema::Storage::Default, value);
    }
    auto input = stored_.inputs.end() - std::ssize(interface.variables);
    for (const Value& initial : interface.variables) StoreWithInput(*input++, schema::Storage::Variable, initial);
    WriteNodes(graph);
    for (size_t i = 0; i < graph.outputs().size(); ++i) {
      const Value& output = graph.outputs()[i];
      const Port& port = interface.outputs[i];
      int32_t index = IndexOf(output);
      // A tensor has one name, so one that is already known by another is copied.
      const bool is_published = published_.contains(index);
      if (output.is_constant() ||
          (is_published && (stored_.tensors[index]->name != port.name || stored_.tensors[index]->alias != port.alias)))
        index = Copy(output, port.name);
      if (!published_.contains(index)) Publish(index, port);
      stored_.outputs.push_back(index);
    }
  }

 private:
  void StoreWithInput(int32_t index, schema::Storage storage, const Value& value) {
    schema::TensorT& tensor = *stored_.tensors[index];
    tensor.storage = storage;
    if (value.is_constant()) std::tie(tensor.offset, tensor.size) = file_.Store(value);
    if (const Integers shape = value.static_shape().value_or(Integers()); shape != tensor.shape)
      tensor.first_shape = shape;
  }

  int32_t IndexOf(const Value& value) {
    if (!value) return kAbsent;
    const auto [entry, is_new] = indices_.try_emplace(value.get(), stored_.tensors.size());
    if (!is_new) return entry->second;
    schema::TensorT& tensor = *stored_.tensors.emplace_back(std::make_unique<schema::TensorT>());
    Describe(value.type(), tensor);
    tensor.name = file_.namer_ && value->producer ? file_.namer_(value) : value->name;
    if (value.is_constant()) {
      tensor.storage = schema::Storage::Constant;
      std::tie(tensor.offset, tensor.size) = file_.Store(value);
    }
    return entry->second;
  }

  void Publish(int32_t index, const Port& port) {
    published_.insert(index);
    schema::TensorT& tensor = *stored_.tensors[index];
    tensor.name = port.name;
    tensor.alias = port.alias;
    if (port.scale != 0) {
      tensor.quantization = std::make_unique<schema::QuantizationT>();
      tensor.quantization->scales = {port.scale};
      tensor.quantization->zero_points = {port.zero_point};
    }
    const Sizes shape = port.type.shape.value_or(Sizes());
    for (size_t axis = 0;
         shape.size() == tensor.shape.size() && shape.size() == port.symbols.size() && axis < shape.size(); ++axis) {
      if (tensor.shape[axis] < 0 && !port.symbols[axis].empty())
        tensor.shape[axis] = file_.SymbolCode(port.symbols[axis], shape[axis]);
    }
    for (const Type* type = &port.type; type && type->dtype == DataType_Handle; type = type->element.get()) {
      tensor.containers.push_back(static_cast<schema::Container>(type->container));
      const bool holds_tensors = type->element && type->element->dtype != DataType_Handle;
      if (holds_tensors) tensor.element_dtype = static_cast<schema::DataType>(type->element->dtype);
    }
  }

  schema::NodeT& AddNode(PrimType type, const std::string& name, const Values& inputs) {
    schema::NodeT& node = *stored_.nodes.emplace_back(std::make_unique<schema::NodeT>());
    node.type = static_cast<schema::PrimType>(type);
    node.name = name;
    for (const Value& input : inputs) node.inputs.push_back(IndexOf(input));
    return node;
  }

  // Broadcasting with an empty shape changes nothing, whatever the rank.
  int32_t Copy(const Value& value, const std::string& name) {
    schema::NodeT& node = AddNode(PrimType_BroadcastTo, name, {value, made_.emplace_back(Constant(Integers{}))});
    node.outputs = {IndexOf(made_.emplace_back(value.type()))};
    return node.outputs[0];
  }

  void WriteNodes(const Graph& graph) {
    for (const Node& node : graph.nodes()) {
      if (node.type != PrimType_NONE && !node.erased()) WriteNode(node);
    }
  }

  void WriteNode(const Node& node) {
    const Values captures = CapturesOf(node);
    Values inputs = node.inputs();
    inputs.insert(inputs.end(), captures.begin(), captures.end());
    schema::NodeT& stored = AddNode(node.type, node.origin.sources.empty() ? "" : node.origin.sources[0]->name, inputs);
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      const bool is_unwanted = node.op().output(i).flags == nnacl::kOptional && node.output(i)->uses.empty();
      stored.outputs.push_back(is_unwanted ? kAbsent : IndexOf(node.output(i)));
    }
    while (stored.outputs.size() > 1 && stored.outputs.back() == kAbsent) stored.outputs.pop_back();
    for (const Attribute& attribute : node.attributes) stored.attributes.push_back(Stored(attribute));
    auto body = node.bodies.begin();
    for (const nnacl::Attribute& declared : node.op().attributes) {
      if (declared.type != nnacl::Attribute::Type::kGraph) continue;
      stored.attributes.push_back(Stored({nnacl::Int(declared.key, 0), std::ssize(file_.model_.graphs)}));
      GraphWriter(file_).WriteBody(**body++, captures);
    }
  }

  FileImage& file_;
  schema::GraphT& stored_;
  std::unordered_map<const ValueInfo*, int32_t> indices_;
  std::unordered_set<int32_t> published_;
  // Kept, so that no other value takes their address.
  Values made_;
};

FileImage::FileImage(const Graph& graph, const Interface& interface, Namer namer) : namer_(std::move(namer)) {
  GraphWriter(*this).WriteMain(graph, interface);
  Finish(interface);
}

FileImage::FileImage(const Graph& graph, const Interface& interface, const TrainingParts& training) {
  GraphWriter(*this).WriteMain(graph, interface);
  schema::TrainingT& stored = *(model_.training = std::make_unique<schema::TrainingT>());
  stored.optimizer = training.optimizer;
  stored.trained = training.trained;
  stored.fingerprint = training.fingerprint;
  stored.gradient_graph = AddGraph(training.gradient);
  stored.prediction_graph = AddGraph(training.prediction);
  stored.export_graph = AddGraph(training.exporting);
  const auto add_piece = [&](Bytes bytes, int computed) {
    schema::ExportPieceT& piece = *stored.pieces.emplace_back(std::make_unique<schema::ExportPieceT>());
    piece.offset = computed < 0 ? Store(bytes) : 0;
    piece.size = bytes.size();
    piece.computed = computed;
  };
  add_piece(training.exported.pieces().front(), -1);
  for (const auto& [bytes, computed] : training.exported.contents_) add_piece(bytes, computed);
  Finish(interface);
}

uint32_t FileImage::AddGraph(const Graph& graph) {
  const size_t index = model_.graphs.size();
  GraphWriter(*this).WriteBody(graph, {});
  return index;
}

void FileImage::Finish(const Interface& interface) {
  for (const auto& [key, value] : interface.metadata) {
    schema::MetadataT& entry = *model_.metadata.emplace_back(std::make_unique<schema::MetadataT>());
    entry.key = key;
    entry.value = value;
  }
  for (const auto& [name, bytes] : interface.attachments) {
    schema::AttachmentT& entry = *model_.attachments.emplace_back(std::make_unique<schema::AttachmentT>());
    entry.name = name;
    std::tie(entry.offset, entry.size) = Store(bytes);
  }
  pieces_ = OrThrow(writer_.Finish(model_));
}

std::pair<uint64_t, uint64_t> FileImage::Store(const Value& constant) {
  const Bytes bytes = constant.dtype() == DataType_String
                          ? as_bytes(std::span(string_tables_.emplace_back(StringTable(constant.tensor()))))
                          : constant->constant->bytes();
  if (!constant->derivation) return {Store(bytes), bytes.size()};
  // It may equal another now, but not once it is trained.
  const auto [entry, is_new] =
      trainable_offsets_.try_emplace({constant->derivation.get(), constant->derivation_output});
  if (is_new) {
    entry->second = writer_.AddWeights(bytes);
    contents_.emplace_back(bytes, trainable_constants_.size());
    trainable_constants_.push_back(constant);
  }
  return {entry->second, bytes.size()};
}

uint64_t FileImage::Store(Bytes bytes) {
  const auto [entry, is_new] = offsets_.try_emplace(bytes);
  if (is_new) {
    entry->second = writer_.AddWeights(bytes);
    contents_.emplace_back(bytes, -1);
  }
  return entry->second;
}

int64_t FileImage::SymbolCode(const std::string& symbol, const Dim& size) {
  const auto [entry, is_new] = symbol_codes_.try_emplace({symbol, size.hash()}, -2 - std::ssize(model_.symbols));
  if (is_new) model_.symbols.push_back(symbol);
  return entry->second;
}

size_t FileImage::size() const {
  return std::accumulate(pieces_.begin(), pieces_.end(), size_t{0},
                         [](size_t sum, Bytes piece) { return sum + piece.size(); });
}

size_t FileImage::node_count() const {
  size_t count = 0;
  for (const auto& graph : model_.graphs) count += graph->nodes.size();
  return count;
}

}  // namespace linnet::converter
