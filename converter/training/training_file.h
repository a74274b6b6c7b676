// Builds the graphs of a training file, and lays them out.
#ifndef CONVERTER_TRAINING_TRAINING_FILE_H_
#define CONVERTER_TRAINING_TRAINING_FILE_H_

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>

#include "converter/emit/writer.h"
#include "converter/options.h"
#include "converter/passes/passes.h"
#include "converter/report.h"

namespace linnet::converter {

class TrainingFile {
 public:
  // `imported` is the model for inference, before any pass, and `step` the same for a step.
  TrainingFile(const Model& imported, Model step, std::span<const Pass> passes, const Options& options, Report& report);

  // `finished` is the inference graph after all passes. It must outlive this object, as the image borrows from both.
  const FileImage& Finish(const Model& finished);

 private:
  // Runs the passes that see the weights as constants, and then makes them the graph's last inputs.
  Values ExposeWeights(Graph& graph) const;
  Values AddWeightInputs(Graph& graph, std::unordered_map<std::string, Value>& by_name) const;
  void Tidy(Graph& graph) const;
  void BuildGradients(std::vector<std::string>& notes);
  void BuildEvaluation(const Model& imported);
  void BuildPrediction(const Model& imported);

  const Training& options_;
  std::span<const Pass> passes_;
  schema::Optimizer optimizer_;
  uint32_t fingerprint_;
  // The variables, of which the statistics come last; and the weights that turned out to have no gradient.
  std::vector<Weight> weights_, held_;
  Interface interface_;
  std::unique_ptr<Graph> gradient_, evaluation_, prediction_;
  Graph exporting_;
  std::optional<FileImage> exported_, image_;
};

}  // namespace linnet::converter

#endif  // CONVERTER_TRAINING_TRAINING_FILE_H_
