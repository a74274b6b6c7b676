// Converts an ONNX, TFLite or MindSpore Lite model to a Linnet file. This is the converter's only entry point.
#ifndef CONVERTER_CONVERTER_H_
#define CONVERTER_CONVERTER_H_

#include <string>
#include <vector>

#include "converter/import/common/operator_list.h"
#include "converter/options.h"
#include "converter/report.h"

namespace linnet::converter {

// After a failure, an existing file at `target` is as it was.
Result<Report> Convert(const std::string& source, const std::string& target, const Options& options = {});

// The same, but `file` gets the bytes.
Result<Report> ConvertToMemory(const std::string& source, std::string& file, const Options& options = {});

struct Primitive {
  struct Kernel {
    std::string provider, dtype, format;
  };

  std::string name;
  int number;
  bool shape_rule;
  std::vector<Kernel> kernels;
  // What the converter builds it from, if it has no kernel.
  std::vector<std::string> lowered_to;
  // The values of T, with the 16-bit floats that the converter computes in float32; and those alone.
  std::vector<std::string> dtypes, widened;
};

// MindSpore Lite's first 201 and all others that are declared, by number.
std::vector<Primitive> Primitives();

}  // namespace linnet::converter

#endif  // CONVERTER_CONVERTER_H_
