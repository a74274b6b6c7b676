#include "converter/import/common/ports.h"

#include "converter/import/common/given.h"

namespace linnet::converter {
namespace {

void TakeScale(const Node* node, PrimType type, Port& port) {
  if (port.scale != 0 || IsFloat(port.type.dtype) || !node || node->type != type) return;
  const std::optional<double> scale = node->input(1).scalar(),
                              zero_point = node->input(2) ? node->input(2).scalar() : 0;
  if (!scale || !zero_point) return;
  port.scale = static_cast<float>(*scale);
  port.zero_point = static_cast<int32_t>(*zero_point);
}

}  // namespace

Value AddResizableInput(Port port, const Integers& declared, const Options& options, Model& model) {
  const auto fixed = options.input_shapes.find(port.name);
  const Integers& sizes = fixed == options.input_shapes.end() ? declared : fixed->second;
  // Files write an unknown rank in either of those two ways.
  if (sizes.size() != declared.size() && declared != Integers{-1} && !declared.empty())
    BadOption("input ", Quoted(port.name), " has ", declared.size(), " axes, not ", sizes.size());
  port.type.shape.emplace();
  for (const int64_t size : sizes) port.type.shape->push_back(size < 0 ? Varying() : size);
  if (const auto frozen = options.input_values.find(port.name); frozen != options.input_values.end())
    return GivenValue(frozen->second, port);
  model.interface.inputs.push_back(port);
  return model.graph->inputs.emplace_back(port.type);
}

void ResolveAliases(const Interface& interface, Options& options) {
  const auto renamed = [inputs = interface.inputs](auto entries) {
    for (const Port& port : inputs) {
      if (!port.alias.empty()) RenameKey(entries, port.alias, port.name);
    }
    return entries;
  };
  options.check_inputs = renamed(options.check_inputs);
  options.state = renamed(options.state);
  for (auto& [input, output] : options.state) {
    const auto port = std::ranges::find(interface.outputs, output, &Port::alias);
    if (port != interface.outputs.end() && !output.empty()) output = port->name;
  }
  if (!options.quantization || !options.quantization->read_sample) return;
  auto& read_sample = options.quantization->read_sample;
  read_sample = [read = read_sample, renamed](size_t index, auto inputs, auto optional) -> Result<NamedTensors> {
    LINNET_ASSIGN(NamedTensors sample, read(index, inputs, optional));
    return renamed(std::move(sample));
  };
}

void DescribeQuantizedPorts(Model& model) {
  const Graph& graph = *model.graph;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    const std::vector<Use>& uses = graph.inputs[i]->uses;
    TakeScale(uses.size() == 1 ? uses[0].node : nullptr, PrimType_Dequantize, model.interface.inputs[i]);
  }
  for (size_t i = 0; i < graph.outputs().size(); ++i)
    TakeScale(graph.outputs()[i]->producer, PrimType_Quantize, model.interface.outputs[i]);
}

}  // namespace linnet::converter
