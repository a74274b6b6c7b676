#include "schema/container.h"

#include <algorithm>
#include <array>

#include "base/checksum.h"

namespace linnet::schema {
namespace {

constexpr size_t kPrefixSize = sizeof(flatbuffers::uoffset_t);
constexpr size_t kIdentifierOffset = 2 * kPrefixSize;

bool HasAt(Bytes file, size_t offset, std::string_view text) {
  return file.size() >= offset + text.size() &&
         std::ranges::equal(file.subspan(offset, text.size()), as_bytes(std::span(text)));
}

std::string DiagnoseForeign(Bytes file) {
  if (auto diagnosis = DiagnoseDownload(file)) return *diagnosis;
  if (StartsLikeOnnx(file)) return "looks like an ONNX model; convert it first: linnet convert MODEL.onnx -o MODEL.lnt";
  return "is not a Linnet model; `linnet convert` makes one from an ONNX file";
}

}  // namespace

Bytes PaddingAfter(uint64_t size) {
  static constexpr std::array<std::byte, kAlignment> kZeros{};
  return Bytes(kZeros).first(-size % kAlignment);
}

Tail TailAfter(std::span<const Bytes> pieces) {
  Tail tail{};
  const Bytes zeros = as_bytes(std::span(tail).first(tail.size() - 1));
  tail.back() = Checksum(zeros, Checksum(pieces));
  return tail;
}

bool HasIdentifier(Bytes file) { return HasAt(file, kIdentifierOffset, ModelIdentifier()); }

// Protobuf writes fields in order, and ONNX's first is the integer ir_version.
bool StartsLikeOnnx(Bytes file) { return HasAt(file, 0, "\x08"); }

bool IsLfsPointer(Bytes file) { return HasAt(file, 0, "version https://git-lfs"); }

std::optional<std::string> DiagnoseDownload(Bytes file) {
  if (file.empty()) return "is empty; download or make it again";
  if (IsLfsPointer(file)) return "is a Git LFS pointer, not the model; fetch it with `git lfs pull`";
  if (HasAt(file, 0, "<!DOCTYPE") || HasAt(file, 0, "<!doctype") || HasAt(file, 0, "<html")) {
    return "is a web page, not the model; download the raw file";
  }
  if (HasAt(file, 0, "PK\x03\x04")) return "is a zip archive or a PyTorch checkpoint; unpack it, or export it to ONNX";
  if (HasAt(file, 0, "\x1f\x8b")) return "is compressed with gzip; unpack it first";
  if (HasAt(file, 4, "TFL3")) return "is a TFLite model; convert it first: linnet convert MODEL.tflite -o MODEL.lnt";
  if (HasAt(file, 4, "MSL2"))
    return "is a MindSpore Lite model; convert it first: linnet convert MODEL.ms -o MODEL.lnt";
  return std::nullopt;
}

Result<Contents> Verify(Bytes file, std::string_view name) {
  const auto refuse = [&](const auto&... reason) { return Error(Code::kInvalidModel, name, " ", reason...); };
  const auto truncated = [&](uint64_t needed) {
    return refuse("is truncated: it has ", file.size(), " bytes and needs at least ", needed,
                  "; copy or convert it again");
  };
  if (!HasIdentifier(file)) return refuse(DiagnoseForeign(file));

  const auto* start = reinterpret_cast<const uint8_t*>(file.data());
  const uint64_t graph_size = uint64_t{kPrefixSize} + flatbuffers::GetPrefixedSize(start);
  if (graph_size > file.size()) return truncated(graph_size);
  // A table takes at least 4 bytes, so only a file that reuses tables to multiply the work can reach this limit.
  const auto max_tables = static_cast<flatbuffers::uoffset_t>(graph_size / kPrefixSize);
  constexpr int kDeepestTable = 8;
  const auto well_formed = [&] {
    flatbuffers::Verifier verifier(start, graph_size, kDeepestTable, max_tables);
    return VerifySizePrefixedModelBuffer(verifier);
  };
  if (graph_size >= FLATBUFFERS_MAX_BUFFER_SIZE || !well_formed()) {
    return refuse("is damaged: its graph is not a valid FlatBuffer; copy or convert it again");
  }

  const Model* model = GetSizePrefixedModel(start);
  if (model->version() == 0 || model->version() > kFormatVersion) {
    return Error(Code::kUnsupported, name, " has format version ", model->version(), ", and this Linnet reads up to ",
                 kFormatVersion, "; update Linnet, or convert the model again with this one");
  }
  const uint64_t weights_start = graph_size + PaddingAfter(graph_size).size();
  const uint64_t needed = weights_start + std::min(model->weights_size(), UINT64_MAX / 2) + kTailPadding;
  if (needed > file.size()) return truncated(needed);
  return Contents{model, file.first(graph_size), file.subspan(weights_start, model->weights_size()),
                  file.first(needed)};
}

uint64_t Writer::AddWeights(Bytes bytes) {
  const Bytes padding = PaddingAfter(bytes.size());
  weights_.insert(weights_.end(), {bytes, padding});
  return std::exchange(weights_size_, weights_size_ + bytes.size() + padding.size());
}

Result<std::vector<Bytes>> Writer::Finish(ModelT& model) {
  model.version = kFormatVersion;
  model.weights_size = weights_size_;
  FinishSizePrefixedModelBuffer(builder_, Model::Pack(builder_, &model));
  if (builder_.GetSize() >= FLATBUFFERS_MAX_BUFFER_SIZE) {
    return Error(Code::kUnsupported, "the graph, without its weights, is larger than 2 GiB");
  }
  const Bytes graph = as_bytes(std::span(builder_.GetBufferPointer(), builder_.GetSize()));
  std::vector<Bytes> pieces{graph, PaddingAfter(graph.size())};
  pieces.insert(pieces.end(), weights_.begin(), weights_.end());
  tail_ = TailAfter(pieces);
  pieces.emplace_back(as_bytes(std::span(tail_)));
  return pieces;
}

}  // namespace linnet::schema
