// Plans reductions over any axes.
#include "runtime/providers/native/ops/reduce.h"

#include <numeric>

#include "runtime/providers/native/driven.h"

namespace linnet::native::inline LINNET_ELEMENT {

using nnacl::ReduceMode, nnacl::Reduction;

using Pass = drivers::ReductionPass;

std::vector<Pass> PlanPasses(const nnacl::Call& call) {
  nnacl::AxisSet reduced{};
  ReducedAxes(call, reduced);
  // The sizes of the runs of axes: kept, reduced, kept, and so on.
  Shape runs{1};
  for (int axis = 0; axis < call.input(0).rank(); ++axis) {
    if (call.input(0).dim(axis) == 1) continue;
    if (reduced[axis] != (runs.size() % 2 == 0)) runs.push_back(1);
    runs.back() *= call.input(0).dim(axis);
  }
  if (runs.size() == 1) return {{1, 1, runs[0], 1}};
  const auto product = [&](int first, int last) {
    return std::reduce(runs.begin() + first, runs.begin() + last, int64_t{1}, std::multiplies());
  };
  for (std::vector<Pass> passes;;) {
    int longest = 1;
    for (int run = 3; run < runs.size(); run += 2) longest = runs[run] > runs[longest] ? run : longest;
    if (runs[longest] == 1) return passes;
    Pass pass{product(0, longest), runs[longest], product(longest + 1, runs.size()), runs[longest]};
    // Chunks give threads something to share where there are few results, and keep long sums from drifting.
    constexpr int64_t kElementsPerChunk = 1 << 15, kMinRows = 256;
    pass.chunk = std::min(pass.length, std::max(kElementsPerChunk / pass.inner, kMinRows));
    // In a mean over an image, equal shares leave the pixels on the cores that made them.
    constexpr int64_t kShares = 4, kMinPixels = 96;
    if (pass.inner >= kPanelWidth && pass.length >= kMinPixels && pass.length * pass.inner >= kElementsPerChunk / 2)
      pass.chunk = CeilDiv(pass.length, RoundUp(pass.chunks(), kShares));
    runs[longest] = passes.emplace_back(pass).chunks();
  }
}

Reduction ReductionOf(ReduceMode mode, bool is_first_pass) {
  constexpr std::pair<ReduceMode, Reduction> kOthers[]{{ReduceMode::kProd, Reduction::kProduct},
                                                       {ReduceMode::kMax, Reduction::kMax},
                                                       {ReduceMode::kMin, Reduction::kMin},
                                                       {ReduceMode::kSumSquares, Reduction::kSumSquares},
                                                       {ReduceMode::kAbsSum, Reduction::kAbsSum}};
  const auto* found = std::ranges::find(kOthers, mode, &std::pair<ReduceMode, Reduction>::first);
  const bool adds = found == std::end(kOthers) || (!is_first_pass && found->second >= Reduction::kSumSquares);
  return adds ? Reduction::kSum : found->second;
}

namespace {

// T is Element, or uint8_t for All and Any.
template <typename T>
std::unique_ptr<Kernel> BindReduce(std::span<const Step> steps, const Target& target) {
  const nnacl::Call call = steps[0].call();
  const ReduceMode mode = call.type() == PrimType_Any   ? ReduceMode::kMax
                          : call.type() == PrimType_All ? ReduceMode::kMin
                                                        : call.Get(nnacl::kReduceMode);
  if (std::is_same_v<T, Element> && !IsTuned(mode)) return nullptr;
  const Tensor &x = call.input(0), &y = call.output();
  auto kernel = MakeDriven<drivers::Reduce<T>>("reduce", target,
                                               kMoveWork * static_cast<double>(nnacl::ByteSize(x)) / kElementSize);
  kernel->flops = static_cast<double>(x.count());
  kernel->AddOperands({&x, &y});
  std::vector<Pass> passes = PlanPasses(call);
  for (Pass& pass : passes) {
    if (&pass != &passes.back()) kernel->scratch_size += pass.results() * sizeof(T);
    pass.columns =
        Partition(pass.inner, CeilDiv(kernel->min_tasks(), pass.outer * pass.chunks()), kBufferAlignment / sizeof(T));
    pass.reduction = ReductionOf(mode, &pass == passes.data());
    pass.scale = 1;
  }
  // In float16 a mean divides at once, since a partial sum might not fit.
  if (mode == ReduceMode::kMean)
    (kElementSize == 2 ? passes.front() : passes.back()).scale =
        static_cast<float>(static_cast<double>(y.count()) / kernel->flops);
  kernel->driver.passes = kernel->Keep(passes);
  return kernel;
}

LINNET_KERNEL(ReduceFusion, kElementType, Format_Plain, BindReduce<Element>);
#ifndef NATIVE_FLOAT16
LINNET_KERNEL(All, DataType_Bool, Format_Plain, BindReduce<uint8_t>);
LINNET_KERNEL(Any, DataType_Bool, Format_Plain, BindReduce<uint8_t>);
#endif

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
