#include "converter/import/mindspore/import.h"

#include "converter/import/common/given.h"
#include "converter/import/common/ports.h"
#include "converter/import/common/primitive.h"
#include "converter/import/common/survey.h"
#include "converter/import/mindspore/flow.h"
#include "converter/import/mindspore/node.h"
#include "converter/import/mindspore/quantization.h"

namespace linnet::converter::ms {
namespace {

// Old files name only their nodes.
TensorNames NamesOf(const File& file) {
  const format::Model& model = file.model();
  std::vector<std::string> names;
  for (uint32_t i = 0; i < flatbuffers::VectorLength(model.tensors()); ++i)
    file.Spend(names.emplace_back(TextOf(file.tensor(i).name())).size());
  for (uint32_t i = 0; i < flatbuffers::VectorLength(model.nodes()); ++i) {
    for (const uint32_t output : file.Read(file.node(i).outputs())) {
      if (output < names.size() && names[output].empty())
        file.Spend((names[output] = TextOf(file.node(i).name())).size());
    }
  }
  Indices ports = file.Read(model.inputs());
  std::ranges::copy(file.Read(model.outputs()), std::back_inserter(ports));
  return {std::move(names), ports};
}

// Imports the main graph, between the inputs and the outputs that the options choose.
class MainGraph {
 public:
  MainGraph(const File& file, const Options& options)
      : file_(file), options_(options), blocks_(file), main_(blocks_[0]), names_(NamesOf(file)) {
    inputs_ = file.Read(file.model().inputs());
    if (inputs_.empty()) inputs_ = main_.inputs;
    output_names_ = file.Read(file.model().outputs());
    if (main_.jumps.targets.empty() && !output_names_.empty()) main_.outputs = output_names_;
    if (AsksForCut(options)) CutAsAsked();
  }

  Model Import(Report& report) {
    report.source_nodes = Survey();
    Model model{std::make_unique<Graph>()};
    const Cursor cursor(model.graph->result(), {});
    Bindings bindings;
    for (const uint32_t input : inputs_) bindings[input] = AddInput(input, model);
    CheckInputNames(options_, names_.Of(inputs_));
    for (const uint32_t index : main_.nodes) {
      const Indices operands = file_.Read(file_.node(index).inputs());
      for (const UpdatedInput& updated : UpdatedInputs(blocks_.RoleOf(file_.node(index)))) {
        if (updated.input >= operands.size()) continue;
        if (const uint32_t tensor = operands[updated.input]; !bindings.contains(tensor) && file_.tensor(tensor).data())
          bindings[tensor] = blocks_.variables.Declare(names_[tensor], blocks_.Find({tensor}, {})[0]);
      }
    }
    blocks_.Import(main_, bindings);
    Values results = Continue(blocks_, 0, bindings);
    if (results.empty()) Fail("it has no outputs");
    for (size_t i = 0; i < results.size(); ++i) {
      const bool is_named = results.size() == output_names_.size();
      if (is_named && IsQuantized(file_.tensor(output_names_[i])) && IsFloat(results[i].dtype()))
        results[i] = Quantized(results[i], file_.tensor(output_names_[i]));
      model.interface.outputs.push_back(
          {is_named ? names_[output_names_[i]] : StrCat("output_", i), results[i].type()});
    }
    model.graph->SetOutputs(results);
    blocks_.variables.AddTo(model);
    return model;
  }

 private:
  void CutAsAsked() {
    if (blocks_.size() > 1) BadOption("a .ms model with subgraphs cannot be cut");
    IndexedGraph graph{inputs_, main_.outputs, main_.nodes};
    Cut(graph, names_, options_, [&](uint32_t node) {
      return NodeOperands{file_.Read(file_.node(node).inputs()), file_.Read(file_.node(node).outputs())};
    });
    inputs_ = graph.inputs;
    output_names_ = main_.outputs = graph.outputs;
    main_.nodes = graph.nodes;
  }

  // Counts the nodes, and fails with all the operators that have no importer.
  size_t Survey() {
    size_t count = 0;
    MissingOperators missing;
    for (int64_t block = 0; block < blocks_.size(); ++block) {
      count += blocks_[block].nodes.size();
      for (const uint32_t index : blocks_[block].nodes) {
        const PrimType type = TypeOf(file_.node(index));
        if (type == PrimType_PartialFusion || FindImporter(type)) continue;
        missing.Add(nnacl::NameOf(type) ? nnacl::NameOf(type) : StrCat("number ", int{type}),
                    TextOf(file_.node(index).name()),
                    nnacl::FindOperator(type) ? "its operands differ between versions; export the model through ONNX"
                                              : ReasonForAbsence(type));
      }
    }
    missing.FailIfAny();
    return count;
  }

  Value AddInput(uint32_t index, Model& model) {
    const format::Tensor& tensor = file_.tensor(index);
    const Port port{names_[index], {ReadDtype(tensor.dtype())}};
    if (!nnacl::SizeOf(port.type.dtype) || port.type.dtype == DataType_Handle)
      Unsupported("input ", Quoted(port.name), " is no tensor of a known type");
    // A string tensor's shape is that of its bytes.
    const Integers shape = port.type.dtype == DataType_String ? Integers{-1} : DeclaredShape(tensor);
    const Value value = AddResizableInput(port, shape, options_, model);
    return IsQuantized(tensor) ? Dequantized(value, tensor, file_) : Cast(value, Computed(value.dtype()));
  }

  const File& file_;
  const Options& options_;
  BasicBlocks blocks_;
  BasicBlock& main_;
  const TensorNames names_;
  Indices inputs_, output_names_;
};

}  // namespace

bool IsMeantAsModel(const std::string& path) { return IsMeantAs(path, format::ModelIdentifier(), ".ms"); }

Model Import(const std::string& path, const Options& options, Report& report, GraphUse /*use*/) {
  const File file(path);
  return InFile(path, [&] { return MainGraph(file, options).Import(report); });
}

}  // namespace linnet::converter::ms
