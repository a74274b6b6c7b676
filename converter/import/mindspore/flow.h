// Turns the jumps between blocks into If and Loop.
#ifndef CONVERTER_IMPORT_MINDSPORE_FLOW_H_
#define CONVERTER_IMPORT_MINDSPORE_FLOW_H_

#include "converter/import/mindspore/blocks.h"

namespace linnet::converter::ms {

// Imports a block and all that it jumps to, and returns the outputs of the last.
Values RunToEnd(BasicBlocks& blocks, int64_t block, const Values& arguments);

// The same for a block whose nodes have been imported.
Values Continue(BasicBlocks& blocks, int64_t block, const Bindings& bindings);

}  // namespace linnet::converter::ms

#endif  // CONVERTER_IMPORT_MINDSPORE_FLOW_H_
