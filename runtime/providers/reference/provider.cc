#include "runtime/providers/reference/provider.h"

namespace linnet::reference {
namespace {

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

class ReferenceProvider final : public Provider {
 public:
  explicit ReferenceProvider(const Target& target) : Provider({.name = kName, .is_tuned = false}, target, nullptr) {}

 private:
  std::unique_ptr<Kernel> Claim(std::span<const Step> steps) override {
    return std::make_unique<ReferenceKernel>(steps.front());
  }
};

}  // namespace

std::unique_ptr<Provider> MakeProvider(const Target& target) { return std::make_unique<ReferenceProvider>(target); }

}  // namespace linnet::reference
