// Writes a model as C++ sources that need no runtime. docs/standalone.md describes them.
#ifndef CONVERTER_EMIT_STANDALONE_COMPILE_H_
#define CONVERTER_EMIT_STANDALONE_COMPILE_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/status.h"

namespace linnet::standalone {

struct CompileOptions {
  // A C identifier, which the files, the functions and the CMake target are named after.
  std::string name;
  // For the inputs whose sizes are open. A size of -1 is the declared one.
  std::map<std::string, std::vector<int64_t>> input_shapes;
};

// What one of the plans needs, in bytes.
struct Footprint {
  std::string cpus;
  size_t arena;
  // The layer at which most of it is in use.
  std::string peak;
};

struct Compiled {
  // By their paths within the folder.
  std::map<std::string, std::string> files;
  // The first is that for microcontrollers.
  std::vector<Footprint> footprints;
  // The code is an estimate, for Cortex-M4.
  size_t weight_bytes = 0, code_bytes = 0, input_and_output_bytes = 0;
};

Status CheckName(const std::string& name);

// Of the .lnt file at `source`; or of `converted`, the bytes that the converter made of it.
Result<Compiled> Compile(const std::string& source, const std::optional<std::string>& converted,
                         const CompileOptions& options);

}  // namespace linnet::standalone

#endif  // CONVERTER_EMIT_STANDALONE_COMPILE_H_
