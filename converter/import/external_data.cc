#include "converter/import/external_data.h"

#include "converter/import/onnx/model_file.h"
#include "converter/ir/failure.h"

namespace linnet::converter {

void GuardExternalData(const std::string& source, const std::vector<std::string>& outputs, OverwriteGuard& guard) {
  const auto may_hold_weights = [](const std::string& path) {
    std::error_code absent;
    return std::filesystem::exists(path, absent) && KindOfFile(path) != FileKind::kLinnetModel;
  };
  if (std::ranges::none_of(outputs, may_hold_weights) || KindOfFile(source) == FileKind::kLinnetModel) return;
  if (std::error_code absent; std::filesystem::is_directory(source, absent)) {
    for (const std::filesystem::path& place : {std::filesystem::path(source), std::filesystem::path(source) / "onnx"}) {
      for (const auto& entry : std::filesystem::directory_iterator(place, absent)) {
        if (may_hold_weights(entry.path().string())) guard.AddInput("a file of the folder", entry.path().string());
      }
    }
    return;
  }
  try {
    for (const std::string& path : ModelFile(source).DataPaths()) guard.AddInput("the model's external data", path);
  } catch (const Failure&) {
    // It is no ONNX model, and the importers say what it is.
    return;
  }
}

}  // namespace linnet::converter
