#include "converter/import/onnx/import.h"

#include <utility>

#include "converter/import/common/given.h"
#include "converter/import/common/variables.h"
#include "converter/import/onnx/defaults.h"
#include "converter/import/onnx/new_head.h"
#include "converter/import/onnx/primitives.h"
#include "converter/import/onnx/scope.h"
#include "converter/import/onnx/tensors.h"
#include "converter/import/onnx/tied_sizes.h"
#include "converter/import/onnx/trainables.h"

namespace linnet::converter {
namespace {

// How many nodes are imported between two reports of progress.
constexpr int64_t kProgressStep = 256;
// Each import can show fixed or tied sizes that the one before it hid. A decoder needs three.
constexpr int kMaxImports = 4;

// An open size that the file leaves unnamed takes the name of an input's size that equals it.
void InheritSymbols(Port& output, const std::vector<Port>& inputs) {
  if (!output.type.shape) return;
  const Sizes& shape = *output.type.shape;
  if (output.symbols.empty()) output.symbols.resize(shape.size());
  if (output.symbols.size() != shape.size()) return;
  for (const Port& input : inputs) {
    if (!input.type.shape || input.type.shape->size() != input.symbols.size()) continue;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      for (size_t from = 0; from < input.symbols.size() && output.symbols[axis].empty(); ++from) {
        if (!shape[axis].is_static() && shape[axis] == (*input.type.shape)[from])
          output.symbols[axis] = input.symbols[from];
      }
    }
  }
}

// Imports the main graph, between the inputs and the outputs that the options choose.
class MainGraph {
 public:
  MainGraph(ModelFile& file, const Options& options, GraphUse use = GraphUse::kInference, Names defaults = {})
      : use_(use),
        file_(file),
        source_(file.model().graph()),
        options_(options),
        declared_(DeclaredTypes(source_)),
        defaults_(std::move(defaults)) {
    for (const std::string_view name : InitializerNames(source_)) initializers_.insert(name);
    NameSet seen = initializers_;
    for (const std::string_view name : NamesOf(source_.input())) AppendNew(inputs_, seen, name);
    CheckTensorNames(seen);
  }

  Model Import(Report& report, const TiedSizes& ties = {}) const {
    const Names inputs = Inputs();
    NameSet given = initializers_;
    given.insert(inputs.begin(), inputs.end());
    ImportState state(file_, options_);
    const Names outputs = Outputs(state, given);
    const Schedule schedule = state.scheduler.Make(source_.node(), given, outputs);
    schedule.CheckClosed();
    const int64_t total = Survey(schedule, state.library, state.scheduler);
    state.on_node = [&] {
      if (!options_.progress || state.imported_nodes % kProgressStep != 1) return;
      options_.progress("import", std::min(static_cast<double>(state.imported_nodes - 1) / total, 1.0));
    };

    Model model{std::make_unique<Graph>()};
    const Cursor cursor(model.graph->result(), {});
    Scope scope(state, source_);
    const bool is_cut = !options_.inputs.empty() || !options_.outputs.empty();
    for (const std::string_view name : inputs) {
      if (!is_cut || schedule.used.contains(name)) AddInput(name, ties, scope, model);
    }
    Variables variables;
    for (const onnx::NodeProto* node : schedule.nodes) {
      for (const UpdatedInput& updated : UpdatedInputs(PrimitiveOf(*node).value_or(PrimType_NONE))) {
        if (std::cmp_greater_equal(updated.input, node->input_size())) continue;
        const std::string& name = node->input(static_cast<int>(updated.input));
        if (initializers_.contains(name) && scope.Find(name).is_constant())
          scope.Bind(name, variables.Declare(name, scope.Find(name)));
      }
    }
    std::optional<Trainables> trainables;
    if (options_.training) state.trainables = &trainables.emplace(source_, schedule, scope, *options_.training, use_);
    scope.Import(schedule);
    Values results;
    for (const std::string_view name : outputs) {
      results.push_back(state.high_rank.Ordinary(scope.Find(name)));
      model.interface.outputs.push_back(
          Within([&] { return "output " + Quoted(name); }, [&] { return OutputPort(name, results.back()); }));
      InheritSymbols(model.interface.outputs.back(), model.interface.inputs);
      if (const std::string& labels = results.back()->column_labels; !labels.empty()) {
        model.interface.metadata.emplace_back(StrCat("linnet.labels.", name), labels);
      }
    }
    model.graph->SetOutputs(results);
    variables.AddTo(model);
    if (trainables) trainables->AddTo(model);
    report.source_nodes = total;
    report.notes = std::move(state.notes);
    if (const int opset = total > 0 && HasStandardNodes() ? state.library.Opset("") : 0; opset > kNewestOpset) {
      report.notes.push_back(
          StrCat("The model has opset ", opset, "; its operators are read as in opset ", kNewestOpset, "."));
    }
    return model;
  }

