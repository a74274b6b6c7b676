#include "converter/import/onnx/ops/window.h"

namespace linnet::converter {
namespace {

Integers ReadList(OnnxNode& node, const char* name, int size, int64_t least) {
  Integers values = node.Ints(name);
  if (values.empty()) values.assign(size, least);
  if (std::ssize(values) != size) Fail(name, " has ", values.size(), " values, but needs ", size);
  for (const int64_t value : values) {
    if (value < least || value > INT32_MAX) Fail(name, " holds ", value, ", which is out of range");
  }
  return values;
}

}  // namespace

OnnxWindow::OnnxWindow(OnnxNode& node, int spatial_rank)
    : strides(ReadList(node, "strides", spatial_rank, 1)),
      dilations(ReadList(node, "dilations", spatial_rank, 1)),
      pads(ReadList(node, "pads", 2 * spatial_rank, 0)) {
  // Some exporters write an empty auto_pad for NOTSET.
  if (node.String("auto_pad", "").empty()) return;
  constexpr int kNotSet = 0, kValid = 3;
  const int mode = node.Choice("auto_pad", "NOTSET SAME_UPPER SAME_LOWER VALID");
  if (mode != kNotSet) std::ranges::fill(pads, 0);
  if (mode != kValid) pad_mode = static_cast<nnacl::PadMode>(mode);
}

Attributes OnnxWindow::attributes() const {
  return {
      {nnacl::kStrides, strides}, {nnacl::kDilations, dilations}, {nnacl::kPads, pads}, {nnacl::kPadMode, pad_mode}};
}

Value ConvWeight(OnnxNode& node, size_t index) {
  const Integers kernel = node.Ints("kernel_shape");
  Value weight = node.input(index);
  if (!kernel.empty()) {
    weight = WithRank(weight, static_cast<int>(kernel.size()) + 2);
  } else if (!weight.has_rank()) {
    weight = WithRank(weight, node.input(0).rank());
  }
  if (weight.rank() < 3) Fail("the weight has shape ", ToString(weight.shape()), ", and so no spatial axis");
  for (int i = 0; i < std::ssize(kernel); ++i) {
    if (weight.static_dim(i + 2).value_or(kernel[i]) != kernel[i]) {
      Fail("kernel_shape does not match the weight, of shape ", ToString(weight.shape()));
    }
  }
  return weight;
}

}  // namespace linnet::converter
