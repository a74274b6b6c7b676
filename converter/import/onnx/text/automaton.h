// Compiles a regular expression to the tables of MatchAutomaton and FindMatches, which nnacl/ops/text/text.h describes.
#ifndef CONVERTER_IMPORT_ONNX_TEXT_AUTOMATON_H_
#define CONVERTER_IMPORT_ONNX_TEXT_AUTOMATON_H_

#include "converter/import/onnx/text/regex.h"
#include "converter/ir/value.h"

namespace linnet::converter {

struct Automaton {
  Value bounds, table;
};

// Refuses an expression whose tables would be too large, as happens with  .*a.{30}
Automaton CompileAutomaton(const Regex& regex);

// The Automaton of runtime/extras/text/tables.fbs. Its last match is the one that a backtracking matcher finds.
struct Scanner {
  std::vector<uint32_t> starts;
  std::vector<uint16_t> classes;
  uint32_t columns = 0;
  std::vector<uint16_t> entries;
};

// Refuses an expression that can match the empty text.
Scanner CompileScanner(const Regex& regex);

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_ONNX_TEXT_AUTOMATON_H_
