// What all the graphs of one session share, and what their kernels may ask of it.
#ifndef RUNTIME_SESSION_CONTEXT_H_
#define RUNTIME_SESSION_CONTEXT_H_

#include <chrono>
#include <optional>

#include "runtime/dispatch/kernel.h"
#include "runtime/model/model.h"

namespace linnet {

struct SessionOptions {
  int threads = 1;
  std::optional<Provider> provider;
  bool profiling = false;
  bool float16_arithmetic = false;
  linnet_observer observer = nullptr;
  void* observer_data = nullptr;
  linnet_observer printer = nullptr;
  void* printer_data = nullptr;
};

// A value that outlives the stretch that makes it. The tensor is row-major, and may lie elsewhere than in `storage`.
struct Slot {
  explicit Slot(Allocator& allocator) : storage(allocator) {}
  // `source` does not lie in `storage`.
  void Store(const Tensor& source);

  Tensor tensor{};
  Buffer storage;
};

class Context : public NnaclContext {
 public:
  using Clock = std::chrono::steady_clock;

  Context(const Model& model, const SessionOptions& options, const nnacl::Kernels& kernels);

  // Ends the life of all that the run before has made.
  void BeginRun();

  // Keeps a copy of a row-major tensor for the rest of the run.
  int64_t Box(const Tensor& tensor);
  // Null for a number that is no handle.
  const Tensor* Unbox(int64_t handle) const;

  // Describes a row-major tensor to the caller, with its handles resolved.
  Result<linnet_tensor> Export(const Tensor& tensor, int depth = 0);
  void Observe(const char* name, const Tensor& tensor);
  void Record(const Node& node, linnet_profile_entry entry, Clock::time_point start);
  // Null if the shape that the output has been given is not valid.
  void* AllocateOutput(size_t index);

  const Model& model;
  const SessionOptions options;
  Allocator allocator;
  ThreadPool pool;
  const Target target;
  std::array<char, NNACL_MESSAGE_SIZE> message{};
  std::vector<linnet_profile_entry> profile;
  // Of the node that is finding its shapes as it runs.
  std::span<Slot* const> eager_outputs;

 private:
  Pool run_memory_;
  std::vector<const Tensor*> boxes_;
  Clock::time_point run_start_;
};

}  // namespace linnet

#endif  // RUNTIME_SESSION_CONTEXT_H_
