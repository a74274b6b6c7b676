// What the planner gives a provider, and what it gets back.
#ifndef RUNTIME_DISPATCH_KERNEL_H_
#define RUNTIME_DISPATCH_KERNEL_H_

#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "base/memory.h"
#include "nnacl/core/operator.h"
#include "runtime/dispatch/target.h"

namespace linnet {

using nnacl::Tensor;

// A node whose shapes are known. Its tensors stay where they are, but their data may move between runs: a kernel keeps
// pointers to the tensors and reads data_ each time. While binding, only the data of constants is there.
struct Step {
  static constexpr int kNone = -1, kBeyond = std::numeric_limits<int>::max();

  const nnacl::Operator* op;
  std::vector<const Tensor*> inputs;
  std::vector<Tensor*> outputs;
  mutable OpParameter parameter;

  // For kernels that take several steps at once. These count steps.
  int index = 0;
  // For each input, the step that writes its memory, or kNone.
  std::vector<int> writers;
  // The last step that reads the memory of output 0; kBeyond if it is needed after the last.
  int last_reader = kBeyond;

  nnacl::Call call(NnaclContext* context = nullptr) const { return {inputs, outputs, &parameter, context}; }
};

struct Workspace {
  ThreadPool& pool;
  // The kernel's scratch_size bytes, aligned and not cleared.
  std::byte* scratch;
  NnaclContext& context;
};

// A call with every decision made. It may borrow its steps.
class Kernel {
 public:
  virtual ~Kernel() = default;
  // It does not allocate. On failure it leaves a message in the parameter of a step.
  virtual nnacl::Status Run(const Workspace& workspace) = 0;

  const char* name = "";
  const Provider* provider = nullptr;
  // How many steps it does, and which of them stands for it in messages and profiles.
  size_t steps = 1, reported_step = 0;
  int threads = 1;
  // In the units of ThreadsFor, if the kernel can also run on fewer threads than it was sized for.
  double work = 0;
  size_t scratch_size = 0;
  // Whether it reads the sizes of its operands' length axes anew in each run.
  bool follows_lengths = false;
  // Of the direct algorithm. The provider fills in one for each output element if this is left at 0.
  double flops = 0;
  // Outputs of its steps that it never stores, and that need no memory.
  std::vector<const Tensor*> unstored;
  // Inputs whose memory output 0 of its last step may take over. They have that output's shape, and are contiguous.
  std::vector<const Tensor*> overwritable;
};

}  // namespace linnet

#endif  // RUNTIME_DISPATCH_KERNEL_H_
