// The table of all importers.
#include "converter/converter.h"
#include "converter/import/onnx/importer.h"

namespace linnet::converter {
namespace {

// By domain and name.
auto& Registry() {
  static std::map<std::pair<std::string_view, std::string_view>, Importer> registry;
  return registry;
}

}  // namespace

Importers::Importers(const char* domain, std::initializer_list<Importer> importers) noexcept {
  for (const Importer& importer : importers) Registry().try_emplace({domain, importer.name}, importer);
}

const Importer* FindImporter(std::string_view domain, std::string_view name) {
  const auto found = Registry().find({domain, name});
  return found == Registry().end() ? nullptr : &found->second;
}

std::vector<OnnxOperator> OnnxOperators() {
  std::vector<OnnxOperator> operators;
  for (const auto& [key, importer] : Registry()) {
    operators.push_back({std::string(key.first), importer.name, importer.note, importer.supported()});
  }
  return operators;
}

}  // namespace linnet::converter
