#include "converter/import/mindspore/import.h"

#include <map>
#include <ranges>
#include <unordered_set>

#include "converter/import/common/cutting.h"
#include "converter/import/common/given.h"
#include "converter/import/common/primitive.h"
#include "converter/import/common/survey.h"
#include "converter/import/mindspore/flow.h"
#include "converter/import/mindspore/node.h"
#include "converter/import/mindspore/quantization.h"

namespace linnet::converter::ms {
namespace {

// Imports the main graph, between the inputs and the outputs that the options choose.
class MainGraph {
 public:
  MainGraph(const File& file, const Options& options)
      : file_(file), options_(options), blocks_(file), main_(blocks_[0]) {
    NameTensors();
    inputs_ = file.Read(file.model().inputs());
    if (inputs_.empty()) inputs_ = main_.inputs;
    output_names_ = file.Read(file.model().outputs());
    if (main_.jumps.targets.empty() && !output_names_.empty()) main_.outputs = output_names_;
    if (!options.inputs.empty() || !options.outputs.empty() || !options.extra_outputs.empty() || options.expose_all)
      Cut();
  }

  Model Import(Report& report) {
    report.source_nodes = Survey();
    Model model{std::make_unique<Graph>()};
    const Cursor cursor(model.graph->result(), {});
    Bindings bindings;
    for (const uint32_t input : inputs_) bindings[input] = AddInput(input, model);
    CheckGivenNames();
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
  // Old files name only their nodes.
  void NameTensors() {
    const format::Model& model = file_.model();
    for (uint32_t i = 0; i < flatbuffers::VectorLength(model.tensors()); ++i)
      names_[i] = TextOf(file_.tensor(i).name());
    for (uint32_t i = 0; i < flatbuffers::VectorLength(model.nodes()); ++i) {
      for (const uint32_t output : file_.Read(file_.node(i).outputs())) {
        if (names_[output].empty()) names_[output] = TextOf(file_.node(i).name());
        file_.Spend(names_[output].size());
      }
    }
    // The model's own inputs and outputs have the first claim to a name.
    for (const auto* list : {model.inputs(), model.outputs()}) {
      for (const uint32_t index : file_.Read(list)) indices_.emplace(names_[index], index);
    }
    for (auto& [index, name] : names_) {
      if (name.empty()) name = StrCat("tensor_", index);
      while (indices_.emplace(name, index).first->second != index) name += StrCat("_", index);
    }
  }

  // Applies ChosenInputs or ChosenOutputs.
  Indices Chosen(Names (*choose)(const Options&, const Names&), const Indices& own) {
    Names names;
    for (const uint32_t index : own) names.push_back(names_[index]);
    Indices chosen;
    for (const std::string_view name : choose(options_, names)) {
      const auto found = indices_.find(std::string(name));
      if (found == indices_.end()) Fail("an input or an output is out of range");
      chosen.push_back(found->second);
    }
    return chosen;
  }

  void Cut() {
    if (blocks_.size() > 1) BadOption("a .ms model with subgraphs cannot be cut");
    Indices& outputs = main_.outputs;
    CheckCutNames(options_, [&](const std::string& name) { return indices_.contains(name); });
    outputs = Chosen(ChosenOutputs, outputs);
    inputs_ = Chosen(ChosenInputs, inputs_);

    const std::unordered_set<uint32_t> given(inputs_.begin(), inputs_.end()), wanted(outputs.begin(), outputs.end());
    std::unordered_set<uint32_t> needed = wanted;
    Indices kept;
    for (const uint32_t node : std::views::reverse(main_.nodes)) {
      const auto is_needed = [&](uint32_t tensor) { return needed.contains(tensor) && !given.contains(tensor); };
      if (std::ranges::none_of(file_.Read(file_.node(node).outputs()), is_needed)) continue;
      kept.push_back(node);
      for (const uint32_t input : file_.Read(file_.node(node).inputs())) needed.insert(input);
    }
    main_.nodes.assign(kept.rbegin(), kept.rend());
    std::erase_if(inputs_, [&](uint32_t input) { return !needed.contains(input); });
    for (const uint32_t node : options_.expose_all ? main_.nodes : Indices()) {
      std::ranges::copy_if(file_.Read(file_.node(node).outputs()), std::back_inserter(outputs),
                           [&](uint32_t tensor) { return needed.contains(tensor) && !wanted.contains(tensor); });
    }
    output_names_ = outputs;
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
    Port port{names_[index], {ReadDtype(tensor.dtype()), Sizes()}};
    if (!nnacl::SizeOf(port.type.dtype) || port.type.dtype == DataType_Handle)
      Unsupported("input ", Quoted(port.name), " is no tensor of a known type");
    // MindSpore Lite lets any input be resized.
    const auto fixed = options_.input_shapes.find(port.name);
    const Integers declared = DeclaredShape(tensor);
    Integers sizes = fixed == options_.input_shapes.end() ? declared : fixed->second;
    if (sizes.size() != declared.size() && declared != Integers{-1})
      BadOption("input ", Quoted(port.name), " has ", declared.size(), " axes, not ", sizes.size());
    for (const int64_t size : sizes) port.type.shape->push_back(size < 0 ? Varying() : size);
    // A string tensor's shape is that of its bytes.
    if (port.type.dtype == DataType_String) port.type.shape = Sizes{Varying()};
    const auto frozen = options_.input_values.find(port.name);
    Value value = frozen == options_.input_values.end() ? model.graph->inputs.emplace_back(port.type)
                                                        : GivenValue(frozen->second, port);
    if (!value.is_constant()) model.interface.inputs.push_back(std::move(port));
    return IsQuantized(tensor) ? Dequantized(value, tensor, file_) : Cast(value, Computed(value.dtype()));
  }

  void CheckGivenNames() {
    std::vector<std::string_view> names;
    for (const uint32_t input : inputs_) names.push_back(names_[input]);
    CheckInputNames(options_, names);
  }

  const File& file_;
  const Options& options_;
  BasicBlocks blocks_;
  BasicBlock& main_;
  std::map<uint32_t, std::string> names_;
  std::map<std::string, uint32_t> indices_;
  Indices inputs_, output_names_;
};

}  // namespace

bool IsMeantAsModel(const std::string& path) {
  constexpr size_t kHeaderSize = 8;
  Result<SharedBytes> file = MapFile(path);
  if (!file.ok() || file->bytes.size() < kHeaderSize) return path.ends_with(".ms");
  return format::ModelBufferHasIdentifier(file->bytes.data()) || path.ends_with(".ms");
}

Model Import(const std::string& path, const Options& options, Report& report, GraphUse /*use*/) {
  const File file(path);
  try {
    return MainGraph(file, options).Import(report);
  } catch (Failure& failure) {
    failure.message = StrCat(path, ": ", failure.message);
    throw;
  }
}

}  // namespace linnet::converter::ms
