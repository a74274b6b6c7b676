#include "converter/import/onnx/library.h"

#include "converter/import/onnx/primitives.h"
#include "nnacl/custom_register.h"

namespace linnet::converter {
namespace {

std::string_view Canonical(std::string_view domain) { return domain == "ai.onnx" ? "" : domain; }

}  // namespace

std::string_view DomainOf(const onnx::NodeProto& node) { return Canonical(node.domain()); }

Library::Library(const onnx::ModelProto& model, bool keeps_unknown) : model_(model), keeps_unknown_(keeps_unknown) {
  for (const onnx::FunctionProto& function : model.functions()) {
    if (!functions_.try_emplace({Canonical(function.domain()), function.name(), function.overload()}, &function)
             .second) {
      Fail("the function ", Quoted(function.name()), " is defined twice");
    }
  }
}

const onnx::FunctionProto* Library::FindFunction(const onnx::NodeProto& node) const {
  const auto found = functions_.find({DomainOf(node), node.op_type(), node.overload()});
  return found == functions_.end() ? nullptr : found->second;
}

const Importer* Library::ImporterOf(const onnx::NodeProto& node) const {
  if (node.domain() == kPrimitiveDomain) return &PrimitiveImporter(node);
  const Importer* importer = FindImporter(DomainOf(node), node.op_type());
  if (importer && importer->supported()) return importer;
  const std::string name = CustomName(DomainOf(node), node.op_type());
  return keeps_unknown_ || NnaclFindCustom(name.data(), name.size()) ? &CustomImporter() : importer;
}

int Library::Opset(std::string_view domain, const onnx::FunctionProto* function) const {
  // Some exporters list a domain twice, and mean the higher version.
  int64_t version = 0;
  for (const onnx::OperatorSet& imported : function ? function->opset_import() : model_.opset_import()) {
    if (Canonical(imported.domain()) == domain) version = std::max(version, imported.version());
  }
  if (version > 0) return static_cast<int>(std::min<int64_t>(version, INT32_MAX));
  if (function) return Opset(domain);
  // Opsets came with IR version 3, and earlier files mean the first.
  const bool predates_opsets = model_.ir_version() == 1 || model_.ir_version() == 2;
  if (domain.empty() && !predates_opsets) Fail("the model does not say which opset it uses; it may be truncated");
  return 1;
}

}  // namespace linnet::converter
