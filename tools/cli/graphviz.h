// A model's graphs in Graphviz's DOT language.
#ifndef TOOLS_CLI_GRAPHVIZ_H_
#define TOOLS_CLI_GRAPHVIZ_H_

#include <string>

#include "schema/model_generated.h"

namespace linnet::tools {

// The model is one that the runtime has loaded, so its indices are in range.
std::string Graphviz(const schema::Model& model);

}  // namespace linnet::tools

#endif  // TOOLS_CLI_GRAPHVIZ_H_
