// The attributes that ONNX's convolutions, pools and their inverses share.
#ifndef CONVERTER_IMPORT_ONNX_OPS_WINDOW_H_
#define CONVERTER_IMPORT_ONNX_OPS_WINDOW_H_

#include "converter/import/onnx/importer.h"
#include "nnacl/ops/nn/window.h"

namespace linnet::converter {

// The strides, dilations and padding of a node, with a value for each spatial axis.
struct OnnxWindow {
  OnnxWindow(OnnxNode& node, int spatial_rank);

  Attributes attributes() const;

  Integers strides, dilations, pads;
  nnacl::PadMode pad_mode = nnacl::PadMode::kExplicit;
};

// The weight of a convolution, checked against the node's kernel_shape, and with its rank known.
Value ConvWeight(OnnxNode& node, size_t index = 1);

// What Conv computes of these operands under the node's attributes. The weight has a known rank.
Value Convolve(OnnxNode& node, const Value& x, const Value& weight, const Value& bias = {});

// The window and the groups of a convolution.
Attributes ConvAttributes(OnnxNode& node, const Value& weight);

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_ONNX_OPS_WINDOW_H_
