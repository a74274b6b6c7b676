#include "runtime/dispatch/registry.h"

#include <algorithm>

namespace linnet {

const KernelEntry* KernelRegistry::NextCandidate(const KernelEntry* entry, const nnacl::Operator& op,
                                                 const nnacl::Call& call) {
  if (!entry) return nullptr;
  Format format = Format_Plain;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (!call.inputs[i]) continue;
    // Only the reference kernels know what an operator makes of no elements.
    if (call.input(i).count() == 0 && (op.input(i).flags & (nnacl::kValue | nnacl::kVariadic)) == 0) return nullptr;
    format = std::max(format, call.input(i).format_);
  }
  const DataType dtype = nnacl::TypeOf(op, call);
  while (entry && (entry->format != format || !entry->dtypes.contains(dtype))) entry = entry->next;
  return entry;
}

std::unique_ptr<Kernel> KernelRegistry::Bind(std::span<const Step> steps, const Target& target) const {
  const Step& step = steps.front();
  for (const KernelEntry* entry = First(step.op->type); (entry = NextCandidate(entry, *step.op, step.call()));
       entry = entry->next) {
    if (std::unique_ptr<Kernel> kernel = entry->bind(steps, target)) return kernel;
  }
  return nullptr;
}

bool KernelRegistry::TakesStrided(const nnacl::Operator& op, const nnacl::Call& call, size_t input) const {
  for (const KernelEntry* entry = First(op.type); (entry = NextCandidate(entry, op, call)); entry = entry->next) {
    if (entry->takes_strided && entry->takes_strided(call, input)) return true;
  }
  return false;
}

bool KernelRegistry::GivesStrided(const nnacl::Operator& op, const nnacl::Call& call) const {
  const KernelEntry* entry = NextCandidate(First(op.type), op, call);
  return entry && entry->gives_strided && entry->gives_strided(call);
}

bool TableProvider::TakesStrided(const nnacl::Operator& op, const nnacl::Call& call, size_t input) const {
  const bool has_entry = KernelRegistry::NextCandidate(registry_.First(op.type), op, call) != nullptr;
  return has_entry ? registry_.TakesStrided(op, call, input) : Provider::TakesStrided(op, call, input);
}

}  // namespace linnet
