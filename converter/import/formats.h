// The formats of source models.
#ifndef CONVERTER_IMPORT_FORMATS_H_
#define CONVERTER_IMPORT_FORMATS_H_

#include "converter/ir/model.h"
#include "converter/options.h"
#include "converter/report.h"

namespace linnet::converter {

struct SourceFormat {
  bool (*recognizes)(const std::string& path);
  // Gives a plain graph of primitives, cut and frozen as the options say.
  Model (*import)(const std::string& path, const Options& options, Report& report, GraphUse use);
  // Whether `import` takes GraphUse::kStep.
  bool can_train = false;
  bool has_signatures = false, has_variants = false;
};

const SourceFormat& FormatOf(const std::string& path);

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_FORMATS_H_
