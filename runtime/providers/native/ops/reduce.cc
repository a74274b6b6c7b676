// Reductions over any axes, as passes that each reduce one run of neighbouring axes.

#include "nnacl/ops/math/reduce.h"

#include <numeric>

#include "runtime/providers/native/native.h"

namespace linnet::native::inline LINNET_ELEMENT {
namespace {

using nnacl::ReduceMode, nnacl::Reduction;

// Reduces the middle axis of [outer, length, inner] in chunks, to [outer, chunks, inner].
struct Pass {
  int64_t chunks() const { return CeilDiv(length, chunk); }
  int64_t results() const { return outer * chunks() * inner; }

  int64_t outer, length, inner, chunk;
};

// They depend on the shape alone, and so does the order of each sum.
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
    runs[longest] = passes.emplace_back(pass).chunks();
  }
}

Reduction ReductionOf(ReduceMode mode) {
  constexpr std::pair<ReduceMode, Reduction> kOthers[]{{ReduceMode::kProd, Reduction::kProduct},
                                                       {ReduceMode::kMax, Reduction::kMax},
                                                       {ReduceMode::kMin, Reduction::kMin},
                                                       {ReduceMode::kSumSquares, Reduction::kSumSquares},
                                                       {ReduceMode::kAbsSum, Reduction::kAbsSum}};
  const auto* found = std::ranges::find(kOthers, mode, &std::pair<ReduceMode, Reduction>::first);
  return found == std::end(kOthers) ? Reduction::kSum : found->second;
}

// T is Element, or uint8_t for All and Any.
template <typename T>
class Reduce final : public NativeKernel {
 public:
  static bool Accepts(const nnacl::Call& call) { return call.Get(nnacl::kReduceMode) != ReduceMode::kLogSumExp; }

  Reduce(const Step& step, const Target& target)
      : NativeKernel("reduce", target,
                     kMoveWork * static_cast<double>(nnacl::ByteSize(*step.inputs[0])) / kElementSize),
        all_kernels_(*target.kernels),
        call_(step.call()),
        passes_(PlanPasses(call_)),
        first_reduction_(ReductionOf(call_.Get(nnacl::kReduceMode))) {
    flops = static_cast<double>(call_.input(0).count());
    for (const Pass& pass : std::span(passes_).first(passes_.size() - 1)) scratch_size += pass.results() * sizeof(T);
    if (call_.Get(nnacl::kReduceMode) == ReduceMode::kMean)
      scale_ = static_cast<float>(static_cast<double>(call_.output().count()) / flops);
  }

  nnacl::Status Run(const Workspace& workspace) override {
    const T* x = call_.input(0).template data<T>();
    T* spare = reinterpret_cast<T*>(workspace.scratch);
    for (const Pass& pass : passes_) {
      T* y =
          &pass == &passes_.back() ? call_.output().template data<T>() : std::exchange(spare, spare + pass.results());
      RunPass(workspace, pass, std::exchange(x, y), y);
    }
    return NNACL_OK;
  }

 private:
  void RunPass(const Workspace& workspace, const Pass& pass, const T* x, T* y) const {
    const int64_t chunks = pass.chunks();
    const Partition columns(pass.inner, CeilDiv(min_tasks_, pass.outer * chunks), kBufferAlignment / sizeof(T));
    ForRanges(workspace, pass.outer * chunks * columns.parts(), [&](int64_t begin, int64_t end, Element*) {
      if constexpr (std::is_same_v<T, Element>) {
        if (pass.inner == 1 && chunks == 1) {
          return kernels_.ReduceEachRow(ReductionIn(pass), {x + begin * pass.length, pass.length}, end - begin,
                                        pass.length, ScaleIn(pass), y + begin);
        }
      }
      for (int64_t task = begin; task < end; ++task) {
        const int64_t result = task / columns.parts(), part = task % columns.parts(), column = columns.begin(part),
                      row = result % chunks * pass.chunk;
        ReduceChunk(pass, x + (result / chunks * pass.length + row) * pass.inner + column,
                    std::min(pass.chunk, pass.length - row), columns.end(part) - column,
                    y + result * pass.inner + column);
      }
    });
  }

  void ReduceChunk(const Pass& pass, const Element* x, int64_t rows, int64_t columns, Element* y) const {
    if (pass.inner == 1) return kernels_.ReduceEachRow(ReductionIn(pass), {x}, 1, rows, ScaleIn(pass), y);
    kernels_.ReduceEachColumn(ReductionIn(pass), {x, pass.inner}, rows, columns, ScaleIn(pass), y);
  }

  void ReduceChunk(const Pass& pass, const uint8_t* x, int64_t rows, int64_t columns, uint8_t* y) const {
    all_kernels_.ReduceFlags(call_.type() == PrimType_Any, x, pass.inner, rows, columns, y);
  }

  // Only the first pass squares, or takes magnitudes.
  Reduction ReductionIn(const Pass& pass) const {
    return &pass != passes_.data() && first_reduction_ >= Reduction::kSumSquares ? Reduction::kSum : first_reduction_;
  }
  // In float16 a mean divides at once, since a partial sum might not fit.
  float ScaleIn(const Pass& pass) const {
    return &pass == (kElementSize == 2 ? &passes_.front() : &passes_.back()) ? scale_ : 1;
  }

  const nnacl::Kernels& all_kernels_;
  const nnacl::Call call_;
  const std::vector<Pass> passes_;
  const Reduction first_reduction_;
  float scale_ = 1;
};

LINNET_KERNEL(ReduceFusion, kElementType, Format_Plain, BindIfAccepted<Reduce<Element>>);
#ifndef NATIVE_FLOAT16
LINNET_KERNEL(All, DataType_Bool, Format_Plain, BindAlways<Reduce<uint8_t>>);
LINNET_KERNEL(Any, DataType_Bool, Format_Plain, BindAlways<Reduce<uint8_t>>);
#endif

}  // namespace
}  // namespace linnet::native::inline LINNET_ELEMENT
