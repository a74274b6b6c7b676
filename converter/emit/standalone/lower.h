// Plans each segment of a model as the runtime does, and joins the plans, the branches and the loops into one program.
#ifndef CONVERTER_EMIT_STANDALONE_LOWER_H_
#define CONVERTER_EMIT_STANDALONE_LOWER_H_

#include "converter/emit/standalone/families.h"
#include "converter/emit/standalone/program.h"

namespace linnet::standalone {

// `inputs` have their shapes. The buffers of the arena have no places yet, but for the state.
Program Lower(const Model& model, std::span<const Tensor> inputs, const Family& family, Weights& weights);

}  // namespace linnet::standalone

#endif  // CONVERTER_EMIT_STANDALONE_LOWER_H_
