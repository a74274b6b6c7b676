#include "runtime/providers/native/variants.h"

#include "runtime/providers/native/conv/winograd.h"
#include "runtime/providers/native/ops/reduce.h"

namespace linnet::native {
namespace {

// A convolution's window over a large input.
std::optional<Geometry> GeometryOfWeights(const Node& node, const Tensor& weight) {
  if (weight.rank() != 3 && weight.rank() != 4) return std::nullopt;
  const auto axis = [&](int index) {
    constexpr int64_t kLarge = 1 << 12;
    if (index + 2 >= weight.rank()) return PlainAxis(1);
    const auto entry = [&](nnacl::Dims list) { return index < std::ssize(list) ? list[index] : 1; };
    WindowAxis window = PlainAxis(kLarge);
    window.kernel = weight.dim(index + 1);
    window.stride = entry(node.Get(nnacl::kStrides));
    window.dilation = entry(node.Get(nnacl::kDilations));
    return window;
  };
  const int64_t groups = std::clamp<int64_t>(node.Get(nnacl::kGroups), 1, std::max<int64_t>(weight.dim(0), 1));
  Geometry geometry{.batch = 1,
                    .y = axis(0),
                    .x = axis(1),
                    .in_channels = weight.dim(-1) * groups,
                    .out_channels = weight.dim(0),
                    .groups = groups,
                    .strides = {.channel = 1}};
  return geometry;
}

// The same window where the image is one pixel wide across it.
Geometry AsSequence(Geometry geometry) {
  if (geometry.y.kernel == 1) std::swap(geometry.y, geometry.x);
  if (geometry.x.kernel == 1) geometry.x = PlainAxis(1);
  return geometry;
}

}  // namespace

std::vector<const char*> VariantsOf(const Graph& graph, const Node& node) {
  std::vector<const char*> variants;
  if (node.NeedsActivations()) variants.push_back("Activations");
  if (node.op->type == PrimType_ReduceFusion && !IsSum(node.Get(nnacl::kReduceMode))) variants.push_back("Reductions");
  const bool is_float = node.op->type == PrimType_Conv2DFusion;
  if (!is_float && node.op->type != PrimType_QuantizedConv) return variants;
  const std::optional<Geometry> geometry = GeometryOfWeights(node, graph.values[node.inputs[1]].tensor);
  if (!geometry) return variants;
  if (geometry->group_channels() == 1) {
    // A column of taps runs as a row where the image is one pixel wide.
    for (const auto& [width, name] : {std::pair(3, "Depthwise3"), {5, "Depthwise5"}}) {
      if (geometry->x.kernel == width || geometry->y.kernel == width) variants.push_back(name);
    }
    if (std::max(geometry->x.kernel, geometry->y.kernel) >= 7) variants.push_back("Depthwise7");
    return variants;
  }
  if (geometry->groups > 1) variants.push_back("Grouped");
  if (is_float && FitsWinograd(*geometry)) variants.push_back("Winograd");
  if (is_float && FitsWinograd1d(AsSequence(*geometry))) variants.push_back("WinogradLine");
  return variants;
}

}  // namespace linnet::native
