// Keeps a model's metadata and associated files.
#ifndef CONVERTER_IMPORT_TFLITE_METADATA_H_
#define CONVERTER_IMPORT_TFLITE_METADATA_H_

#include "converter/import/tflite/file.h"
#include "converter/ir/model.h"
#include "converter/report.h"

namespace linnet::converter::tflite {

// `inputs` and `outputs` name those of the subgraph, before any cut.
void KeepMetadata(const File& file, uint32_t subgraph, const Names& inputs, const Names& outputs, Interface& interface,
                  Report& report);

}  // namespace linnet::converter::tflite

#endif  // CONVERTER_IMPORT_TFLITE_METADATA_H_
