// The files of a compiled model that are not nnacl's.
#ifndef CONVERTER_EMIT_STANDALONE_FILES_H_
#define CONVERTER_EMIT_STANDALONE_FILES_H_

#include "converter/emit/standalone/compile.h"
#include "converter/emit/standalone/families.h"
#include "converter/emit/standalone/library.h"

namespace linnet::standalone {

struct FamilyPlan {
  const Family& family;
  Program program;
  Selection sources;
};

// Adds the header, the plans, the weights and CMakeLists.txt. The plans are in the order of Families().
void WriteOwnFiles(const Model& model, const std::string& name, std::span<const Tensor> inputs,
                   std::span<const FamilyPlan> plans, const Weights& weights, Compiled& compiled);

}  // namespace linnet::standalone

#endif  // CONVERTER_EMIT_STANDALONE_FILES_H_
