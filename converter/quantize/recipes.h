// Chooses what each layer becomes in a mode, and rounds its weights.
#ifndef CONVERTER_QUANTIZE_RECIPES_H_
#define CONVERTER_QUANTIZE_RECIPES_H_

#include "converter/quantize/calibration.h"

namespace linnet::converter {

// One for each of LayersOf(graph).
std::vector<Recipe> MakeRecipes(Graph& graph, const Quantization& request, const Calibration& calibration,
                                const Progress& progress);

}  // namespace linnet::converter

#endif  // CONVERTER_QUANTIZE_RECIPES_H_
