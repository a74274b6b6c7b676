// What a driver runs with. A driver is one tuned call as plain data, and the loops that cut it into calls of
// microkernels. The native provider fills in that data when it plans, and `linnet compile` writes it out as constants.
//
// A driver has no addresses of tensors: it names its operands by their places in the frame. Where it can fail, its Run
// returns a status.
#ifndef NNACL_DRIVERS_FRAME_H_
#define NNACL_DRIVERS_FRAME_H_

#include <cstddef>

#include "nnacl/drivers/index.h"
#include "nnacl/kernels/kernels.h"

// Drivers are compiled once for each type of element, into a namespace of that name.
#ifdef NATIVE_FLOAT16
#define NNACL_DRIVER_ELEMENT float16
#else
#define NNACL_DRIVER_ELEMENT float32
#endif

namespace nnacl::drivers {

// The threads of a call that has several, or that can be stopped.
class Sharing {
 public:
  using Task = void (*)(const void* closure, Index index, std::byte* scratch);

  virtual void ForEach(Index tasks, Task task, const void* closure) const = 0;
  // Into how many ranges work of that size is to be cut.
  virtual Index RangesFor(Index size) const = 0;
  virtual bool Stopped(int64_t operations) const = 0;
  virtual int threads() const = 0;

 protected:
  ~Sharing() = default;
};

inline namespace NNACL_DRIVER_ELEMENT {

#ifdef NATIVE_FLOAT16
NNACL_USE_ELEMENT(Float16);
using ElementKernels = FloatKernels<Element>;
#else
NNACL_USE_ELEMENT(float);
using ElementKernels = Kernels;
#endif

inline constexpr Index kElementSize = sizeof(Element);
// The most layers that one call does.
inline constexpr size_t kMaxChainLength = 16;

struct Microkernels {
#ifdef NNACL_STANDALONE
  // As constants they become direct calls, and the compiler drops the microkernels that nothing calls.
  static constexpr const Kernels &kernels = NNACL_TIER::kKernels, &all_kernels = NNACL_TIER::kKernels;
#else
  const ElementKernels& kernels;
  const Kernels& all_kernels;
  // Chooses the tile for the core that the thread is on.
  void (*gemm)(const ElementKernels& kernels, const GemmArgs& gemm);
#endif
};

struct Frame : Microkernels {
  // Null for an operand that is left out.
  template <typename T = Element>
  T* data(int operand) const {
    return static_cast<T*>(const_cast<void*>(operands[operand]));
  }

  // For the part of a call whose operands start at `first`.
  Frame From(int first) const {
    Frame part = *this;
    part.operands += first;
    return part;
  }

  // Calls `task(index, scratch)` for each index below `tasks`, with the scratch memory of its thread.
  template <typename Task>
  void ForEach(Index tasks, const Task& task) const {
    if (!is_shared()) {
      for (Index index = 0; index < tasks; ++index) task(index, scratch);
      return;
    }
    const auto erased = [](const void* closure, Index index, std::byte* own) {
      (*static_cast<const Task*>(closure))(index, reinterpret_cast<Element*>(own));
    };
    sharing->ForEach(tasks, erased, &task);
  }

  // Calls `task(begin, end, scratch)` for ranges that cover `size`.
  template <typename Task>
  void ForRanges(Index size, const Task& task) const {
    if (!is_shared()) return task(0, size, scratch);
    const Partition ranges(size, sharing->RangesFor(size));
    ForEach(ranges.parts(), [&](Index part, Element* own) { task(ranges.begin(part), ranges.end(part), own); });
  }

  // In a task that may be long, before about that many operations: whether to leave them out.
  bool Stopped(int64_t operations) const { return is_shared() && sharing->Stopped(operations); }
  int threads() const { return is_shared() ? sharing->threads() : 1; }
#ifdef NNACL_STANDALONE
  static constexpr bool is_shared() { return false; }
#else
  bool is_shared() const { return sharing != nullptr; }
#endif

  const void* const* operands;
  // Of the first thread.
  Element* scratch;
  const Sharing* sharing = nullptr;
};

}  // namespace NNACL_DRIVER_ELEMENT
}  // namespace nnacl::drivers

#endif  // NNACL_DRIVERS_FRAME_H_
