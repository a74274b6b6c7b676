// A source of kernels. A session owns one, which hands the steps that it declines to the next.
#ifndef RUNTIME_DISPATCH_PROVIDER_H_
#define RUNTIME_DISPATCH_PROVIDER_H_

#include <memory>

#include "runtime/dispatch/kernel.h"
#include "runtime/dispatch/prepared_constants.h"
#include "runtime/schedule/schedule.h"

namespace linnet {

// For an operator whose output shapes depend on its data. It runs after the shape rule, on one thread.
struct EagerKernel {
  const char* name;
  // In bytes.
  size_t (*scratch_size)(const nnacl::Call& call);
  nnacl::Status (*run)(const nnacl::Call& call, const nnacl::Kernels& kernels);
  const char* provider;
};

class Provider : public KernelTraits {
 public:
  struct Properties {
    const char* name;
    bool is_tuned = true;
    // Then a caller's memory cannot stand in for an output.
    bool reads_past_tensors = false;
    // Then its calls cannot run within one of our parallel regions.
    bool drives_pthreadpool = false;
  };

  Provider(const Provider&) = delete;
  Provider& operator=(const Provider&) = delete;
  virtual ~Provider() = default;

  const Properties& properties() const { return properties_; }
  const Target& target() const { return target_; }

  // A kernel for the first of `steps`, and perhaps some after it. Never null.
  std::unique_ptr<Kernel> Bind(std::span<const Step> steps);

  // Null leaves it to the reference kernel.
  virtual const EagerKernel* FindEager(PrimType type) const { return fallback_ ? fallback_->FindEager(type) : nullptr; }

  bool TakesStrided(const nnacl::Operator& op, const nnacl::Call& call, size_t input) const override;
  std::optional<double> Float16Flops(const nnacl::Operator& op, const nnacl::Call& call) const override;

 protected:
  // Only a provider that takes every step has no fallback.
  Provider(const Properties& properties, const Target& target, std::unique_ptr<Provider> fallback);

  // Null declines.
  virtual std::unique_ptr<Kernel> Claim(std::span<const Step> steps) = 0;

 private:
  const Properties properties_;
  const std::unique_ptr<Provider> fallback_;
  PreparedConstants prepared_;
  Target target_;
};

}  // namespace linnet

#endif  // RUNTIME_DISPATCH_PROVIDER_H_
