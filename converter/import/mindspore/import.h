// Reads a MindSpore Lite model, whose operators are Linnet's primitives in all but their details.
#ifndef CONVERTER_IMPORT_MINDSPORE_IMPORT_H_
#define CONVERTER_IMPORT_MINDSPORE_IMPORT_H_

#include "converter/ir/model.h"
#include "converter/options.h"
#include "converter/report.h"

namespace linnet::converter::ms {

// Whether the file has that format's identifier, or else its extension.
bool IsMeantAsModel(const std::string& path);

Model Import(const std::string& path, const Options& options, Report& report, GraphUse use);

}  // namespace linnet::converter::ms

#endif  // CONVERTER_IMPORT_MINDSPORE_IMPORT_H_
