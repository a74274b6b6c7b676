#include "converter/import/onnx/defaults.h"

#include "converter/import/common/given.h"
#include "converter/import/common/variables.h"
#include "converter/import/onnx/primitives.h"

namespace linnet::converter {
namespace {

// Some exporters list every initializer as an input, and optimisers then add a few that are not. Nobody means to feed
// those, and as inputs they could be neither folded nor packed.
bool ListsItsWeights(const onnx::GraphProto& graph, const NameSet& listed) {
  // With fewer, a run is all overhead either way.
  constexpr double kMinWeights = 1024;
  double weights = 0;
  for (const onnx::TensorProto& tensor : graph.initializer()) {
    if (tensor.dims_size() < 2 || !listed.contains(tensor.name())) continue;
    double count = 1;
    for (const int64_t size : tensor.dims()) count *= static_cast<double>(size);
    weights += count;
  }
  return weights >= kMinWeights && 2 * std::ssize(listed) > graph.initializer_size();
}

}  // namespace

Names InputsWithDefaults(const onnx::ModelProto& model) {
  // Before this version every initializer had to be listed.
  constexpr int64_t kFirstIrWithDefaults = 4;
  if (model.ir_version() < kFirstIrWithDefaults) return {};
  const onnx::GraphProto& graph = model.graph();
  const Names stored = InitializerNames(graph);
  NameSet unlisted(stored.begin(), stored.end()), listed;
  // One that a node assigns to is a variable.
  for (const onnx::NodeProto& node : graph.node()) {
    for (const UpdatedInput& updated : UpdatedInputs(PrimitiveOf(node).value_or(PrimType_NONE))) {
      if (std::cmp_less(updated.input, node.input_size())) unlisted.erase(node.input(static_cast<int>(updated.input)));
    }
  }
  Names names;
  for (const std::string_view name : NamesOf(graph.input())) {
    if (unlisted.erase(name) == 0) continue;
    listed.insert(name);
    names.push_back(name);
  }
  return ListsItsWeights(graph, listed) ? Names() : names;
}

bool GiveDefault(Port& input, const Value& constant) {
  if (input.type.dtype != constant.dtype() || !Fits(*constant.static_shape(), input.type)) return false;
  if (!input.type.shape) input.type.shape = Sizes(constant.rank(), Varying());
  input.default_value = constant;
  return true;
}

}  // namespace linnet::converter
