// Finds a model's variables and hash tables, and their first values.
#ifndef CONVERTER_IMPORT_TFLITE_STATE_H_
#define CONVERTER_IMPORT_TFLITE_STATE_H_

#include "converter/import/tflite/scope.h"

namespace linnet::converter::tflite {

// Of the variables that change their shapes, by name.
using VaryingTypes = std::map<std::string, Type>;

// Evaluates the subgraphs that run only once, and declares each variable that those or the `used` subgraphs have.
void DeclareState(Program& program, const Indices& used, const VaryingTypes& varying, Variables& variables);

}  // namespace linnet::converter::tflite

#endif  // CONVERTER_IMPORT_TFLITE_STATE_H_
