// The inputs that the flags describe.
#ifndef TOOLS_BENCHMARK_MODEL_INPUTS_H_
#define TOOLS_BENCHMARK_MODEL_INPUTS_H_

#include <map>

#include "base/overwrite_guard.h"
#include "benchmark_model/flags.h"
#include "common/array.h"

namespace linnet::tools {

// One for each input of the model: read from its file, or else made up.
std::map<size_t, Array> MakeInputs(const Model& model, const Flags& flags, OverwriteGuard& guard);

}  // namespace linnet::tools

#endif  // TOOLS_BENCHMARK_MODEL_INPUTS_H_
