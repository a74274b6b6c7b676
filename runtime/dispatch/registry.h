// A provider's table of kernels, keyed by (PrimType, dtype, format).
#ifndef RUNTIME_DISPATCH_REGISTRY_H_
#define RUNTIME_DISPATCH_REGISTRY_H_

#include <array>
#include <memory>

#include "runtime/dispatch/provider.h"

namespace linnet {

struct KernelEntry {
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
  // Likewise for output 0, as KernelTraits describes. Every kernel that takes the step in must then follow its strides.
  bool (*gives_strided)(const nnacl::Call& call) = nullptr;

  KernelEntry* next = nullptr;
};

class KernelRegistry {
 public:
  // `entry` lives for ever. Among the entries of one key, at most one accepts any step.
  void Add(KernelEntry& entry) { entry.next = std::exchange(entries_[entry.type], &entry); }

  // The head of the list of a type's entries, or null.
  const KernelEntry* First(PrimType type) const { return entries_[type]; }
  // The first entry from `entry` on that may take the call.
  static const KernelEntry* NextCandidate(const KernelEntry* entry, const nnacl::Operator& op, const nnacl::Call& call);

  bool TakesStrided(const nnacl::Operator& op, const nnacl::Call& call, size_t input) const;
  bool GivesStrided(const nnacl::Operator& op, const nnacl::Call& call) const;

  // Null if none accepts the first step.
  std::unique_ptr<Kernel> Bind(std::span<const Step> steps, const Target& target) const;

 private:
  std::array<KernelEntry*, PrimType_END> entries_{};
};

// A provider whose kernels come from such a table.
class TableProvider : public Provider {
 public:
  TableProvider(const Properties& properties, const KernelRegistry& registry, const Target& target,
                std::unique_ptr<Provider> fallback)
      : Provider(properties, target, std::move(fallback)), registry_(registry) {}

  bool TakesStrided(const nnacl::Operator& op, const nnacl::Call& call, size_t input) const override;

 protected:
  std::unique_ptr<Kernel> Claim(std::span<const Step> steps) override { return registry_.Bind(steps, target()); }

 private:
  const KernelRegistry& registry_;
};

}  // namespace linnet

// Adds an entry to the `registry` of the provider whose namespace it stands in:
//   LINNET_KERNEL(Softmax, DataType_Float32, Format_Plain, BindSoftmax);
#define LINNET_KERNEL(name, ...) LINNET_KERNEL_IF(true, name, __VA_ARGS__)
// The same for one that a cropped build may do without.
#define LINNET_KERNEL_IF(is_kept, name, ...)                                              \
  __attribute__((constructor(102))) static void LINNET_JOIN(Register##name, __LINE__)() { \
    if constexpr ((is_kept) && ::nnacl::Enabled(PrimType_##name)) {                       \
      static constinit ::linnet::KernelEntry entry{PrimType_##name, __VA_ARGS__};         \
      registry.Add(entry);                                                                \
    }                                                                                     \
  }                                                                                       \
  static_assert(true)

#endif  // RUNTIME_DISPATCH_REGISTRY_H_
