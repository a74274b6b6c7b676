// The table of all importers.

#include "converter/ir/registry.h"

#include "converter/import/common/operator_list.h"
#include "converter/import/onnx/importer.h"

namespace linnet::converter {
namespace {

// By domain and name.
using ImporterRegistry = Registry<std::pair<std::string_view, std::string_view>, Importer>;

}  // namespace

Importers::Importers(const char* domain, std::initializer_list<Importer> importers) noexcept {
  for (const Importer& importer : importers) ImporterRegistry::Add({domain, importer.name}, importer);
}

const Importer* FindImporter(std::string_view domain, std::string_view name) {
  return ImporterRegistry::Find({domain, name});
}

std::vector<SourceOperator> OnnxOperators() {
  std::vector<SourceOperator> operators;
  for (const auto& [key, importer] : ImporterRegistry::All()) {
    operators.push_back({std::string(key.first), importer.name, importer.note, importer.supported()});
  }
  return operators;
}

}  // namespace linnet::converter
