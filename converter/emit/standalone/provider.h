// The native provider's kernels as far as they have drivers, and the reference kernels for the rest.
#ifndef CONVERTER_EMIT_STANDALONE_PROVIDER_H_
#define CONVERTER_EMIT_STANDALONE_PROVIDER_H_

#include <set>

#include "converter/emit/standalone/families.h"
#include "runtime/dispatch/plan.h"

namespace linnet::standalone {

class StandaloneProvider final : public Provider {
 public:
  explicit StandaloneProvider(const Target& target);

  // Also gives the schedule, whose operands are the plan's tensors.
  std::unique_ptr<Plan> PlanSegment(const ScheduleRequest& request, Schedule& schedule);

  bool TakesStrided(const nnacl::Operator& op, const nnacl::Call& call, size_t input) const override;

 private:
  std::unique_ptr<Kernel> Claim(std::span<const Step> steps) override;

  // Operators whose tuned kernel would have followed strides, but has no driver.
  std::set<PrimType> need_contiguous_;
};

}  // namespace linnet::standalone

#endif  // CONVERTER_EMIT_STANDALONE_PROVIDER_H_
