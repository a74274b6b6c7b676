// Operators that have no importer: what to tell the user, or how to hand them to the application.
#ifndef CONVERTER_IMPORT_TFLITE_CUSTOM_H_
#define CONVERTER_IMPORT_TFLITE_CUSTOM_H_

#include "converter/import/tflite/node.h"
#include "converter/options.h"

namespace linnet::converter::tflite {

// Null if the operator can be converted.
const char* AdviceOn(const format::OperatorCode& code, const Options& options);

// The entries of its options, if those are a FlexBuffer map: numbers, texts, and lists of either.
Attributes CustomAttributes(const TfNode& node);

// A custom operator of Linnet's. It has those attributes, and the bytes of the options as the text "options".
Values ImportCustom(const TfNode& node);

}  // namespace linnet::converter::tflite

#endif  // CONVERTER_IMPORT_TFLITE_CUSTOM_H_
