// What the tuned operators share. They cut a call into blocks for the microkernels, and share those among threads.
#ifndef RUNTIME_PROVIDERS_NATIVE_NATIVE_H_
#define RUNTIME_PROVIDERS_NATIVE_NATIVE_H_

#include "runtime/dispatch/cost_model.h"
#include "runtime/dispatch/registry.h"

namespace linnet::native {

using nnacl::Block, nnacl::Matrix, nnacl::Panels, nnacl::Shape, nnacl::CeilDiv, nnacl::RoundUp, nnacl::kPanelWidth;

inline constexpr int64_t kFloatSize = sizeof(float);
inline constexpr int64_t kFloatsPerLine = kBufferAlignment / sizeof(float);

// What it costs to move an element through the caches, in the units of ThreadsFor.
inline constexpr double kMoveWork = 4;

// A stride of at least that many floats. An odd number of lines apart, rows fall into different sets of a cache.
inline int64_t SpreadStride(int64_t floats) { return (CeilDiv(floats, kFloatsPerLine) | 1) * kFloatsPerLine; }

inline const float* FloatsOf(const Tensor* tensor) { return tensor ? tensor->data<float>() : nullptr; }

inline Panels PanelsOf(const Tensor& weight, int64_t first_column = 0) {
  return {weight.data<float>(), weight.count(1, weight.rank()) * kPanelWidth, first_column};
}

inline void Fill(const nnacl::Kernels& kernels, float value, const Block& y) { kernels.Copy({&value, 0, 0}, y); }

inline void ActivateInPlace(const nnacl::Kernels& kernels, const nnacl::Activation& activation, const Block& y) {
  if (activation.kind != nnacl::ActivationKind::kNone) kernels.Activate(activation, {y.data, y.row_stride}, y);
}

class NativeKernel : public Kernel {
 protected:
  NativeKernel(const char* kernel_name, const Target& target, double kernel_work) : kernels_(*target.kernels) {
    name = kernel_name;
    work = kernel_work;
    threads = ThreadsFor(work, target);
  }

  // Sets floats aside in the scratch memory of each thread, and returns where they start there.
  int64_t Reserve(int64_t floats) {
    const int64_t start = std::exchange(floats_per_thread_, floats_per_thread_ + RoundUp(floats, kFloatsPerLine));
    scratch_size = threads * floats_per_thread_ * kFloatSize;
    return start;
  }

  // Sets floats aside that all threads share, and returns where they start. It comes after every Reserve.
  int64_t ReserveShared(int64_t floats) {
    const int64_t start = static_cast<int64_t>(scratch_size) / kFloatSize;
    scratch_size += RoundUp(floats, kFloatsPerLine) * kFloatSize;
    return start;
  }

  // Calls `task(index, scratch)` for each index below `tasks`.
  template <typename Task>
  nnacl::Status ForEach(const Workspace& workspace, int64_t tasks, const Task& task) const {
    workspace.pool.For(tasks, threads, [&](int64_t index, int thread) {
      task(index, reinterpret_cast<float*>(workspace.scratch) + thread * floats_per_thread_);
    });
    return NNACL_OK;
  }

  // Calls `task(begin, end, scratch)` for ranges that cover `size`.
  template <typename Task>
  nnacl::Status ForRanges(const Workspace& workspace, int64_t size, const Task& task) const {
    if (threads == 1 && !workspace.pool.cancellation) {
      task(0, size, reinterpret_cast<float*>(workspace.scratch));
      return NNACL_OK;
    }
    // A long call can be stopped between its ranges, which then take a few milliseconds each.
    constexpr double kWorkPerRange = 1 << 27;
    const int64_t to_stop = workspace.pool.cancellation ? static_cast<int64_t>(std::min(work / kWorkPerRange, 0x1p30)) : 1;
    const Partition ranges(size, std::max(Partition::ForThreads(size, threads).parts(), to_stop));
    return ForEach(workspace, ranges.parts(),
                   [&](int64_t part, float* scratch) { task(ranges.begin(part), ranges.end(part), scratch); });
  }

  const nnacl::Kernels& kernels_;

 private:
  int64_t floats_per_thread_ = 0;
};

// For kernels that accept every step.
template <typename Tuned>
std::unique_ptr<Kernel> BindAlways(std::span<const Step> steps, const Target& target) {
  return std::make_unique<Tuned>(steps.front(), target);
}

// For kernels with a static `bool Accepts(const nnacl::Call&)`.
template <typename Tuned>
std::unique_ptr<Kernel> BindIfAccepted(std::span<const Step> steps, const Target& target) {
  return Tuned::Accepts(steps.front().call()) ? BindAlways<Tuned>(steps, target) : nullptr;
}

}  // namespace linnet::native

#endif  // RUNTIME_PROVIDERS_NATIVE_NATIVE_H_
