// Runs the float graph on the samples, to learn what its layers read.
#ifndef CONVERTER_QUANTIZE_CALIBRATION_H_
#define CONVERTER_QUANTIZE_CALIBRATION_H_

#include <unordered_map>

#include "converter/quantize/layers.h"
#include "converter/quantize/samples.h"
#include "converter/quantize/statistics.h"

namespace linnet::converter {

struct Calibrated {
  ChannelStatistics channels;
  // Only for a tensor that is to be rounded to bytes.
  std::optional<Coding> coding;
  // Whether a layer that adds it as a residual is to take those bytes too.
  bool serves_residuals = false;
  // The layer whose epilogue can write those bytes, so that the tensor never is a float.
  const Node* byte_writer = nullptr;
};

// By the inputs and residuals of the graph's layers.
using Calibration = std::unordered_map<const ValueInfo*, Calibrated>;

Calibration Calibrate(Graph& graph, const Interface& interface, const SampleSet& samples, bool finds_codings,
                      const Progress& progress);

}  // namespace linnet::converter

#endif  // CONVERTER_QUANTIZE_CALIBRATION_H_
