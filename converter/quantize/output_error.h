// How far a model's outputs move when some of its layers are quantised.
#ifndef CONVERTER_QUANTIZE_OUTPUT_ERROR_H_
#define CONVERTER_QUANTIZE_OUTPUT_ERROR_H_

#include "converter/quantize/trial.h"

namespace linnet::converter {

// The root mean square of the samples' relative L2 errors. Each sample counts alike, however loud it is.
class RelativeError {
 public:
  // Sums of squares. A sample for which both are zero says nothing.
  void Add(double error, double norm);
  std::optional<double> Result() const;

 private:
  std::vector<std::pair<double, double>> samples_;
};

// The float model's outputs, to compare others with.
class Reference {
 public:
  // It borrows all of its arguments. `counts_scores` also compares the floats that labels are chosen by, which show
  // a small change where labels show none.
  Reference(const Graph& graph, const Interface& interface, const SampleSet& samples, bool counts_scores = false);

  // As QuantizationReport::error. Empty if the outputs are empty or zero for every sample.
  std::optional<double> ErrorOf(const FormatPlan& plan, const Progress& progress = {});

 private:
  Values Change(Graph& copy, const FormatPlan& plan) const;

  const Graph& graph_;
  const Interface& interface_;
  const SampleSet& samples_;
  bool counts_scores_;
  // Either the outputs of all the samples, if they are small, or the model to compute them again.
  std::vector<std::vector<Arrays>> outputs_;
  std::optional<Trial> model_;
};

}  // namespace linnet::converter

#endif  // CONVERTER_QUANTIZE_OUTPUT_ERROR_H_