 private:
  bool HasStandardNodes() const {
    return std::ranges::any_of(source_.node(), [](const onnx::NodeProto& node) { return DomainOf(node).empty(); });
  }

  void CheckTensorNames(const NameSet& given) const {
    NameSet known = given;
    for (const onnx::NodeProto& node : source_.node()) {
      for (const std::string& name : node.output()) {
        if (given.contains(name)) {
          Fail(ToString(SourceOf(node)), " writes ", Quoted(name), ", which is an input or an initializer");
        }
        if (!name.empty()) known.insert(name);
      }
    }
    CheckCutNames(options_, [&](const std::string& name) { return known.contains(name); });
  }

  Names Inputs() const {
    Names own = inputs_;
    own.insert(own.end(), defaults_.begin(), defaults_.end());
    Names inputs = ChosenInputs(options_, own);
    CheckInputNames(options_, inputs);
    return inputs;
  }

  Names Outputs(ImportState& state, const NameSet& given) const {
    Names outputs = ChosenOutputs(options_, NamesOf(source_.output()));
    if (!options_.expose_all) return outputs;
    NameSet seen(outputs.begin(), outputs.end());
    for (const onnx::NodeProto* node : state.scheduler.Make(source_.node(), given, outputs).nodes) {
      for (const std::string& name : node->output()) AppendNew(outputs, seen, name);
    }
    return outputs;
  }

  const onnx::TypeProto& Declaration(std::string_view name) const {
    const auto found = declared_.find(name);
    return found == declared_.end() ? onnx::TypeProto::default_instance() : *found->second;
  }

  // Of an inner tensor at which the graph is cut. What computes it may well be what Linnet cannot convert.
  Type CutType(std::string_view name) const {
    try {
      const Options before{.outputs = {std::string(name)}, .custom_ops = options_.custom_ops};
      Report unused;
      return MainGraph(file_, before).Import(unused).interface.outputs[0].type;
    } catch (const Failure& failure) {
      if (declared_.contains(name)) return ReadType(Declaration(name));
      BadOption("the model does not declare its type, which onnx.shape_inference can add, and inference fails: ",
                failure.message);
    }
  }

