// Convert with the passes as a parameter, for tests.
#ifndef CONVERTER_PIPELINE_H_
#define CONVERTER_PIPELINE_H_

#include "converter/converter.h"
#include "converter/passes/passes.h"

namespace linnet::converter {

Result<Report> ConvertWith(std::span<const Pass> passes, const std::string& source, const std::string& target,
                           const Options& options);

}  // namespace linnet::converter

#endif  // CONVERTER_PIPELINE_H_
