// Keeps a command from writing over its inputs, over another of its outputs, or over a model. It is all inline, so that
// a runtime that writes no files holds none of it.
#ifndef BASE_OVERWRITE_GUARD_H_
#define BASE_OVERWRITE_GUARD_H_

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <map>

#include "base/port/system.h"

namespace linnet {

// The format of a file, by its first bytes. A source model is one of any other runtime or framework.
enum class FileKind { kOther, kLinnetModel, kCheckpoint, kSourceModel };

inline FileKind KindOfFile(const std::string& path) {
  using std::string_view_literals::operator""sv;
  struct Signature {
    size_t offset;
    std::string_view bytes;
    FileKind kind = FileKind::kSourceModel;
  };
  constexpr std::array<Signature, 10> kSignatures{{{8, "LNT1", FileKind::kLinnetModel},
                                                   {0, "LNTC", FileKind::kCheckpoint},
                                                   {0, "\x08"},  // ONNX
                                                   {4, "MSL2"},
                                                   {4, "TFL3"},
                                                   {4, "ORTM"},
                                                   {0, "GGUF"},
                                                   {0, "\x89HDF"},
                                                   {0, "PK\x03\x04"},   // PyTorch and Keras
                                                   {6, "\0\0{\""sv}}};  // safetensors
  if (std::error_code absent; !std::filesystem::is_regular_file(path, absent)) return FileKind::kOther;
  Result<SharedBytes> file = MapFile(path);
  if (!file.ok()) return FileKind::kOther;
  const std::string_view text(reinterpret_cast<const char*>(file->bytes.data()), file->bytes.size());
  for (const auto& [offset, bytes, kind] : kSignatures) {
    if (text.substr(std::min(offset, text.size())).starts_with(bytes)) return kind;
  }
  return FileKind::kOther;
}

// Name all inputs first, and then the outputs. A role, such as "the labels", is for messages. An empty path is no file.
// A clash gives kInvalidArgument, and a place that cannot be written kFile.
class OverwriteGuard {
 public:
  void AddInput(std::string role, std::string path) {
    if (!path.empty()) inputs_.push_back({std::move(role), std::move(path)});
  }

  Status AddOutput(const std::string& role, const std::string& path, FileKind kind = FileKind::kOther) {
    if (path.empty()) return {};
    LINNET_TRY(CheckOutput(role, path, kind));
    const std::filesystem::path whole = Resolved(path);
    std::error_code absent;
    if (std::filesystem::exists(path, absent) && !std::filesystem::is_regular_file(path, absent))
      return Error(Code::kFile, "cannot write ", Quoted(path), ": it exists and is not a regular file");
    if (!std::filesystem::is_directory(whole.parent_path(), absent))
      return Error(Code::kFile, "cannot write ", Quoted(path), ": it is no file in an existing folder");
    outputs_[whole] = {role, path};
    return {};
  }

  // For a file that may be written, in a folder that need not exist yet.
  Status CheckOutput(const std::string& role, const std::string& path, FileKind kind = FileKind::kOther) const {
    const auto refuse = [&](const std::string& what) {
      return Error(Code::kInvalidArgument, Quoted(path), " ", what, ", and must not be written over: ", role,
                   " would replace it; choose another name");
    };
    const auto clash = [&](const File& other) {
      return refuse(StrCat("is ", other.role, other.path == path ? "" : ", " + Quoted(other.path)));
    };
    const std::filesystem::path whole = Resolved(path);
    if (const auto found = outputs_.find(whole); found != outputs_.end()) return clash(found->second);
    std::error_code absent;
    const bool exists = std::filesystem::is_regular_file(path, absent);
    for (size_t i = 0; exists && i < inputs_.size(); ++i) {
      if (std::filesystem::equivalent(inputs_[i].path, path, absent)) return clash(inputs_[i]);
    }
    const FileKind found = KindOfFile(path);
    if (found != kind && found != FileKind::kOther)
      return refuse(found == FileKind::kCheckpoint ? "is a checkpoint" : "is a model");
    const bool is_model = kind == FileKind::kLinnetModel;
    if ((is_model || (exists && kind == FileKind::kOther)) && (HasSourceName(path) || HasSourceName(whole)))
      return refuse("is the name of a source model or of its weights");
    // Another model's external data has no signature, and may have any name.
    if (is_model && exists && found != kind && LowerName(whole).extension() != ".lnt" &&
        std::filesystem::file_size(path, absent) > 0) {
      return refuse("exists but is no Linnet model");
    }
    return {};
  }

 private:
  struct File {
    std::string role, path;
  };

  static std::filesystem::path Resolved(const std::string& path) {
    std::error_code error;
    const std::filesystem::path absolute = std::filesystem::absolute(path, error);
    const std::filesystem::path resolved = std::filesystem::weakly_canonical(absolute, error);
    return error ? absolute : resolved;
  }

  static std::filesystem::path LowerName(const std::filesystem::path& path) {
    std::string name = path.filename().string();
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
    return name;
  }

  static bool HasSourceName(const std::filesystem::path& path) {
    constexpr std::array kEndings{".onnx",   ".onnx.data", ".onnx_data", ".ort",         ".ms",
                                  ".mindir", ".tflite",    ".pb",        ".pt",          ".pth",
                                  ".gguf",   ".h5",        ".keras",     ".safetensors", ".mlmodel"};
    const std::string name = LowerName(path).string();
    return std::ranges::any_of(kEndings, [&](const char* ending) { return name.ends_with(ending); });
  }

  std::vector<File> inputs_;
  // By their resolved paths, since they need not exist yet.
  std::map<std::filesystem::path, File> outputs_;
};

}  // namespace linnet

#endif  // BASE_OVERWRITE_GUARD_H_
