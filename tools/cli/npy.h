// NumPy's .npy files.
#ifndef TOOLS_CLI_NPY_H_
#define TOOLS_CLI_NPY_H_

#include "common/array.h"
#include "common/files.h"

namespace linnet::tools {

// Takes either byte order and either order of axes.
Array ReadNpy(const InputFile& file);
// For an input, float64 also serves for float32, and the types of ml_dtypes, which NumPy saves as bare bytes, can be
// read.
Array ReadNpy(const InputFile& file, const linnet_value_info& input);

// The tensor is no list.
void WriteNpy(const std::string& path, const TensorView& tensor);

}  // namespace linnet::tools

#endif  // TOOLS_CLI_NPY_H_
