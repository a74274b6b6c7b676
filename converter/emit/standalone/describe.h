// Writes bound kernels as C++ constants, and the statements that run them.
#ifndef CONVERTER_EMIT_STANDALONE_DESCRIBE_H_
#define CONVERTER_EMIT_STANDALONE_DESCRIBE_H_

#include "converter/emit/standalone/program.h"
#include "runtime/dispatch/kernel.h"

namespace linnet::standalone {

// Whether standalone code can run it.
bool HasDriver(const Kernel& kernel);

// A call without its places, and the tensors that those are of. A null one is left out.
struct Described {
  Call call;
  std::vector<const Tensor*> operands;
};

// These add what the statement needs to the program.
Described DescribeDriver(const Kernel& kernel, Program& program);
// A random operator also changes the generator's state.
Described DescribeReference(const Step& step, bool is_random, Program& program);

}  // namespace linnet::standalone

#endif  // CONVERTER_EMIT_STANDALONE_DESCRIBE_H_
