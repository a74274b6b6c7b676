#include "cli/crop/needs.h"

#include "nnacl/ops/nn/window.h"
#include "runtime/model/model.h"
#include "schema/model_generated.h"

namespace linnet::tools {
namespace {

// The names of nnacl::Variant, for those that a convolution may take at some size of its input.
void AddVariants(const Graph& graph, const Node& node, std::set<std::string>& lines) {
  const Tensor& weight = graph.values[node.inputs[1]].tensor;
  if (weight.rank() != 3 && weight.rank() != 4) return;
  const int64_t width = weight.dim(-2), height = weight.rank() == 4 ? weight.dim(1) : 1;
  const bool is_float = node.op->type == PrimType_Conv2DFusion;
  const auto are_ones = [](nnacl::Dims list) { return std::ranges::count(list, 1) == std::ssize(list); };
  if (weight.dim(-1) > 1 && node.Get(nnacl::kGroups) > 1) lines.insert("kernel Grouped");
  if (weight.dim(-1) == 1) {
    // A column of taps runs as a row where the image is one pixel wide.
    for (const int64_t size : {width, height}) {
      if (size == 3 || size == 5 || size == 7) lines.insert(StrCat("kernel Depthwise", size));
    }
  } else if (is_float && width == 3 && height == 3) {
    if (are_ones(node.Get(nnacl::kStrides)) && are_ones(node.Get(nnacl::kDilations))) lines.insert("kernel Winograd");
  } else if (is_float && (width == 1) != (height == 1)) {
    lines.insert("kernel WinogradLine");
  }
}

}  // namespace

Result<bool> AddNeeds(const std::string& path, std::set<std::string>& lines) {
  LINNET_ASSIGN(const auto model, LoadModel(path));
  LINNET_TRY(model->file->VerifyChecksum());
  for (const Graph& graph : model->graphs) {
    for (const Value& value : graph.values)
      lines.insert(StrCat("dtype ", schema::EnumNameDataType(static_cast<schema::DataType>(value.tensor.dtype()))));
    for (const Node& node : graph.nodes) {
      lines.insert(StrCat("operator ", nnacl::NameOf(node.op->type)));
      if (node.op->trains) lines.insert("training");
      if (node.NeedsActivations()) lines.insert("kernel Activations");
      if (node.op->type == PrimType_Conv2DFusion || node.op->type == PrimType_QuantizedConv)
        AddVariants(graph, node, lines);
    }
  }
  if (model->training) lines.insert("training");
  return model->training != nullptr;
}

}  // namespace linnet::tools
