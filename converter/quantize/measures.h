// Measures what quantising some layers does to a model's results and to its time.
#ifndef CONVERTER_QUANTIZE_MEASURES_H_
#define CONVERTER_QUANTIZE_MEASURES_H_

#include "converter/quantize/calibration.h"

namespace linnet::converter {

// For each layer, whether it is quantised.
using Choice = std::vector<bool>;

class Measures {
 public:
  // Runs the float graph on all the samples, and with it each layer by its recipe. It borrows all of its arguments.
  Measures(const Graph& graph, const Interface& interface, std::span<const Recipe> recipes, const SampleSet& samples,
           const Progress& progress);

  // Of the layer's own result. Empty for a layer in a branch or a loop.
  std::optional<double> LayerError(size_t layer) const;
  // The largest relative L2 error of an output, over the first samples together.
  double OutputError(const Choice& chosen, size_t most_samples = SIZE_MAX, const Progress& progress = {}) const;
  // Fills in the times of the report and of its layers.
  void Time(const Choice& chosen, QuantizationReport& report) const;

 private:
  struct Sums {
    double Ratio() const;

    double error = 0, norm = 0;
  };

  const Graph& graph_;
  const Interface& interface_;
  std::span<const Recipe> recipes_;
  const SampleSet& samples_;
  // The float outputs of each sample.
  std::vector<Arrays> expected_;
  std::map<size_t, Sums> layer_sums_;
  // The multiplications of each layer on the first sample, in proportion.
  std::vector<double> work_;
};

}  // namespace linnet::converter

#endif  // CONVERTER_QUANTIZE_MEASURES_H_
