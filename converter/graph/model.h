// A graph, and what its callers see of it.
#ifndef CONVERTER_GRAPH_MODEL_H_
#define CONVERTER_GRAPH_MODEL_H_

#include "converter/graph/graph.h"

namespace linnet::converter {

// An input or an output.
struct Port {
  std::string name;
  Type type;
  // For each axis, the name of a size that varies, or nothing.
  std::vector<std::string> symbols;
};

struct Interface {
  // In the order of the graph's.
  std::vector<Port> inputs, outputs;
  std::vector<std::pair<std::string, std::string>> metadata;
  // The first values of the variables. As many of the last inputs are those variables, and of the last outputs their
  // next values. One that is no constant stands for zeros.
  Values variables;
};

struct Model {
  std::unique_ptr<Graph> graph;
  Interface interface;
};

}  // namespace linnet::converter

#endif  // CONVERTER_GRAPH_MODEL_H_
