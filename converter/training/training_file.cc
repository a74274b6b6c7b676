#include "converter/training/training_file.h"

#include <algorithm>
#include <unordered_set>

#include "base/checksum.h"
#include "converter/import/common/given.h"
#include "converter/ir/builder.h"
#include "converter/ir/derivation.h"
#include "converter/ir/failure.h"
#include "converter/ir/formulas.h"
#include "converter/ir/operands.h"
#include "converter/ir/shorthand.h"
#include "converter/training/backward.h"
#include "converter/training/objective.h"
#include "converter/training/rematerialization.h"
#include "schema/optimizers.h"

namespace linnet::converter {
namespace {

schema::Optimizer OptimizerNamed(const std::string& name) {
  const auto* found = std::ranges::find(schema::kOptimizerNames, name);
  if (found == schema::kOptimizerNames.end())
    BadOption("there is no optimizer ", Quoted(name), "; choose one of ",
              QuotedList({schema::kOptimizerNames.begin(), schema::kOptimizerNames.end()}));
  return static_cast<schema::Optimizer>(found - schema::kOptimizerNames.begin());
}

// For a weight that the loss depends on only in steps: follows it to the node that its gradient cannot pass.
[[noreturn]] void RefuseSteps(const Weight& weight, Value value, const std::unordered_set<const ValueInfo*>& sources) {
  const Node* last = nullptr;
  while (value && IsFloat(value.dtype()) && !(last && IsStepFunction(last->type))) {
    Value next;
    for (const Use& use : value->uses) {
      const auto output =
          std::ranges::find_if(use.node->outputs, [&](const Value& y) { return sources.contains(y.get()); });
      if (output == use.node->outputs.end() || !ReadsElements(*use.node, use.index)) continue;
      next = *output;
      last = use.node;
    }
    value = next;
  }
  Unsupported(last ? ToString(last->origin) : "a branch or a loop",
              " has no gradient, and lies between the trainable weight ", Quoted(weight.name),
              " and the loss; train only what comes after it");
}

}  // namespace

TrainingFile::TrainingFile(const Model& imported, Model step, std::span<const Pass> passes, const Options& options,
                           Report& report)
    : options_(*options.training),
      passes_(passes),
      optimizer_(OptimizerNamed(options_.optimizer)),
      weights_(std::move(step.weights)),
      gradient_(std::move(step.graph)) {
  const Bytes choices[]{as_bytes(std::span(options_.loss)), as_bytes(std::span(options_.optimizer))};
  fingerprint_ = Checksum(choices, step.fingerprint);
  BuildGradients(report.notes);
  BuildEvaluation(imported);
  BuildPrediction(imported);
  if (const Value first = imported.graph->inputs.empty() ? Value() : imported.graph->inputs.front();
      options_.batch_norm && first && first.has_rank() && first.rank() > 0 && first.static_dim(0))
    report.notes.push_back(
        StrCat("Its batch size is fixed, so batch norms see ", *first.static_dim(0), " sample(s) at a time."));

  int64_t numbers = 0;
  for (const Weight& weight : weights_) numbers += weight.is_statistic ? 0 : weight.initial.tensor().count();
  report.notes.push_back(StrCat("It trains ", numbers, " numbers in ",
                                std::ranges::count(weights_, false, &Weight::is_statistic), " initializer(s)."));
}

Values TrainingFile::AddWeightInputs(Graph& graph, std::unordered_map<std::string, Value>& by_name) const {
  for (const Weight& weight : held_) by_name[weight.name] = Value(*weight.initial->constant);
  Values inputs;
  for (const Weight& weight : weights_)
    inputs.push_back(by_name[weight.name] = graph.inputs.emplace_back(weight.initial.type()));
  return inputs;
}

Values TrainingFile::ExposeWeights(Graph& graph) const {
  RemoveDeadCode(graph);
  for (const Pass& pass : passes_) {
    if (pass.run == StoringPasses().front().run) break;
    RunPass(pass, graph);
  }
  std::unordered_map<std::string, Value> by_name;
  Values inputs = AddWeightInputs(graph, by_name);
  Unfolder(std::move(by_name)).UnfoldAll(graph);
  return inputs;
}

void TrainingFile::Tidy(Graph& graph) const {
  RemoveDeadCode(graph);
  if (passes_.empty()) return;
  for (const Pass& pass : TidyingPasses()) RunPass(pass, graph);
  for (const Pass& pass : StoringPasses()) RunPass(pass, graph);
}

void TrainingFile::BuildGradients(std::vector<std::string>& notes) {
  Graph& graph = *gradient_;
  const auto statistics = std::ranges::count(weights_, true, &Weight::is_statistic);
  Values outputs{AddLoss(graph, options_, notes)};
  outputs.insert(outputs.end(), graph.outputs().end() - statistics, graph.outputs().end());
  graph.SetOutputs(outputs);
  const Values inputs = ExposeWeights(graph), trainable(inputs.begin(), inputs.end() - statistics);
  outputs = graph.outputs();
  const Value loss = outputs.front();
  const auto sources = SourcesOf(loss, graph);
  const Cursor cursor(graph.result(), {});
  const Values gradients = Tape(graph).Gradients({loss}, {Scalar(DataType_Float32, 1)}, trainable);

  graph.inputs.resize(graph.inputs.size() - inputs.size());
  std::vector<std::string_view> unreached;
  const std::vector<Weight> all = std::exchange(weights_, {});
  for (size_t i = 0; i < all.size(); ++i) {
    const bool is_held = i < gradients.size() && !gradients[i];
    if (is_held && sources.contains(inputs[i].get())) RefuseSteps(all[i], inputs[i], sources);
    (is_held ? held_ : weights_).push_back(all[i]);
    if (is_held) {
      unreached.push_back(all[i].name);
      ReplaceUses(inputs[i], Value(*all[i].initial->constant));
      continue;
    }
    graph.inputs.push_back(inputs[i]);
    if (i < gradients.size()) outputs.insert(outputs.end() - statistics, gradients[i]);
  }
  if (unreached.size() == gradients.size())
    BadOption("no gradient of the first output reaches ", QuotedList(unreached));
  if (!unreached.empty())
    notes.push_back(StrCat("These stay as they are, since no gradient reaches them: ", QuotedList(unreached), "."));
  graph.SetOutputs(outputs);
  RemoveDeadCode(graph);
  if (passes_.empty()) return;
  RunPass({"fuse channel products", FuseChannelProducts}, graph);
  Tidy(graph);
  RunPass({"recompute", RecomputeCheapResults}, graph);
}

void TrainingFile::BuildEvaluation(const Model& imported) {
  Graph& graph = *(evaluation_ = Clone(*imported.graph));
  std::vector<std::string> repeated;
  const Value loss = AddLoss(graph, options_, repeated);
  interface_ = imported.interface;
  interface_.inputs.push_back(LabelsPort(graph, interface_, options_));
  interface_.outputs.resize(1);
  interface_.outputs.push_back({interface_.outputs[0].name == "loss" ? "mean loss" : "loss", loss.type()});
  graph.SetOutputs({graph.outputs().front(), loss});
  const Values variables = ExposeWeights(graph);
  Values outputs = graph.outputs();
  outputs.insert(outputs.end(), variables.begin(), variables.end());
  graph.SetOutputs(outputs);
  for (const Weight& weight : weights_) {
    // An output with its input's name is no copy of it.
    for (auto* ports : {&interface_.inputs, &interface_.outputs})
      ports->push_back({weight.name, weight.initial.type()});
    interface_.variables.push_back(weight.initial);
  }
  Tidy(graph);
}

void TrainingFile::BuildPrediction(const Model& imported) {
  Graph& graph = *(prediction_ = Clone(*imported.graph));
  graph.SetOutputs({graph.outputs().front()});
  ExposeWeights(graph);
  Tidy(graph);
}

const FileImage& TrainingFile::Finish(const Model& finished) {
  const FileImage& exported = exported_.emplace(*finished.graph, finished.interface);
  const Cursor cursor(exporting_.result(), {});
  std::unordered_map<std::string, Value> by_name;
  AddWeightInputs(exporting_, by_name);
  Unfolder unfolder(std::move(by_name));
  Values outputs;
  for (const Value& constant : exported.trainable_constants()) outputs.push_back(unfolder.Unfold(constant));
  exporting_.SetOutputs(outputs);
  const size_t trained = std::ranges::count(weights_, false, &Weight::is_statistic);
  return image_.emplace(
      *evaluation_, interface_,
      TrainingParts{optimizer_, trained, fingerprint_, *gradient_, *prediction_, exporting_, exported});
}

}  // namespace linnet::converter
