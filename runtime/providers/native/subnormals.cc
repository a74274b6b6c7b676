#include "runtime/providers/native/subnormals.h"

#include <optional>

#include "nnacl/ops/nn/recurrent.h"
#include "runtime/dispatch/extremes.h"
#include "runtime/dispatch/float_mode.h"

namespace linnet {
namespace {

// What a step multiplies.
struct Factors {
  const Tensor *input = nullptr, *weights = nullptr;
};

bool IsNormalization(const Step& step) { return step.op->fusion == nnacl::Fusion::kNormalization; }

Factors FactorsOf(const Step& step) {
  if (IsNormalization(step)) return {.weights = step.call().optional_input(1)};
  Factors factors;
  size_t weights = step.inputs.size();
  for (size_t i = 0; i < step.inputs.size(); ++i) {
    const int flags = step.op->input(i).flags;
    if (step.inputs[i] && (flags & nnacl::kMultiplier) && (!(flags & nnacl::kMultiplicand) || step.inputs[i]->data_))
      factors.weights = step.inputs[weights = i];
  }
  for (size_t i = 0; i < step.inputs.size(); ++i) {
    if (i != weights && (step.op->input(i).flags & nnacl::kMultiplicand)) factors.input = step.inputs[i];
  }
  return factors;
}

class FlushingKernel final : public Kernel {
 public:
  FlushingKernel(std::unique_ptr<Kernel> kernel, const Tensor* input, std::vector<const Tensor*> weights,
                 bool normalizes, const Target& target)
      : Kernel(*kernel),
        kernel_(std::move(kernel)),
        kernels_(*target.kernels),
        input_(input),
        weights_(std::move(weights)),
        normalizes_(normalizes) {
    int64_t count = 0;
    for (const Tensor* tensor : weights_) {
      count += tensor->count();
      weights_are_constant_ = weights_are_constant_ && tensor->data_;
    }
    // Constant weights are read once, and the input in each run. But a pass over all of a model's weights would slow
    // its first run, and where they far outnumber the input, reading that costs next to nothing.
    constexpr int64_t kFewWeights = 16 << 10, kRunsToRepay = 4;
    const int64_t inputs = input ? input->count() : 0;
    reads_weights_first_ =
        normalizes || count <= (weights_are_constant_ ? kFewWeights + kRunsToRepay * inputs : inputs);
  }

  nnacl::Status Run(const Workspace& workspace) override {
    kernel_->threads = threads;
    const ScopedFloatMode mode(Flushes(workspace.pool) ? kFlushSubnormals : 0, UINT32_MAX);
    return kernel_->Run(workspace);
  }

 private:
  // It flushes without subnormal weights too, since small ones give subnormal sums, and those slow the next layer.
  bool Flushes(ThreadPool& pool) {
    const Extremes first = reads_weights_first_ ? OfWeights(pool) : OfInput(pool);
    // The squares of small inputs decide a normalisation's result.
    if (normalizes_) return first == kHasSubnormal;
    return first == 0 ||
           (first | (reads_weights_first_ ? OfInput(pool) : OfWeights(pool))) != (kHasSubnormal | kHasHuge);
  }

  Extremes OfInput(ThreadPool& pool) const { return input_ ? FindExtremes(*input_, kernels_, pool, threads) : 0; }

  Extremes OfWeights(ThreadPool& pool) {
    if (known_) return *known_;
    Extremes found = 0;
    for (const Tensor* tensor : weights_) found |= FindExtremes(*tensor, kernels_, pool, threads);
    if (weights_are_constant_ && !pool.Stopped(0)) known_ = found;
    return found;
  }

  const std::unique_ptr<Kernel> kernel_;
  const nnacl::Kernels& kernels_;
  const Tensor* const input_;
  const std::vector<const Tensor*> weights_;
  const bool normalizes_;
  bool weights_are_constant_ = true, reads_weights_first_;
  std::optional<Extremes> known_;
};

}  // namespace

std::unique_ptr<Kernel> FlushSubnormals(std::unique_ptr<Kernel> kernel, std::span<const Step> steps,
                                        const Target& target) {
  // Dequantised weights on their own are a result, whose factors are not known.
  if (steps.back().op->type == PrimType_WidenPanels) return kernel;
  // Other functions than the usual ones may let a cell's state grow without bound.
  if (!steps.front().call().Get(nnacl::kGateFunctions).empty()) return kernel;
  const auto is_readable = [&](const Tensor* tensor) {
    return tensor && tensor->dtype() == DataType_Float32 && std::ranges::count(kernel->unstored, tensor) == 0;
  };
  // The layers of a chain count as one.
  const Tensor* input = steps.front().op->type == PrimType_WidenPanels ? steps.back().inputs[0]
                        : steps.size() > 1                             ? steps.front().inputs[0]
                                                                       : FactorsOf(steps.front()).input;
  std::vector<const Tensor*> weights;
  for (const Step& step : steps) {
    if (const Tensor* tensor = FactorsOf(step).weights; is_readable(tensor)) weights.push_back(tensor);
  }
  if (weights.empty() || (input && !is_readable(input))) return kernel;
  return std::make_unique<FlushingKernel>(std::move(kernel), input, std::move(weights), IsNormalization(steps.front()),
                                          target);
}

}  // namespace linnet
