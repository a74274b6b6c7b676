#include "runtime/dispatch/provider.h"

namespace linnet {

Provider::Provider(const Properties& properties, const Target& target, std::unique_ptr<Provider> fallback)
    : properties_(properties), fallback_(std::move(fallback)), target_(target) {
  target_.fallback = fallback_.get();
  target_.prepared = &prepared_;
}

std::unique_ptr<Kernel> Provider::Bind(std::span<const Step> steps) {
  std::unique_ptr<Kernel> kernel = Claim(steps);
  // A provider that only stands in for this step must not take the next ones from the session's own, unless
  // that could not take them: it has no use for weights that are made in each run.
  const bool widens = steps.size() > 1 && steps[0].op->type == PrimType_WidenPanels;
  if (!kernel) return fallback_->Bind(steps.first(widens ? 2 : 1));
  kernel->provider = this;
  if (const Tensor* output = steps.front().call().optional_output(0); output && kernel->flops == 0)
    kernel->flops = static_cast<double>(output->count());
  return kernel;
}

bool Provider::TakesStrided(const nnacl::Operator& op, const nnacl::Call& call, size_t input) const {
  return fallback_ && fallback_->TakesStrided(op, call, input);
}

std::optional<double> Provider::Float16Flops(const nnacl::Operator& /*op*/, const nnacl::Call& /*call*/) const {
  return std::nullopt;
}

}  // namespace linnet
