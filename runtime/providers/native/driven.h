// The kernels whose loops are a driver of nnacl/drivers. All that is left of them here is the planning.
#ifndef RUNTIME_PROVIDERS_NATIVE_DRIVEN_H_
#define RUNTIME_PROVIDERS_NATIVE_DRIVEN_H_

#include <cstring>

#include "runtime/providers/native/native.h"

namespace linnet::native::inline LINNET_ELEMENT {

// Owns what a driver refers to: its operands, and its tables.
class DrivenKernel : public NativeKernel {
 public:
  using NativeKernel::NativeKernel;

  // Returns the place of the first. A null one is left out.
  int AddOperands(std::initializer_list<const Tensor*> tensors);
  // All the inputs that the step's operator declares, and then its first output.
  void AddOperandsOf(const Step& step);
  std::span<const Tensor* const> operands() const { return operands_; }

  // Room for a table, filled with zeros. An empty one is null.
  template <typename T>
  std::span<T> NewTable(int64_t count) {
    static_assert(std::is_trivially_copyable_v<T>);
    return {static_cast<T*>(Allocate(count * sizeof(T))), static_cast<size_t>(count)};
  }
  template <std::ranges::contiguous_range Items, typename T = std::ranges::range_value_t<Items>>
  std::span<const T> Keep(const Items& items) {
    const std::span<T> table = NewTable<T>(std::ssize(items));
    if (!table.empty()) std::memcpy(static_cast<void*>(table.data()), std::data(items), table.size_bytes());
    return table;
  }

 protected:
  class Threads final : public drivers::Sharing {
   public:
    Threads(const DrivenKernel& kernel, const Workspace& workspace) : kernel_(kernel), workspace_(workspace) {}

    void ForEach(int64_t tasks, Task task, const void* closure) const override;
    int64_t RangesFor(int64_t size) const override { return kernel_.RangesFor(workspace_, size); }
    bool Stopped(int64_t operations) const override { return workspace_.pool.Stopped(operations); }
    int threads() const override { return kernel_.threads; }

   private:
    const DrivenKernel& kernel_;
    const Workspace& workspace_;
  };

  // With the operands where they are in this run.
  drivers::Frame FrameFor(const Workspace& workspace, const Threads& sharing) {
    for (size_t i = 0; i < operands_.size(); ++i) addresses_[i] = operands_[i] ? operands_[i]->data_ : nullptr;
    const bool is_shared = threads > 1 || workspace.pool.cancellation;
    return {microkernels_, addresses_.data(), reinterpret_cast<Element*>(workspace.scratch),
            is_shared ? &sharing : nullptr};
  }

 private:
  void* Allocate(size_t bytes);

  std::vector<const Tensor*> operands_;
  std::vector<const void*> addresses_;
  std::vector<std::unique_ptr<std::byte[]>> tables_;
};

template <typename Driver>
class Driven : public DrivenKernel {
 public:
  using DrivenKernel::DrivenKernel;

  nnacl::Status Run(const Workspace& workspace) override {
    const Threads sharing(*this, workspace);
    const drivers::Frame frame = FrameFor(workspace, sharing);
    if constexpr (std::is_void_v<decltype(driver.Run(frame))>) {
      driver.Run(frame);
      return NNACL_OK;
    } else {
      return driver.Run(frame);
    }
  }

  Driver driver{};
};

template <typename Driver>
std::unique_ptr<Driven<Driver>> MakeDriven(const char* name, const Target& target, double work) {
  return std::make_unique<Driven<Driver>>(name, target, work);
}

}  // namespace linnet::native::inline LINNET_ELEMENT

#endif  // RUNTIME_PROVIDERS_NATIVE_DRIVEN_H_
