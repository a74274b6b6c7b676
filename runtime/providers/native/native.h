// What the tuned operators share. They cut a call into blocks for the microkernels, and share those among threads.
#ifndef RUNTIME_PROVIDERS_NATIVE_NATIVE_H_
#define RUNTIME_PROVIDERS_NATIVE_NATIVE_H_

#include "nnacl/drivers/floats.h"
#include "runtime/dispatch/core.h"
#include "runtime/dispatch/cost_model.h"
#include "runtime/providers/native/provider.h"

// The files that work on any Element are compiled once for each type, into a namespace of that name.
#ifdef NATIVE_FLOAT16
#define LINNET_ELEMENT float16
#else
#define LINNET_ELEMENT float32
#endif

namespace linnet::native::inline LINNET_ELEMENT {

#ifdef NATIVE_FLOAT16
NNACL_USE_ELEMENT(nnacl::Float16);
inline constexpr DataType kElementType = DataType_Float16;
using Kernels = nnacl::FloatKernels<Element>;
inline const Kernels& KernelsOf(const Target& target) { return *target.kernels->float16; }
inline constinit KernelRegistry& registry = float16_registry;
#else
NNACL_USE_ELEMENT(float);
inline constexpr DataType kElementType = DataType_Float32;
using Kernels = nnacl::Kernels;
inline const Kernels& KernelsOf(const Target& target) { return *target.kernels; }
inline constinit KernelRegistry& registry = float32_registry;
#endif

namespace drivers = nnacl::drivers;
using nnacl::Shape, nnacl::CeilDiv, nnacl::RoundUp, nnacl::kPanelWidth;

inline constexpr int64_t kElementSize = sizeof(Element);
// Of the widest kind, so that a plan serves any machine.
inline constexpr int64_t kPointerSize = 8;
inline constexpr int64_t kElementsPerLine = kBufferAlignment / sizeof(Element);

inline constexpr nnacl::TypeSet kFixedSizeTypes = nnacl::kAnyType.without(DataType_String);

// What it costs to move an element through the caches, in the units of ThreadsFor.
inline constexpr double kMoveWork = 4;

// A stride of at least that many elements. An odd number of lines apart, rows fall into different sets of a cache.
inline int64_t SpreadStride(int64_t elements) { return (CeilDiv(elements, kElementsPerLine) | 1) * kElementsPerLine; }

inline const Element* ElementsOf(const Tensor* tensor) { return tensor ? tensor->data<Element>() : nullptr; }

// Between the pixels of a result, which may be a part of a Concat's.
inline int64_t PixelStrideOf(const Tensor& y) { return y.rank() > 1 ? y.stride(-2) : y.count(); }

inline Panels WeightsOf(const Tensor& weight, int64_t first_column = 0) {
  return {weight.data<Element>(), weight.count(1, weight.rank()) * kPanelWidth, first_column};
}

// With the tile for the core that this thread is on.
inline void Gemm(const Kernels& kernels, const GemmArgs& gemm) {
  (kernels.InOrderGemm && IsOnInOrderCore() ? kernels.InOrderGemm : kernels.Gemm)(gemm);
}

class NativeKernel : public Kernel {
 public:
  NativeKernel(const char* kernel_name, const Target& target, double kernel_work)
      : kernels_(KernelsOf(target)), microkernels_{kernels_, *target.kernels, Gemm} {
    name = kernel_name;
    work = kernel_work;
    threads = ThreadsFor(work, target);
    min_tasks_ = MinTasks(threads, target);
  }

  // Sets elements aside in the scratch memory of each thread, and returns where they start there.
  int64_t Reserve(int64_t elements) {
    const int64_t start =
        std::exchange(elements_per_thread_, elements_per_thread_ + RoundUp(elements, kElementsPerLine));
    scratch_size = threads * elements_per_thread_ * kElementSize;
    return start;
  }

  // Sets elements aside that all threads share, and returns where they start. It comes after every Reserve.
  int64_t ReserveShared(int64_t elements) {
    const int64_t start = static_cast<int64_t>(scratch_size) / kElementSize;
    scratch_size += RoundUp(elements, kElementsPerLine) * kElementSize;
    return start;
  }

  // Into how many tasks the call is to be cut, if it can be.
  int64_t min_tasks() const { return min_tasks_; }

 protected:
  // Calls `task(index, scratch)` for each index below `tasks`.
  template <typename Task>
  nnacl::Status ForEach(const Workspace& workspace, int64_t tasks, const Task& task) const {
    workspace.pool.For(tasks, threads, [&](int64_t index, int thread) {
      task(index, reinterpret_cast<Element*>(workspace.scratch) + thread * elements_per_thread_);
    });
    return NNACL_OK;
  }

  // Calls `task(begin, end, scratch)` for ranges that cover `size`.
  template <typename Task>
  nnacl::Status ForRanges(const Workspace& workspace, int64_t size, const Task& task) const {
    if (threads == 1 && !workspace.pool.cancellation) {
      task(0, size, reinterpret_cast<Element*>(workspace.scratch));
      return NNACL_OK;
    }
    const Partition ranges(size, RangesFor(workspace, size));
    return ForEach(workspace, ranges.parts(),
                   [&](int64_t part, Element* scratch) { task(ranges.begin(part), ranges.end(part), scratch); });
  }

  int64_t RangesFor(const Workspace& workspace, int64_t size) const {
    // A long call can be stopped between its ranges, which then take a few milliseconds each.
    constexpr double kWorkPerRange = 1 << 27;
    const int64_t to_stop =
        workspace.pool.cancellation ? static_cast<int64_t>(std::min(work / kWorkPerRange, 0x1p30)) : 1;
    return std::max(Partition::ForThreads(size, threads).parts(), to_stop);
  }

  const Kernels& kernels_;
  const drivers::Microkernels microkernels_;
  int64_t min_tasks_;

 private:
  int64_t elements_per_thread_ = 0;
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

}  // namespace linnet::native::inline LINNET_ELEMENT

#endif  // RUNTIME_PROVIDERS_NATIVE_NATIVE_H_
