// Compiles a regular expression to the tables of MatchAutomaton and FindMatches, which nnacl/ops/text.h describes.
#ifndef CONVERTER_ONNX_AUTOMATON_H_
#define CONVERTER_ONNX_AUTOMATON_H_

#include "converter/graph/value.h"
#include "converter/onnx/regex.h"

namespace linnet::converter {

struct Automaton {
  Value bounds, table;
};

// Refuses an expression whose tables would be too large, as happens with  .*a.{30}
Automaton CompileAutomaton(const Regex& regex);

}  // namespace linnet::converter

#endif  // CONVERTER_ONNX_AUTOMATON_H_
