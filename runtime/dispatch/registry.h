// The kernel registry, keyed by (PrimType, dtype, format), and the choice among providers.
#ifndef RUNTIME_DISPATCH_REGISTRY_H_
#define RUNTIME_DISPATCH_REGISTRY_H_

#include "runtime/dispatch/kernel.h"

namespace linnet {

struct KernelEntry {
  Provider provider;
  PrimType type;
  // The operator's type T.
  nnacl::TypeSet dtypes;
  // Panels if any input is in panels.
  Format format;
  // Binds the first of `steps`, and perhaps some after it. Null declines, and the next provider is asked. No input of
  // the first step is empty.
  std::unique_ptr<Kernel> (*bind)(std::span<const Step> steps, const Target& target);
  // Whether it can follow the strides of an input that the operator does not declare as strided. If it says so of any
  // input, `bind` must accept the step.
  bool (*takes_strided)(const nnacl::Call& call, size_t input) = nullptr;

  KernelEntry* next = nullptr;
};

// `entry` lives for ever. Among the entries of one provider and key, at most one accepts any step.
void RegisterKernel(KernelEntry& entry);
// The head of the list of a type's entries, or null.
const KernelEntry* FirstKernel(PrimType type);

// Whether the kernel that will get this step can read that input where it lies.
bool TakesStrided(const Step& step, size_t input, const Target& target);

// Never null: the reference kernel takes what no other does.
std::unique_ptr<Kernel> Bind(std::span<const Step> steps, const Target& target);

}  // namespace linnet

// LINNET_KERNEL(kNative, Softmax, DataType_Float32, Format_Plain, BindSoftmax);
#define LINNET_KERNEL(provider, name, ...)                                                                      \
  __attribute__((constructor(102))) static void LINNET_JOIN(Register##name, __LINE__)() {                       \
    if constexpr (::nnacl::Enabled(PrimType_##name)) {                                                          \
      static constinit ::linnet::KernelEntry entry{::linnet::Provider::provider, PrimType_##name, __VA_ARGS__}; \
      ::linnet::RegisterKernel(entry);                                                                          \
    }                                                                                                           \
  }                                                                                                             \
  static_assert(true)

#endif  // RUNTIME_DISPATCH_REGISTRY_H_
