// NumPy's .npy files.
#ifndef TOOLS_CLI_NPY_H_
#define TOOLS_CLI_NPY_H_

#include "common/array.h"
#include "common/files.h"

namespace linnet::tools {

// Takes either byte order and either order of axes. `wanted` is the type that the model takes, if that is known: a
// float64 file then serves for float32, and the types of ml_dtypes, which NumPy saves as bare bytes, can be read.
Array ReadNpy(const InputFile& file, linnet_dtype wanted = {});

// The tensor is no list.
void WriteNpy(const std::string& path, const TensorView& tensor);

}  // namespace linnet::tools

#endif  // TOOLS_CLI_NPY_H_
