#include "cli/crop/needs.h"

#include "runtime/model/model.h"
#include "runtime/providers/native/variants.h"
#include "schema/model_generated.h"

namespace linnet::tools {

Result<bool> AddNeeds(const std::string& path, std::set<std::string>& lines) {
  LINNET_ASSIGN(const auto model, LoadModel(path));
  LINNET_TRY(model->file->VerifyChecksum());
  for (const Graph& graph : model->graphs) {
    for (const Value& value : graph.values)
      lines.insert(StrCat("dtype ", schema::EnumNameDataType(static_cast<schema::DataType>(value.tensor.dtype()))));
    for (const Node& node : graph.nodes) {
      lines.insert(StrCat("operator ", nnacl::NameOf(node.op->type)));
      if (node.op->trains) lines.insert("training");
      for (const char* variant : native::VariantsOf(graph, node)) lines.insert(StrCat("kernel ", variant));
    }
  }
  if (model->training) lines.insert("training");
  return model->training != nullptr;
}

}  // namespace linnet::tools
