// Chooses the initializers that a training file may change, while a model is imported.
#ifndef CONVERTER_IMPORT_ONNX_TRAINABLES_H_
#define CONVERTER_IMPORT_ONNX_TRAINABLES_H_

#include <string>
#include <unordered_set>
#include <vector>

#include "converter/ir/model.h"
#include "converter/options.h"

namespace linnet::onnx {
class GraphProto;
}  // namespace linnet::onnx

namespace linnet::converter {

class Scope;
struct Schedule;

// Some exporters, such as PaddlePaddle's, write all weights as Constant nodes. In a graph without initializers, those
// of several floats become initializers.
void ConstantsToInitializers(onnx::GraphProto& graph);

class Trainables {
 public:
  // Binds each of the chosen ones in the main graph's scope, to a constant with a derivation.
  Trainables(const onnx::GraphProto& graph, const Schedule& schedule, Scope& scope, const Training& options,
             GraphUse use);

  bool is_for_step() const { return use_ == GraphUse::kStep; }
  // Whether a batch norm at the cursor has statistics that follow the batches.
  bool TracksBatches() const;

  // Makes a running statistic of a constant. Exporters merge equal ones, so each call makes its own.
  Value AddStatistic(std::string name, const Value& stored);
  // For a step: one for each statistic, in their order.
  void AddNextStatistic(const Value& next) { next_statistics_.push_back(next); }

  // Once the graph has its outputs.
  void AddTo(Model& model) const;

 private:
  Value Add(std::string name, const Value& stored, bool is_statistic);

  const Graph& graph_;
  bool tracks_batches_;
  GraphUse use_;
  std::vector<Weight> weights_;
  std::unordered_set<std::string> names_;
  Values next_statistics_;
  uint32_t fingerprint_ = 0;
};

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_ONNX_TRAINABLES_H_
