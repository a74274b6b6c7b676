#include "runtime/providers/native/provider.h"

#include "runtime/dispatch/float_mode.h"
#include "runtime/providers/native/subnormals.h"
#include "runtime/providers/reference/provider.h"

namespace linnet::native {
namespace {

class NativeProvider final : public TableProvider {
 public:
  explicit NativeProvider(const Target& target)
      : TableProvider({.name = kName}, float32_registry, target, reference::MakeProvider(target)) {}

  const EagerKernel* FindEager(PrimType type) const override {
    if (nnacl::Enabled(PrimType_NonMaxSuppression) && type == PrimType_NonMaxSuppression) return &kSuppression;
    return nnacl::Enabled(PrimType_NonZero) && type == PrimType_NonZero ? &kNonZero : nullptr;
  }

  bool TakesStrided(const nnacl::Operator& op, const nnacl::Call& call, size_t input) const override {
    return HasFloat16Entry(op, call) ? float16_registry.TakesStrided(op, call, input)
                                     : TableProvider::TakesStrided(op, call, input);
  }

  bool GivesStrided(const nnacl::Operator& op, const nnacl::Call& call) const override {
    return nnacl::Enabled(PrimType_Concat) &&
           (HasFloat16Entry(op, call) ? float16_registry : float32_registry).GivesStrided(op, call);
  }

  std::optional<double> Float16Flops(const nnacl::Operator& op, const nnacl::Call& call) const override {
    if (!NNACL_HAS_FLOAT16) return std::nullopt;
    const Step step{
        &op, {call.inputs.begin(), call.inputs.end()}, {call.outputs.begin(), call.outputs.end()}, *call.parameter};
    const std::unique_ptr<Kernel> kernel = float16_registry.Bind({&step, 1}, target());
    return kernel ? std::optional(kernel->flops) : std::nullopt;
  }

 private:
  bool HasFloat16Entry(const nnacl::Operator& op, const nnacl::Call& call) const {
    // That registry's Cast also stands for float32 to other types, which it declines.
    return NNACL_HAS_FLOAT16 && target().kernels->float16 &&
           (nnacl::TypeOf(op, call) == DataType_Float16 || call.output().dtype() == DataType_Float16) &&
           KernelRegistry::NextCandidate(float16_registry.First(op.type), op, call);
  }

  std::unique_ptr<Kernel> Claim(std::span<const Step> steps) override {
    if (NNACL_HAS_FLOAT16 && target().kernels->float16) {
      if (std::unique_ptr<Kernel> narrow = float16_registry.Bind(steps, target())) return narrow;
    }
    std::unique_ptr<Kernel> kernel = TableProvider::Claim(steps);
    if (!kernel || kFlushSubnormals == 0) return kernel;
    const std::span<const Step> taken = steps.first(kernel->steps);
    return FlushSubnormals(std::move(kernel), taken, target());
  }
};

}  // namespace

std::unique_ptr<Provider> MakeProvider(const Target& target) { return std::make_unique<NativeProvider>(target); }

}  // namespace linnet::native
