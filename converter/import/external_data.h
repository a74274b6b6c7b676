// The files beside a source model that hold its weights.
#ifndef CONVERTER_IMPORT_EXTERNAL_DATA_H_
#define CONVERTER_IMPORT_EXTERNAL_DATA_H_

#include "base/overwrite_guard.h"

namespace linnet::converter {

// Makes them inputs of `guard`. Finding them takes a parse of the model, which is spared if none of `outputs` could be
// one of them. A model that cannot be read has none.
void GuardExternalData(const std::string& source, const std::vector<std::string>& outputs, OverwriteGuard& guard);

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_EXTERNAL_DATA_H_