  Port InputPort(std::string_view name) const {
    const bool is_cut = std::ranges::count(options_.inputs, name) > 0 && std::ranges::count(inputs_, name) == 0;
    Port port{std::string(name), is_cut ? CutType(name) : ReadType(Declaration(name)), ReadSymbols(Declaration(name))};
    const auto fixed = options_.input_shapes.find(port.name);
    if (fixed == options_.input_shapes.end()) return port;
    const Integers& sizes = fixed->second;
    Sizes shape(sizes.begin(), sizes.end());
    // Some exporters write 0 for a size that they do not know.
    Type allowed = port.type;
    if (allowed.shape) std::ranges::replace(*allowed.shape, Dim(0), Varying());
    if (port.type.dtype == DataType_Handle || sizes.size() > nnacl::kMaxRank || !Fits(sizes, allowed) ||
        std::ranges::any_of(sizes, [](int64_t size) { return size < -1; })) {
      BadOption("it is ", ToString(port.type), ", and cannot have the shape ", ToString(shape));
    }
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] == -1) shape[axis] = port.type.shape ? (*port.type.shape)[axis] : Varying();
    }
    port.type.shape = std::move(shape);
    return port;
  }

  void AddInput(std::string_view name, const TiedSizes& ties, Scope& scope, Model& model) const {
    Port port = Within([&] { return "input " + Quoted(name); }, [&] { return InputPort(name); });
    if (const auto frozen = options_.input_values.find(port.name); frozen != options_.input_values.end()) {
      return scope.Bind(name, GivenValue(frozen->second, port));
    }
    const bool is_required = !initializers_.contains(name) || std::ranges::count(options_.inputs, name) > 0;
    if (!is_required && !GiveDefault(port, scope.Find(name))) {
      if (!options_.input_shapes.contains(port.name)) return;
      BadOption("the default of input ", Quoted(name), " does not have that shape; drop it with --inputs");
    }
    if (std::optional<Sizes>& shape = port.type.shape) {
      for (size_t axis = 0; axis < shape->size(); ++axis) {
        if (!(*shape)[axis].is_static()) (*shape)[axis] = ties.SizeOf(name, axis);
      }
    }
    scope.Bind(name, model.graph->inputs.emplace_back(port.type));
    model.graph->inputs.back()->becomes_state = AsksForState(options_, port.name);
    model.interface.inputs.push_back(std::move(port));
  }

  // Declared shapes are often stale, so only the names of their sizes are kept.
  Port OutputPort(std::string_view name, const Value& value) const {
    if (value.type().format != Format_Plain) Fail("it is in panels, which only layers read");
    const onnx::TypeProto& declared = Declaration(name);
    Port port{std::string(name), value.type(), ReadSymbols(declared)};
    if (value.dtype() == DataType_Handle && (declared.has_sequence_type() || declared.has_optional_type())) {
      port.type = ReadType(declared);
    } else if (const int dtype = declared.tensor_type().elem_type(); dtype != 0 && dtype != value.dtype()) {
      Fail("it is declared as ", nnacl::NameOf(ReadDtype(dtype)), ", but computed as ", nnacl::NameOf(value.dtype()));
    }
    return port;
  }

  GraphUse use_;
  ModelFile& file_;
  const onnx::GraphProto& source_;
  const Options& options_;
  std::unordered_map<std::string_view, const onnx::TypeProto*> declared_;
  NameSet initializers_;
  // Those without initializers, and those that callers may override.
  Names inputs_, defaults_;
};

Model ImportUntilSettled(const MainGraph& main, Report& report) {
  TiedSizes ties;
  Model model = main.Import(report, ties);
  for (int imports = 1; imports < kMaxImports && ties.Learn(model); ++imports) model = main.Import(report, ties);
  return model;
}

Model ImportWithDefaults(ModelFile& file, const Options& options, Report& report, GraphUse use) {
  const Names defaults = options.training ? Names() : InputsWithDefaults(file.model());
  try {
    return ImportUntilSettled(MainGraph(file, options, use, defaults), report);
  } catch (const Failure& failure) {
    if (defaults.empty() || failure.code == Code::kInvalidInput || failure.code == Code::kCancelled) throw;
    Model model = ImportUntilSettled(MainGraph(file, options, use), report);
    report.notes.push_back(StrCat(QuotedList(defaults), " keep their defaults and cannot be fed: ", failure.message));
    return model;
  }
}

}  // namespace

Model ImportOnnx(const std::string& path, const Options& options, Report& report, GraphUse use) {
  ModelFile file(path);
  try {
    if (options.training) ConstantsToInitializers(*file.mutable_model().mutable_graph());
    ReplaceHead(file.mutable_model(), options);
    Model model = ImportWithDefaults(file, options, report, use);
    for (const onnx::Entry& entry : file.model().metadata_props())
      model.interface.metadata.emplace_back(entry.key(), entry.value());
    return model;
  } catch (Failure& failure) {
    failure.message = StrCat(path, ": ", failure.message);
    throw;
  }
}

}  // namespace linnet::converter
