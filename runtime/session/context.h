// What all the graphs of one session share, and what their kernels may ask of it.
#ifndef RUNTIME_SESSION_CONTEXT_H_
#define RUNTIME_SESSION_CONTEXT_H_

#include <chrono>
#include <optional>

#include "runtime/dispatch/float16_weights.h"
#include "runtime/model/model.h"
#include "runtime/providers/providers.h"
#include "runtime/session/buffer_pool.h"
#include "runtime/session/heap.h"

namespace linnet {

struct SessionOptions {
  int threads = 1;
  bool big_cores = false;
  // Stands in for those two.
  std::shared_ptr<Workers> workers;
  // Null stands for the default.
  const ProviderKind* provider = nullptr;
  bool profiling = false;
  bool float16_arithmetic = false;
  bool verify_checksum = true;
  std::optional<uint64_t> seed;
  linnet_observer observer = nullptr;
  void* observer_data = nullptr;
  linnet_observer printer = nullptr;
  void* printer_data = nullptr;
  linnet_logger logger = nullptr;
  void* logger_data = nullptr;
  linnet_interrupter interrupter = nullptr;
  void* interrupter_data = nullptr;
  linnet_observer summarizer = nullptr;
  void* summarizer_data = nullptr;
  linnet_collective collective = nullptr;
  void* collective_data = nullptr;
  // By linnet_limit. 0 stands for the default.
  std::array<uint64_t, LINNET_LIMIT_MILLISECONDS + 1> limits{};

  uint64_t Limit(linnet_limit limit) const;
};

// A value that outlives the segment that makes it. The tensor is row-major, and may lie elsewhere than in `storage`.
struct Slot {
  explicit Slot(Allocator& allocator) : storage(allocator) {}
  // `source` does not lie in `storage`.
  void Store(const Tensor& source);

  Tensor tensor{};
  // A result of a whole run is written here. Other values are written to a buffer of the pool.
  Buffer storage;
  bool is_result = false;
  BufferPool::Reference pooled;
  // The caller's memory for an output.
  std::span<std::byte> lent;
  // For the input of a branch: the slot outside, whose storage holds it if it is a variable.
  Slot* outer = nullptr;
};

// Fails if the model is damaged or beyond the limits, or has custom operators that nobody has registered.
Status CheckRunnable(const Model& model, const SessionOptions& options);

// A row-major tensor as the API has it. Context::Export also resolves handles.
linnet_tensor Shown(const Tensor& tensor);

class Context : public NnaclContext {
 public:
  using Clock = std::chrono::steady_clock;

  Context(const Model& model, const SessionOptions& options, const nnacl::Kernels& kernels);

  // One run, with the workers at hand. If cancellation stops it, `body` may end with any status. One that is resumed
  // shares its deadline with the run before.
  Status Run(Callback<Status&> body, bool is_resumed = false);

  // Ends the life of all that the run before has made.
  void Forget();
  // And frees its memory.
  void Trim();

  template <typename... Parts>
  void Log(linnet_log_level level, const Parts&... parts) const {
    if (options.logger) options.logger(options.logger_data, level, StrCat(parts...).c_str());
  }

  // Where the slot's next value is to be written.
  std::byte* RoomFor(Slot& slot, size_t size);
  // Makes `to` refer to the tensor of `from`, and keep its memory from being reused.
  void Share(Slot& to, const Slot& from) {
    to.tensor = from.tensor;
    buffers.Share(to.pooled, from.pooled);
  }
  // Gives the slot's tensor memory that nothing else refers to.
  void MakePrivate(Slot& slot);

  // Describes a row-major tensor to the caller, with its handles resolved.
  Result<linnet_tensor> Export(const Tensor& tensor, int depth = 0);
  void Observe(const char* name, const Tensor& tensor);
  void Record(const Node& node, linnet_profile_entry entry, Clock::time_point start);
  // Null if the shape that the output has been given is not valid.
  void* AllocateOutput(size_t index);

  const Model& model;
  const SessionOptions options;
  Allocator allocator;
  // One plan runs at a time, and leaves nothing in it, so all graphs share this.
  Buffer arena{allocator};
  BufferPool buffers{allocator};
  Heap heap{allocator};
  ThreadPool pool;
  const Target target;
  const std::unique_ptr<Provider> provider;
  // While the session computes in float16. Plans point into it.
  std::unique_ptr<Float16Weights> float16;
  Cancellation cancellation;
  // Of all the loops of this run.
  uint64_t trips_left = 0;
  // What a kernel could not be told.
  std::optional<OverMemoryLimit> refusal;
  std::array<char, NNACL_MESSAGE_SIZE> message{};
  std::vector<linnet_profile_entry> profile;
  // Of the node that is finding its shapes as it runs.
  std::span<Slot* const> eager_outputs;
  // Whether the caller counts on runs that allocate nothing.
  bool is_prepared = false;

 private:
  int Show(linnet_observer listener, void* user_data, NnaclString label, const Tensor& tensor);

  Clock::time_point run_start_;
};

}  // namespace linnet

#endif  // RUNTIME_SESSION_CONTEXT_H_
