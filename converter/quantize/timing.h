// Times a model and its layers, before and after they are quantised.
#ifndef CONVERTER_QUANTIZE_TIMING_H_
#define CONVERTER_QUANTIZE_TIMING_H_

#include "converter/quantize/layer_errors.h"

namespace linnet::converter {

// Fills in the float file's size, and the times of the report and of its layers.
void TimeLayers(const Graph& graph, const Interface& interface, const FormatPlan& plan, const Arrays& inputs,
                std::span<const LayerMeasure> measures, QuantizationReport& report);

}  // namespace linnet::converter

#endif  // CONVERTER_QUANTIZE_TIMING_H_
