// What standalone code cannot do.
#ifndef CONVERTER_EMIT_STANDALONE_REFUSALS_H_
#define CONVERTER_EMIT_STANDALONE_REFUSALS_H_

#include "converter/emit/standalone/compile.h"
#include "runtime/model/model.h"

namespace linnet::standalone {

// The inputs that have no default, with their shapes. Fails if a size is still open.
std::vector<Tensor> FixedInputs(const Model& model, const CompileOptions& options);

// Fails with one message for all the nodes and values that need a heap, or the runtime's help.
void CheckCompilable(const Model& model);

// The same for one node, whose shapes turn out to vary.
[[noreturn]] void Refuse(const Node& node, std::string_view reason);

}  // namespace linnet::standalone

#endif  // CONVERTER_EMIT_STANDALONE_REFUSALS_H_
