#include "converter/emit/standalone/needs.h"

#include "runtime/providers/native/variants.h"
#include "schema/model_generated.h"

namespace linnet {

Needs NeedsOf(const Model& model) {
  Needs needs{.trains = model.training != nullptr};
  for (const Graph& graph : model.graphs) {
    for (const Value& value : graph.values)
      needs.dtypes.insert(schema::EnumNameDataType(static_cast<schema::DataType>(value.tensor.dtype())));
    for (const Node& node : graph.nodes) {
      needs.operators.insert(nnacl::NameOf(node.op->type));
      needs.trains = needs.trains || node.op->trains;
      for (const char* variant : native::VariantsOf(graph, node)) needs.kernels.insert(variant);
    }
  }
  return needs;
}

}  // namespace linnet
