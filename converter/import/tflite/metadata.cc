#include "converter/import/tflite/metadata.h"

#include <charconv>

#include "converter/import/tflite/archive.h"
#include "converter/import/tflite/tflite_metadata_generated.h"

namespace linnet::converter::tflite {
namespace {

namespace described = ::linnet::tflite_metadata;

class MetadataReader {
 public:
  MetadataReader(const File& file, Interface& interface) : file_(file), interface_(interface) {}

  void Read(const described::Model& model, uint32_t subgraph, const Names& inputs, const Names& outputs) {
    Add("name", TextOf(model.name()));
    Add("description", TextOf(model.description()));
    Add("version", TextOf(model.version()));
    Add("author", TextOf(model.author()));
    Add("license", TextOf(model.license()));
    if (subgraph >= flatbuffers::VectorLength(model.subgraphs())) return;
    const described::Subgraph& graph = *model.subgraphs()->Get(subgraph);
    for (const auto& [role, names, tensors] :
         {std::tuple("input.", &inputs, graph.inputs()), std::tuple("output.", &outputs, graph.outputs())}) {
      for (size_t i = 0; i < std::min<size_t>(names->size(), flatbuffers::VectorLength(tensors)); ++i)
        ReadTensor(StrCat(role, (*names)[i], "."), *tensors->Get(i));
    }
  }

 private:
  void Add(std::string key, std::string value) {
    file_.Spend(key.size() + value.size());
    if (!value.empty()) interface_.metadata.emplace_back(std::move(key), std::move(value));
  }

  std::string Listed(const flatbuffers::Vector<float>* numbers) const {
    std::string list;
    for (const float number : file_.Read<float>(numbers)) {
      std::array<char, 32> digits{};
      std::to_chars(digits.data(), digits.data() + digits.size() - 1, number);
      list += StrCat(list.empty() ? "" : ", ", digits.data());
    }
    return list;
  }

  void ReadTensor(const std::string& prefix, const described::Tensor& tensor) {
    Add(prefix + "description", TextOf(tensor.description()));
    for (size_t i = 0; i < flatbuffers::VectorLength(tensor.steps()); ++i) {
      if (const described::Normalization* step = tensor.steps()->Get(i)->processing_as_Normalization()) {
        Add(prefix + "mean", Listed(step->mean()));
        Add(prefix + "std", Listed(step->std()));
      }
    }
    std::string files;
    for (size_t i = 0; i < flatbuffers::VectorLength(tensor.files()); ++i) {
      const std::string name = TextOf(tensor.files()->Get(i)->name());
      file_.Spend(name.size());
      files += StrCat(i > 0 ? ", " : "", name);
    }
    Add(prefix + "files", files);
  }

  const File& file_;
  Interface& interface_;
};

}  // namespace

void KeepMetadata(const File& file, uint32_t subgraph, const Names& inputs, const Names& outputs, Interface& interface,
                  Report& report) {
  for (uint32_t i = 0; i < flatbuffers::VectorLength(file.model().metadata()); ++i) {
    const format::Named& entry = *file.model().metadata()->Get(i);
    const Bytes data = file.Buffer(entry.index());
    const std::string name = TextOf(entry.name());
    file.Spend(name.size() + data.size());
    // The copy is aligned, which the buffer need not be.
    const Value copy = Constant(DataType_UInt8, {std::ssize(data)}, data.data());
    interface.attachments.emplace_back(name, copy);
    if (name != "TFLITE_METADATA") continue;
    constexpr size_t kHeaderSize = 8;
    if (auto verifier = VerifierOf(copy->constant->bytes());
        data.size() >= kHeaderSize && described::VerifyModelBuffer(verifier)) {
      MetadataReader(file, interface).Read(*described::GetModel(copy.tensor().data_), subgraph, inputs, outputs);
    } else {
      report.notes.emplace_back("Its TFLITE_METADATA is damaged, and is kept only as an attachment.");
    }
  }
  const Archive archive(file.bytes());
  for (size_t i = 0; i < archive.names().size(); ++i) {
    if (archive.names()[i].ends_with('/')) continue;
    interface.attachments.emplace_back(archive.names()[i], archive.Read(i, file));
  }
}

}  // namespace linnet::converter::tflite
