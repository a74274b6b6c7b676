#include "converter/import/onnx/model_file.h"

#include <charconv>
#include <climits>
#include <filesystem>

#include "schema/container.h"

namespace linnet::converter {
namespace {

std::string DiagnoseForeign(Bytes file) {
  if (auto diagnosis = schema::DiagnoseDownload(file)) return *diagnosis;
  if (schema::HasIdentifier(file))
    return "is a Linnet model already; run it, or convert the ONNX file that it came from";
  if (file.size() > INT_MAX) return "is above protobuf's limit of 2 GiB; save the model with external data";
  if (schema::StartsLikeOnnx(file)) return "is a truncated or damaged ONNX model; download or export it again";
  return "is not an ONNX model; export the model to ONNX first";
}

uint64_t ParseCount(const onnx::Entry& entry) {
  uint64_t count = 0;
  const char* end = entry.value().data() + entry.value().size();
  const auto [stop, error] = std::from_chars(entry.value().data(), end, count);
  if (error != std::errc() || stop != end) Fail("its external data has the ", entry.key(), " ", Quoted(entry.value()));
  return count;
}

// Gathers the locations of external data. Protobuf bounds the depth of the bodies.
struct DataLocations {
  void Add(const onnx::TensorProto& tensor) {
    for (const onnx::Entry& entry : tensor.external_data()) {
      if (entry.key() == "location") found.insert(entry.value());
    }
  }

  void Add(const onnx::SparseTensorProto& tensor) {
    Add(tensor.values());
    Add(tensor.indices());
  }

  void Add(const onnx::AttributeProto& attribute) {
    Add(attribute.t());
    Add(attribute.sparse_tensor());
    Add(attribute.g());
  }

  void Add(const onnx::NodeProto& node) { AddAll(node.attribute()); }

  void Add(const onnx::GraphProto& graph) {
    AddAll(graph.initializer());
    AddAll(graph.sparse_initializer());
    AddAll(graph.node());
  }

  void Add(const onnx::FunctionProto& function) {
    AddAll(function.attribute_proto());
    AddAll(function.node());
  }

  template <typename Messages>
  void AddAll(const Messages& messages) {
    for (const auto& message : messages) Add(message);
  }

  std::set<std::string> found;
};

}  // namespace

ModelFile::ModelFile(std::string path) : path_(std::move(path)) {
  const SharedBytes file = OrThrow(MapFile(path_));
  const bool parsed =
      file.bytes.size() <= INT_MAX && model_->ParseFromArray(file.bytes.data(), static_cast<int>(file.bytes.size()));
  if (!parsed || !model_->has_graph()) Fail(path_, " ", DiagnoseForeign(file.bytes));
}

std::string ModelFile::PathOf(const std::string& location) const {
  return (std::filesystem::path(path_).parent_path() / location).string();
}

std::set<std::string> ModelFile::DataPaths() const {
  DataLocations locations;
  locations.Add(model_->graph());
  locations.AddAll(model_->functions());
  std::set<std::string> paths;
  for (const std::string& location : locations.found) paths.insert(PathOf(location));
  return paths;
}

// Only the name is checked, and links are followed: the Hugging Face cache holds each file as a link into its blobs.
const SharedBytes& ModelFile::DataFile(const std::string& location) {
  if (const auto found = data_files_.find(location); found != data_files_.end()) return found->second;
  const std::filesystem::path relative(location);
  if (relative.empty() || relative.has_root_path() || location.find('\0') != std::string::npos ||
      std::ranges::count(relative, std::filesystem::path("..")) > 0) {
    Fail("its external data is at ", Quoted(location), ", which is not a path within the model's folder");
  }
  Result<SharedBytes> file = MapFile(PathOf(location));
  if (!file.ok()) {
    throw Failure(file.status().code(), StrCat("its data is in ", Quoted(location),
                                               ", which belongs beside the model: ", file.status().message()));
  }
  return data_files_[location] = *file;
}

SharedBytes ModelFile::RawData(const onnx::TensorProto& tensor, size_t expected_size) {
  const auto check_size = [&](uint64_t size) {
    if (size != expected_size) Fail("it has ", size, " bytes, but its shape and type need ", expected_size);
  };
  if (!HasExternalData(tensor)) {
    check_size(tensor.raw_data().size());
    return {as_bytes(std::span(tensor.raw_data())), model_};
  }
  std::string location;
  uint64_t offset = 0;
  for (const onnx::Entry& entry : tensor.external_data()) {
    if (entry.key() == "location") location = entry.value();
    if (entry.key() == "offset") offset = ParseCount(entry);
    // Some writers give 0 for "as much as the tensor needs".
    if (entry.key() == "length" && ParseCount(entry) != 0) check_size(ParseCount(entry));
  }
  const SharedBytes& file = DataFile(location);
  const bool in_range = offset <= file.bytes.size() && expected_size <= file.bytes.size() - offset;
  const std::optional<std::string> diagnosis = schema::DiagnoseDownload(file.bytes);
  if (!in_range) {
    Fail("its data file ", Quoted(location), " ",
         diagnosis.value_or(StrCat("is truncated: it has ", file.bytes.size(), " bytes, and the tensor has ",
                                   expected_size, " at offset ", offset, "; download it again")));
  }
  if (schema::IsLfsPointer(file.bytes)) Fail("its data file ", Quoted(location), " ", diagnosis.value_or(""));
  return {file.bytes.subspan(offset, expected_size), file.owner};
}

}  // namespace linnet::converter
