// Imports a publisher's folder, or a lone tokenizer.json. What the text library needs becomes an attachment.
#ifndef CONVERTER_IMPORT_FOLDER_IMPORT_H_
#define CONVERTER_IMPORT_FOLDER_IMPORT_H_

#include "converter/ir/model.h"
#include "converter/options.h"
#include "converter/report.h"

namespace linnet::converter::folder {

bool IsMeantAsModel(const std::string& path);

Model Import(const std::string& path, const Options& options, Report& report, GraphUse use);

}  // namespace linnet::converter::folder

#endif  // CONVERTER_IMPORT_FOLDER_IMPORT_H_
