#include "converter/import/tflite/import.h"

#include "converter/import/common/given.h"
#include "converter/import/common/ports.h"
#include "converter/import/common/survey.h"
#include "converter/import/tflite/custom.h"
#include "converter/import/tflite/metadata.h"
#include "converter/import/tflite/node.h"
#include "converter/import/tflite/state.h"

namespace linnet::converter::tflite {
namespace {

// Null for a file without signatures.
const format::Signature* ChooseSignature(const File& file, const Options& options, Report& report) {
  const auto* signatures = file.model().signatures();
  std::vector<std::string> names;
  for (size_t i = 0; i < flatbuffers::VectorLength(signatures); ++i)
    file.Spend(names.emplace_back(TextOf(signatures->Get(i)->name())).size());
  const std::string all = QuotedList({names.begin(), names.end()});
  const auto found = std::ranges::find(names, options.signature.empty() ? "serving_default" : options.signature);
  if (found == names.end() && !options.signature.empty())
    BadOption("it has no signature ", Quoted(options.signature), "; it has ", all);
  if (names.empty()) return nullptr;
  const size_t chosen = found == names.end() ? 0 : found - names.begin();
  if (names.size() > 1 && options.signature.empty())
    report.notes.push_back(
        StrCat("This is the signature ", Quoted(names[chosen]), ", of ", all, "; --signature picks another."));
  return signatures->Get(chosen);
}

TensorNames NamesOf(const File& file, const format::Subgraph& graph) {
  std::vector<std::string> names;
  for (uint32_t i = 0; i < flatbuffers::VectorLength(graph.tensors()); ++i)
    file.Spend(names.emplace_back(TextOf(TensorOf(graph, i).name())).size());
  Indices ports = file.Read(graph.inputs());
  std::ranges::copy(file.Read(graph.outputs()), std::back_inserter(ports));
  return {std::move(names), ports};
}

// Imports one signature's subgraph, between the inputs and the outputs that the options choose.
class MainSubgraph {
 public:
  MainSubgraph(const File& file, const Options& options, Report& report)
      : file_(file), options_(options), report_(report), signature_(ChooseSignature(file, options, report)) {}

  // Adds to `varying` if a variable changes a size that it has as fixed. The model must then be imported again.
  Model Import(VaryingTypes& varying) {
    Model model{std::make_unique<Graph>()};
    KeepMetadata(file_, index_, names_.Of(part_.inputs), names_.Of(part_.outputs), model.interface, report_);
    if (AsksForCut(options_)) CutAsAsked();
    if (part_.outputs.empty()) Fail("it has no outputs");
    const Indices used = Survey();
    const Cursor cursor(model.graph->result(), {});
    AddInputs(model);
    Variables variables;
    DeclareState(program_, used, varying, variables);
    scope_.Import(part_.nodes);
    AddOutputs(model);
    for (const Resource& resource : program_.resources()) {
      if (!resource.variable) continue;
      resource.variable->latest = resource.value;
      const Value& first = resource.variable->first;
      if (!resource.value.has_rank() || resource.value.rank() != first.rank()) continue;
      Type type = first.type();
      for (int axis = 0; axis < first.rank(); ++axis) {
        if (!first.static_dim(axis) || first.dim(axis) != resource.value.dim(axis)) (*type.shape)[axis] = Varying();
      }
      if (!StaticValues(*type.shape)) varying[resource.name] = type;
    }
    variables.AddTo(model);
    return model;
  }

 private:
  // By tensor. One that is listed as two outputs has two.
  using Aliases = std::multimap<uint32_t, std::string>;

  // An alias that is also the name of another input, or of another output, would be ambiguous.
  Aliases AliasesOf(const flatbuffers::Vector<flatbuffers::Offset<format::Named>>* list, const Indices& ports) const {
    std::unordered_set<std::string> taken;
    for (const uint32_t port : ports) taken.insert(names_[port]);
    Aliases aliases;
    for (size_t i = 0; i < flatbuffers::VectorLength(list); ++i) {
      const std::string alias = TextOf(list->Get(i)->name());
      file_.Spend(alias.size() + names_[list->Get(i)->index()].size());
      if (!alias.empty() && taken.insert(alias).second) aliases.emplace(list->Get(i)->index(), alias);
    }
    return aliases;
  }

  // The options, with tensors' names in the place of a signature's.
  Options WithoutAliases() const {
    Options named = options_;
    for (const auto& [tensor, alias] : output_aliases_) {
      for (auto* list : {&named.outputs, &named.extra_outputs}) std::ranges::replace(*list, alias, names_[tensor]);
    }
    for (const auto& [tensor, alias] : input_aliases_) {
      std::ranges::replace(named.inputs, alias, names_[tensor]);
      RenameKey(named.input_shapes, alias, names_[tensor]);
      RenameKey(named.input_values, alias, names_[tensor]);
    }
    return named;
  }

