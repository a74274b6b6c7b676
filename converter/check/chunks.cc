#include "converter/check/chunks.h"

#include <numeric>

#include "converter/check/compare.h"
#include "converter/check/interpreter.h"
#include "converter/passes/masks.h"
#include "nnacl/ops/nn/attention.h"

namespace linnet::converter {
namespace {

// The logits and the caches after a text that is read in chunks of these sizes.
Arrays ReadInChunks(const Graph& graph, const std::vector<StatePair>& caches, const Integers& sizes) {
  Arrays inputs(graph.inputs.size()), outputs;
  for (const StatePair& cache : caches)
    inputs[cache.input] = Array::Allocate(graph.inputs[cache.input].dtype(), cache.first_shape);
  int64_t position = 0;
  for (const int64_t size : sizes) {
    // The ids and the positions alike count up.
    const Array counting = Array::Allocate(DataType_Int64, Integers{1, size});
    auto* numbers = static_cast<int64_t*>(counting.tensor.data_);
    std::iota(numbers, numbers + size, std::exchange(position, position + size));
    Budget budget(std::numeric_limits<double>::infinity());
    Interpreter interpreter(
        [&](const Value& value) -> std::optional<Array> {
          const size_t index = std::ranges::find(graph.inputs, value) - graph.inputs.begin();
          if (index == inputs.size()) return std::nullopt;
          return value.dtype() == DataType_Int64 ? counting : inputs[index];
        },
        budget);
    outputs.clear();
    for (const Value& output : graph.outputs()) outputs.push_back(interpreter.Compute(output).front());
    for (const StatePair& cache : caches) inputs[cache.input] = outputs[cache.output];
  }
  return outputs;
}

// The graph stays as it was if it fails the trial.
bool MakeCausalIfRight(Graph& graph, const std::vector<StatePair>& caches) {
  const std::vector<Node*> attentions = AttentionsOf(graph);
  // A mask that is left, such as a sliding window's, may only go wrong beyond the trial's length.
  if (attentions.empty() ||
      std::ranges::any_of(attentions, [](Node* node) { return bool(node->input(nnacl::kAttentionMask)); }))
    return false;
  std::vector<Node*> changed;
  try {
    const Expectation one_by_one{ReadInChunks(graph, caches, {1, 1, 1, 1, 1})};
    std::ranges::copy_if(attentions, std::back_inserter(changed),
                         [](Node* node) { return !node->Get(nnacl::kCausal); });
    for (Node* node : changed) node->attributes.Set({nnacl::kCausal, true});
    constexpr double kRounding = 1e-3;
    if (one_by_one.ErrorOf(ReadInChunks(graph, caches, {2, 3})) < kRounding) return true;
  } catch (const Failure&) {  // NOLINT(bugprone-empty-catch): it takes no chunk.
  }
  for (Node* node : changed) node->attributes.Set({nnacl::kCausal, false});
  return false;
}

}  // namespace

void AllowChunks(Model& model, const std::vector<StatePair>& caches) {
  if (MakeCausalIfRight(*model.graph, caches)) return;
  for (size_t i = 0; i < model.interface.inputs.size(); ++i) {
    Port& port = model.interface.inputs[i];
    if (port.type.dtype != DataType_Int64) continue;
    port.type.shape = model.graph->inputs[i]->type.shape = Sizes{1, 1};
    port.symbols = {"", ""};
  }
}

}  // namespace linnet::converter
