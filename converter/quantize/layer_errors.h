// What quantising does to each layer's own result, on the float model's inputs to it.
#ifndef CONVERTER_QUANTIZE_LAYER_ERRORS_H_
#define CONVERTER_QUANTIZE_LAYER_ERRORS_H_

#include "converter/quantize/layers.h"
#include "converter/quantize/samples.h"

namespace linnet::converter {

struct LayerMeasure {
  // Empty if no sample reaches the layer, nor another with its weights.
  std::optional<double> error;
  // Of a run, on average: the elements that it reads and writes, and its multiplications.
  double inputs = 0, outputs = 0, products = 0;
};

// One for each layer. Those without a format are not measured.
std::vector<LayerMeasure> MeasureLayers(const Graph& graph, const Interface& interface, const FormatPlan& plan,
                                        const SampleSet& samples, const Progress& progress);

}  // namespace linnet::converter

#endif  // CONVERTER_QUANTIZE_LAYER_ERRORS_H_
