// Imports a .tflite file.
#ifndef CONVERTER_IMPORT_TFLITE_IMPORT_H_
#define CONVERTER_IMPORT_TFLITE_IMPORT_H_

#include "converter/ir/model.h"
#include "converter/options.h"
#include "converter/report.h"

namespace linnet::converter::tflite {

// By its identifier or its name. A MediaPipe bundle counts, so that it gets a message.
bool IsMeantAsModel(const std::string& path);

Model Import(const std::string& path, const Options& options, Report& report, GraphUse use);

}  // namespace linnet::converter::tflite

#endif  // CONVERTER_IMPORT_TFLITE_IMPORT_H_
