// Operators whose lowering needs a rank, on operands whose rank only the run knows, as after a Squeeze without axes.
#ifndef CONVERTER_IMPORT_ONNX_ANY_RANK_H_
#define CONVERTER_IMPORT_ONNX_ANY_RANK_H_

#include "converter/import/onnx/importer.h"

namespace linnet::converter {

// Applies the importer, and checks that it understood every attribute. If it refuses an unknown rank, the result is a
// chain of Ifs, with a branch for each rank that it takes.
Values ImportForAnyRank(const OnnxNode& node, const Importer& importer);

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_ONNX_ANY_RANK_H_
