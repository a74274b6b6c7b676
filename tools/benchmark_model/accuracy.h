// MindSpore Lite's comparison of outputs with a text file.
#ifndef TOOLS_BENCHMARK_MODEL_ACCURACY_H_
#define TOOLS_BENCHMARK_MODEL_ACCURACY_H_

#include "benchmark_model/flags.h"

namespace linnet::tools {

// Prints how far the latest run's outputs are from the expected ones, and fails beyond the flags' threshold.
void CheckAccuracy(const Session& session, const Flags& flags);

}  // namespace linnet::tools

#endif  // TOOLS_BENCHMARK_MODEL_ACCURACY_H_
