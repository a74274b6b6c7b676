// Chooses the layers that keep more precision, so that the error stays within a bound at the least time and size.
#ifndef CONVERTER_QUANTIZE_SEARCH_H_
#define CONVERTER_QUANTIZE_SEARCH_H_

#include "converter/quantize/layer_errors.h"
#include "converter/quantize/layer_formats.h"

namespace linnet::converter {

struct SearchInputs {
  const Graph& graph;
  const Interface& interface;
  const SampleSet& samples;
  // Of each layer at its lowest precision.
  std::span<const LayerMeasure> measures;
  const Progress& progress;
};

// `error` is that of the lowest precisions. Returns a choice and its error on all the samples. Fails if that can only
// be within `bound` with no layer quantised.
std::pair<Choice, double> SearchPrecisions(const SearchInputs& inputs, LayerFormats& formats, double error,
                                           double bound);

// Three significant ones, for messages.
std::string Digits(double number);

}  // namespace linnet::converter

#endif  // CONVERTER_QUANTIZE_SEARCH_H_
