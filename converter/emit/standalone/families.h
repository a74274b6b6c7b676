// The kinds of CPU that get a plan of their own. The compiler's target picks one.
#ifndef CONVERTER_EMIT_STANDALONE_FAMILIES_H_
#define CONVERTER_EMIT_STANDALONE_FAMILIES_H_

#include <span>

#include "runtime/dispatch/target.h"

namespace linnet::standalone {

struct Family {
  const char* name;
  // For people.
  const char* cpus;
  // The preprocessor's tests. The first is that for all the targets of an architecture on which it may be picked.
  const char *architecture, *condition;
  // Lines that come before the kernels.
  const char* definitions;
  nnacl::Tuning tuning;
  int int8_scratch_per_depth;
  Caches caches;
  bool has_depthwise_bands = false;
  // Then it saves memory rather than time, and has the kernels of nnacl/kernels/micro.
  bool is_micro = false;
};

// In the order in which they are tested. That for microcontrollers is the first.
std::span<const Family> Families();

// A table to plan with. Its functions are this machine's.
nnacl::Kernels KernelsOf(const Family& family);

}  // namespace linnet::standalone

#endif  // CONVERTER_EMIT_STANDALONE_FAMILIES_H_