  // Assignments and initialisations stay, unless what is left has no variable or table.
  void CutAsAsked() {
    const auto cut = [&](bool keeps_effects) {
      IndexedGraph part = part_;
      Cut(part, names_, WithoutAliases(), [&](uint32_t node) {
        const format::Operator& op = OperatorAt(graph_, node);
        const Indices outputs = file_.Read(op.outputs());
        return NodeOperands{file_.Read(op.inputs()), outputs,
                            keeps_effects && (outputs.empty() || program_.MayAssign(file_.BodiesOf(op)))};
      });
      return part;
    };
    const auto may_use_resources = [&](uint32_t node) {
      const format::Operator& op = OperatorAt(graph_, node);
      const auto is_resource = [&](uint32_t tensor) { return IsResource(TensorOf(graph_, tensor)); };
      return !file_.BodiesOf(op).empty() || std::ranges::any_of(file_.Read(op.outputs()), is_resource);
    };
    const IndexedGraph bare = cut(false);
    part_ = std::ranges::any_of(bare.nodes, may_use_resources) ? cut(true) : bare;
  }

  // Counts the nodes, fails with all the operators that have no importer, and returns the subgraphs that are used.
  Indices Survey() {
    MissingOperators missing;
    Indices used{index_};
    std::unordered_set<uint32_t> seen{index_};
    for (size_t i = 0; i < used.size(); ++i) {
      const format::Subgraph& graph = file_.subgraph(used[i]);
      for (const uint32_t node : i == 0 ? part_.nodes : AllOperators(graph)) {
        ++report_.source_nodes;
        const format::Operator& op = OperatorAt(graph, node);
        file_.Spend(NameOf(file_.CodeOf(op)).size());
        if (const char* advice = AdviceOn(file_.CodeOf(op), options_))
          missing.Add(NameOf(file_.CodeOf(op)), NodeName(file_, graph, op), advice);
        for (const uint32_t body : file_.BodiesOf(op)) {
          if (seen.insert(body).second) used.push_back(body);
        }
      }
    }
    missing.FailIfAny();
    return used;
  }

  Port PortOf(uint32_t tensor, Aliases& unused) const {
    const Declared declared = scope_.Declaration(tensor);
    if (IsResource(declared.tensor)) Unsupported(Quoted(names_[tensor]), " is a resource, which no caller can hold");
    Port port{.name = names_[tensor], .type = {declared.dtype()}};
    if (const auto alias = unused.lower_bound(tensor); alias != unused.end() && alias->first == tensor)
      port.alias = unused.extract(alias).mapped();
    if (declared.has_scale() && flatbuffers::VectorLength(declared.tensor.quantization()->scales()) == 1) {
      port.scale = static_cast<float>(declared.scales().numbers()[0]);
      port.zero_point = static_cast<int32_t>(declared.ZeroPointsAs(DataType_Int32).integers()[0]);
    }
    return port;
  }

  void AddInputs(Model& model) {
    const Options named = WithoutAliases();
    CheckInputNames(named, names_.Of(part_.inputs));
    std::unordered_set<uint32_t> seen;
    Aliases aliases = input_aliases_;
    for (const uint32_t input : part_.inputs) {
      if (!seen.insert(input).second) Fail("it lists the input ", Quoted(names_[input]), " twice");
      const format::Tensor& tensor = TensorOf(graph_, input);
      Integers shape = file_.SignatureOf(tensor);
      if (options_.takes_stored_batch && !shape.empty() && flatbuffers::VectorLength(tensor.shape()) == shape.size())
        shape[0] = tensor.shape()->Get(0);
      scope_.Bind(input, AddResizableInput(PortOf(input, aliases), shape, named, model));
    }
  }

  void AddOutputs(Model& model) {
    Values results;
    Aliases aliases = output_aliases_;
    for (const uint32_t output : part_.outputs) {
      if (options_.expose_all && IsResource(TensorOf(graph_, output))) continue;
      results.push_back(scope_.Declaration(output).Stored(scope_.Find(output)));
      model.interface.outputs.push_back(PortOf(output, aliases));
      Port& port = model.interface.outputs.back();
      port.type = results.back().type();
      if (IsFloat(port.type.dtype)) port.scale = 0;
    }
    model.graph->SetOutputs(results);
  }

  const File& file_;
  const Options& options_;
  Report& report_;
  const format::Signature* signature_;
  const uint32_t index_ = signature_ ? signature_->subgraph() : 0;
  const format::Subgraph& graph_ = file_.subgraph(index_);
  const TensorNames names_ = NamesOf(file_, graph_);
  IndexedGraph part_{file_.Read(graph_.inputs()), file_.Read(graph_.outputs()), AllOperators(graph_)};
  const Aliases input_aliases_ = AliasesOf(signature_ ? signature_->inputs() : nullptr, part_.inputs);
  const Aliases output_aliases_ = AliasesOf(signature_ ? signature_->outputs() : nullptr, part_.outputs);
  Program program_{file_};
  Scope scope_{program_, index_};
};

}  // namespace

bool IsMeantAsModel(const std::string& path) {
  return IsMeantAs(path, format::ModelIdentifier(), ".tflite") || path.ends_with(".task");
}

Model Import(const std::string& path, const Options& options, Report& report, GraphUse /*use*/) {
  const File file(path);
  return InFile(path, [&] {
    // Each round opens another size, and the file's bound on work ends a long chain of them.
    for (VaryingTypes varying;;) {
      const VaryingTypes before = varying;
      report = {};
      Model model = MainSubgraph(file, options, report).Import(varying);
      if (varying == before) return model;
    }
  });
}

}  // namespace linnet::converter::tflite
