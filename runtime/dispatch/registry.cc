#include "runtime/dispatch/registry.h"

#include "runtime/dispatch/float_mode.h"
#include "runtime/providers/native/subnormals.h"

namespace linnet {
namespace {

// For each type, a list in the order of the providers.
constinit std::array<KernelEntry*, PrimType_END> entries{};

class ReferenceKernel final : public Kernel {
 public:
  explicit ReferenceKernel(const Step& step) : step_(step) {
    name = "reference";
    scratch_size = step.parameter.scratch_size_;
  }
  nnacl::Status Run(const Workspace& workspace) override {
    workspace.context.scratch_ = workspace.scratch;
    return nnacl::RunReference(*step_.op, step_.call(&workspace.context));
  }

 private:
  const Step& step_;
};

// The first entry from `entry` on that may take the step.
const KernelEntry* NextCandidate(const KernelEntry* entry, const Step& step, const Target& target) {
  if (!entry) return nullptr;
  Format format = Format_Plain;
  for (size_t i = 0; i < step.inputs.size(); ++i) {
    if (!step.inputs[i]) continue;
    // Only the reference kernels know what an operator makes of no elements.
    if (step.inputs[i]->count() == 0 && (step.op->input(i).flags & (nnacl::kValue | nnacl::kVariadic)) == 0)
      return nullptr;
    format = std::max(format, step.inputs[i]->format_);
  }
  const DataType dtype = nnacl::TypeOf(*step.op, step.call());
  while (entry && (entry->provider < target.provider || entry->format != format || !entry->dtypes.contains(dtype))) {
    entry = entry->next;
  }
  return entry;
}

std::unique_ptr<Kernel> Choose(std::span<const Step> steps, const Target& target) {
  const Step& step = steps.front();
  for (const KernelEntry* entry = entries[step.op->type]; (entry = NextCandidate(entry, step, target));
       entry = entry->next) {
    // A provider that only stands in for this step must not take the next ones from the session's own.
    const std::span<const Step> offered = entry->provider == target.provider ? steps : steps.first(1);
    if (std::unique_ptr<Kernel> kernel = entry->bind(offered, target)) {
      kernel->provider = entry->provider;
      return kernel;
    }
  }
  return std::make_unique<ReferenceKernel>(step);
}

}  // namespace

void RegisterKernel(KernelEntry& entry) {
  KernelEntry** link = &entries[entry.type];
  while (*link && (*link)->provider <= entry.provider) link = &(*link)->next;
  entry.next = std::exchange(*link, &entry);
}

const KernelEntry* FirstKernel(PrimType type) { return entries[type]; }

bool TakesStrided(const Step& step, size_t input, const Target& target) {
  if ((step.op->input(input).flags & (nnacl::kStrided | nnacl::kShapeOnly)) != 0) return true;
  const KernelEntry* entry = NextCandidate(entries[step.op->type], step, target);
  return entry && entry->takes_strided && entry->takes_strided(step.call(), input);
}

std::unique_ptr<Kernel> Bind(std::span<const Step> steps, const Target& target) {
  std::unique_ptr<Kernel> kernel = Choose(steps, target);
  if (const Tensor* output = steps.front().call().optional_output(0); output && kernel->flops == 0) {
    kernel->flops = static_cast<double>(output->count());
  }
  if (kFlushSubnormals == 0 || kernel->provider != Provider::kNative) return kernel;
  const std::span<const Step> taken = steps.first(kernel->steps);
  return FlushSubnormals(std::move(kernel), taken, target);
}

}  // namespace linnet
