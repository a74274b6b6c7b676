// The loss of a training file.
#ifndef CONVERTER_TRAINING_OBJECTIVE_H_
#define CONVERTER_TRAINING_OBJECTIVE_H_

#include <string>
#include <vector>

#include "converter/ir/model.h"
#include "converter/options.h"

namespace linnet::converter {

// Adds the input "labels" to an imported graph, and returns the loss of its first output, which it builds at the end.
Value AddLoss(Graph& graph, const Training& options, std::vector<std::string>& notes);

// Describes that input of the graph, which `interface` lacks.
Port LabelsPort(const Graph& graph, const Interface& interface, const Training& options);

}  // namespace linnet::converter

#endif  // CONVERTER_TRAINING_OBJECTIVE_H_
