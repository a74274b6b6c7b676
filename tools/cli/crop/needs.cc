#include "cli/crop/needs.h"

#include "converter/emit/standalone/needs.h"

namespace linnet::tools {

Result<bool> AddNeeds(const std::string& path, std::set<std::string>& lines) {
  LINNET_ASSIGN(const auto model, LoadModel(path));
  LINNET_TRY(model->file->VerifyChecksum());
  const Needs needs = NeedsOf(*model);
  for (const auto& [kind, names] :
       {std::pair("dtype ", &needs.dtypes), {"operator ", &needs.operators}, {"kernel ", &needs.kernels}}) {
    for (const std::string& name : *names) lines.insert(kind + name);
  }
  if (needs.trains) lines.insert("training");
  return model->training != nullptr;
}

}  // namespace linnet::tools
