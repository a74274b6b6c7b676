// ONNX Runtime's variants of standard operators: those from before ONNX had them, and those with the channels last.
#include "converter/import/onnx/importer.h"

namespace linnet::converter {
namespace {

Values ImportAs(OnnxNode& node, std::string_view name, std::string_view domain = "") {
  return FindImporter(domain, name)->Apply(node);
}

Values ImportAsStandard(OnnxNode& node) { return ImportAs(node, node.op_type()); }

// The passes cancel these transposes against those of the standard importer.
Values WithChannelsLast(OnnxNode& node, std::initializer_list<size_t> images, std::string_view name,
                        std::string_view domain = "") {
  for (const size_t index : images) {
    if (const Value image = node.optional_input(index)) node.SetInput(index, ChannelsFirst(image));
  }
  return {ChannelsLast(ImportAs(node, name, domain).at(0))};
}

Values ImportNhwcConv(OnnxNode& node) { return WithChannelsLast(node, {0, 1}, "Conv"); }

Values ImportNhwcFusedConv(OnnxNode& node) { return WithChannelsLast(node, {0, 3}, "FusedConv", "com.microsoft"); }

Values ImportNhwcMaxPool(OnnxNode& node) { return WithChannelsLast(node, {0}, "MaxPool"); }

Values ImportQLinearConvVariant(OnnxNode& node) {
  return node.Flag("channels_last") ? WithChannelsLast(node, {0}, "QLinearConv") : ImportAsStandard(node);
}

Value ImportRangeVariant(OnnxNode& node) {
  const Value &start = node.input(0), delta = node.optional_input(2);
  return Emit(PrimType_Range, {start, node.input(1), delta ? delta : Scalar(start.dtype(), 1)});
}

Value ImportExpandDims(OnnxNode& node) { return Unsqueeze(node.input(0), {node.input(1)}); }

// A copy between a GPU and the host, in a model that ONNX Runtime saved after optimising it.
Value ImportMemcpy(OnnxNode& node) { return node.input(0); }

const Importers kVariantsImporters{"com.microsoft",
                                   {
                                       {"ExpandDims", ImportExpandDims},
                                       {"GatherND", ImportAsStandard},
                                       {"GridSample", ImportAsStandard},
                                       {"NhwcConv", ImportNhwcConv},
                                       {"NhwcFusedConv", ImportNhwcFusedConv},
                                       {"NhwcMaxPool", ImportNhwcMaxPool},
                                       {"QLinearConv", ImportQLinearConvVariant},
                                       {"Range", ImportRangeVariant},
                                       {"Trilu", ImportAsStandard},
                                   }};
const Importers kMemcpyImporters{"", {{"MemcpyFromHost", ImportMemcpy}, {"MemcpyToHost", ImportMemcpy}}};

}  // namespace
}  // namespace linnet::converter
