// Measures what each elementary function costs, beside what its declaration tells the cost model. LINNET_ISA picks the
// tier.
#include "nnacl/core/operator.h"
#include "timing.h"

int main() {
  using namespace linnet;
  const nnacl::Kernels& kernels = TierOrExit();
  // Within L1, and within the domain of all but Acosh.
  constexpr int64_t kCount = 2048, kRepeats = 20;
  std::vector<float> x(kCount), y(kCount);
  std::printf("%-12s %9s %9s\n", kernels.name, "measured", "declared");
  const auto report = [&](PrimType type, nnacl::Function function) {
    for (int64_t i = 0; i < kCount; ++i)
      x[i] = static_cast<float>(i + 1) / (kCount + 1) + (type == PrimType_Acosh ? 1 : 0);
    const Timing timing = Measure(kernels, [&] {
      for (int64_t i = 0; i < kRepeats; ++i) kernels.Map(function, {x.data()}, {}, {y.data(), 0, 1, kCount});
    });
    // In a cycle, a lane does two multiply-adds.
    std::printf("%-12s %9.1f %9.0f\n", nnacl::NameOf(type), timing.peak_flops / 4 / (kCount * kRepeats),
                nnacl::FindOperator(type)->cycles);
  };
#define LINNET_REPORT(name, formula) report(PrimType_##name, nnacl::Function::k##name);
  NNACL_EACH_UNARY_FUNCTION(LINNET_REPORT)
}
