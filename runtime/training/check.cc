#include "runtime/training/check.h"

#include <algorithm>
#include <optional>

#include "schema/container.h"

namespace linnet {
namespace {

bool HasInterface(const Model& model, size_t index, size_t inputs, std::optional<size_t> outputs) {
  if (index >= model.graphs.size()) return false;
  const Graph &graph = model.graphs[index], &main = model.graphs[0];
  const size_t variables = model.variables.size();
  const auto are_alike = [&](int32_t own, int32_t mains) {
    return graph.values[own].tensor.dtype() == main.values[mains].tensor.dtype();
  };
  return graph.inputs.size() == inputs + variables && graph.outputs.size() == outputs.value_or(graph.outputs.size()) &&
         std::ranges::equal(graph.inputs.first(inputs), main.inputs.first(inputs), are_alike) &&
         std::ranges::equal(graph.inputs.last(variables), main.inputs.last(variables), are_alike);
}

bool HasPlainVariables(const Model& model) {
  const Graph& main = model.graphs[0];
  return std::ranges::all_of(main.inputs.last(model.variables.size()), [&](int32_t index) {
    const Value& variable = main.values[index];
    return variable.tensor.dtype() == DataType_Float32 && variable.tensor.data_ && !variable.growing_axis;
  });
}

// No byte is written twice, so a small file cannot fill a disk.
bool HasSoundPieces(const Model& model) {
  const size_t outputs = model.graphs[model.training->export_graph()].outputs.size();
  uint64_t left = model.weights.size();
  int32_t computed = 0;
  for (const schema::ExportPiece* piece : *model.training->pieces()) {
    if (piece->computed() >= 0) {
      if (piece->computed() != computed++) return false;
    } else if (piece->size() > left || piece->offset() > model.weights.size() - piece->size()) {
      return false;
    } else {
      left -= piece->size();
    }
  }
  return static_cast<size_t>(computed) == outputs;
}

}  // namespace

Status CheckTraining(const Model& model) {
  if (!model.training) return Error(Code::kInvalidArgument, "the model is for inference; convert it with --trainable");
  const schema::Training& training = *model.training;
  if (training.optimizer() > schema::Optimizer::MAX)
    return Error(Code::kUnsupported, "the model needs optimizer number ", static_cast<int>(training.optimizer()),
                 ", which this Linnet lacks; update Linnet");
  const size_t inputs = model.inputs.size(), variables = model.variables.size();
  const bool is_sound = inputs > 0 && model.outputs.size() == 2 && training.trained() <= variables &&
                        HasPlainVariables(model) &&
                        HasInterface(model, training.gradient_graph(), inputs, 1 + variables) &&
                        HasInterface(model, training.prediction_graph(), inputs - 1, 1) &&
                        HasInterface(model, training.export_graph(), 0, std::nullopt) && HasSoundPieces(model);
  return is_sound ? Status()
                  : Error(Code::kInvalidModel,
                          "the training file is damaged: its parts do not fit together; convert it again");
}

}  // namespace linnet
