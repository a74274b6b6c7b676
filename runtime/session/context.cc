#include "runtime/session/context.h"

#include <cstring>
#include <new>
#include <set>

#include "nnacl/core/strided.h"
#include "nnacl/custom_register.h"
#include "nnacl/ops/control/custom.h"

namespace linnet {
namespace {

// nnacl is built without exceptions, so none may pass through its kernels.
template <typename Function>
auto OrNull(NnaclContext* context, const Function& function) -> decltype(function(*static_cast<Context*>(context))) {
  try {
    return function(*static_cast<Context*>(context));
  } catch (const OverMemoryLimit& refusal) {
    static_cast<Context*>(context)->refusal = refusal;
    return nullptr;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void CopyData(const Tensor& source, std::byte* target) {
  std::copy_n(source.data<std::byte>(), nnacl::ByteSize(source), target);
}

Status CheckCustomOperators(const Model& model) {
  std::set<std::string_view> missing;
  for (const Graph& graph : model.graphs) {
    for (const Node& node : graph.nodes) {
      if (node.op->type != PrimType_Custom) continue;
      if (const std::string_view name = node.Get(nnacl::kCustomName); !NnaclFindCustom(name.data(), name.size()))
        missing.insert(name);
    }
  }
  std::string names;
  for (const std::string_view name : missing) names += StrCat(names.empty() ? "" : ", ", Quoted(name));
  if (names.empty()) return {};
  return Error(Code::kUnsupported, "the model needs custom operators that are not registered: ", names,
               "; register them, or load their plug-in, before making a session");
}

}  // namespace

uint64_t SessionOptions::Limit(linnet_limit limit) const {
  constexpr std::array<uint64_t, std::tuple_size_v<decltype(limits)>> kDefaults{0, 10'000'000, kMaxNesting, 100'000'000,
                                                                                0};
  if (limits[limit] != 0) return limits[limit];
  return limit == LINNET_LIMIT_MEMORY ? DefaultMemoryLimit() : kDefaults[limit];
}

Status CheckRunnable(const Model& model, const SessionOptions& options) {
  uint64_t nodes = 0;
  for (const Graph& graph : model.graphs) nodes += graph.nodes.size();
  if (const uint64_t limit = options.Limit(LINNET_LIMIT_NODES); nodes > limit)
    return Error(Code::kOverLimit, "the model has ", nodes, " nodes, and the node limit is ", limit);
  if (const uint64_t limit = options.Limit(LINNET_LIMIT_NESTING); model.nesting > limit)
    return Error(Code::kOverLimit, "the model's bodies nest ", model.nesting, " deep, and the nesting limit is ",
                 limit);
  LINNET_TRY(options.verify_checksum ? model.file->VerifyChecksum() : model.file->CheckUnchanged());
  return nnacl::Enabled(PrimType_Custom) ? CheckCustomOperators(model) : Status();
}

linnet_tensor Shown(const Tensor& tensor) {
  linnet_tensor shown{
      static_cast<linnet_dtype>(tensor.dtype()), tensor.rank(), {}, tensor.data_, nnacl::ByteSize(tensor)};
  std::ranges::copy(nnacl::ShapeOf(tensor), shown.shape);
  return shown;
}

void Slot::Store(const Tensor& source) {
  tensor = source;
  tensor.data_ = storage.Reserve(nnacl::ByteSize(source));
  CopyData(source, storage.data());
}

Context::Context(const Model& model, const SessionOptions& options, const nnacl::Kernels& kernels)
    : NnaclContext{},
      model(model),
      options(options),
      allocator(options.Limit(LINNET_LIMIT_MEMORY)),
      pool(options.workers ? options.workers : std::make_shared<Workers>(options.threads, options.big_cores)),
      target{&kernels, DetectCaches(), pool.threads(), &pool},
      provider((options.provider ? *options.provider : DefaultProvider()).make(target)),
      cancellation(options.Limit(LINNET_LIMIT_MILLISECONDS), options.interrupter, options.interrupter_data) {
  // Gradients are too small for float16.
  if (kHasFloat16 && options.float16_arithmetic && kernels.float16 && !model.training)
    float16 = std::make_unique<Float16Weights>(kernels, allocator);
  allocate_output_ = [](NnaclContext* context, size_t index) {
    return OrNull(context, [&](Context& self) { return self.AllocateOutput(index); });
  };
  allocate_ = [](NnaclContext* context, size_t size) {
    return OrNull(context, [&](Context& self) -> void* { return self.heap.Allocate(size); });
  };
  box_ = [](NnaclContext* context, const Tensor* tensor, int64_t* handle) {
    return OrNull(context, [&](Context& self) { return self.heap.Unbox(*handle = self.heap.Box(*tensor)); });
  };
  unbox_ = [](NnaclContext* context, int64_t handle) { return static_cast<Context*>(context)->heap.Unbox(handle); };
  should_stop_ = [](NnaclContext* context, int64_t operations) -> int {
    return static_cast<Context*>(context)->cancellation.Stopped(operations);
  };
  if (nnacl::Enabled(PrimType_Print) && options.printer) {
    print_ = [](NnaclContext* context, NnaclString label, const Tensor* tensor) {
      Context& self = *static_cast<Context*>(context);
      return self.Show(self.options.printer, self.options.printer_data, label, *tensor);
    };
  }
  if (nnacl::kHasTraining && options.summarizer) {
    summarize_ = [](NnaclContext* context, NnaclString tag, const Tensor* tensor) {
      Context& self = *static_cast<Context*>(context);
      return self.Show(self.options.summarizer, self.options.summarizer_data, tag, *tensor);
    };
  }
  if (nnacl::kHasTraining && options.collective) {
    all_reduce_ = [](NnaclContext* context, float* data, size_t count) -> int {
      const SessionOptions& given = static_cast<Context*>(context)->options;
      try {
        return given.collective(given.collective_data, data, count) == 0 ? NNACL_OK : NNACL_ERR;
      } catch (...) {
        return NNACL_ERR;
      }
    };
  }
}

int Context::Show(linnet_observer listener, void* user_data, NnaclString label, const Tensor& tensor) {
  try {
    if (Result<linnet_tensor> exported = Export(tensor); exported.ok())
      listener(user_data, std::string(label.data, label.size).c_str(), &*exported);
    return NNACL_OK;
  } catch (...) {
    message[0] = '\0';
    nnacl::AppendMessage(message.data(), "the application's callback failed");
    return NNACL_ERR;
  }
}

void* Context::AllocateOutput(size_t index) {
  if (index >= eager_outputs.size() || !eager_outputs[index]) return nullptr;
  Tensor& tensor = eager_outputs[index]->tensor;
  if (tensor.shape_size_ > nnacl::kMaxRank || !nnacl::IsValidShape(nnacl::ShapeOf(tensor))) return nullptr;
  nnacl::AssignShape(tensor, nnacl::Shape(nnacl::ShapeOf(tensor)));
  return tensor.data_ = RoomFor(*eager_outputs[index], nnacl::ByteSize(tensor));
}

Status Context::Run(Callback<Status&> body, bool is_resumed) {
  LINNET_TRY(model.file->CheckUnchanged());
  Forget();
  if (options.profiling) run_start_ = Clock::now();
  if (!is_resumed) cancellation.Begin();
  trips_left = options.Limit(LINNET_LIMIT_LOOP_TRIPS);
  refusal.reset();
  Status status;
  pool.Run(provider->properties().is_tuned && !provider->properties().drives_pthreadpool, [&] { body(status); });
  // A callback may have cancelled the run, and counts on the state staying as it is.
  if (status.ok() && !cancellation.is_stopped()) return status;
  return refusal ? refusal->Describe() : cancellation.is_stopped() ? cancellation.Failure() : status;
}

void Context::Forget() {
  heap.Reset();
  buffers.Reset();
  profile.clear();
}

void Context::Trim() {
  Forget();
  heap.Release();
  buffers.Release();
  arena.Release();
  is_prepared = false;
}

std::byte* Context::RoomFor(Slot& slot, size_t size) {
  if (!slot.is_result) return buffers.Take(slot.pooled, size);
  return slot.lent.data() && size <= slot.lent.size() ? slot.lent.data() : slot.storage.Reserve(size);
}

void Context::MakePrivate(Slot& slot) {
  BufferPool::Reference copy;
  std::byte* memory = buffers.Take(copy, nnacl::ByteSize(slot.tensor));
  CopyData(slot.tensor, memory);
  slot.tensor.data_ = memory;
  buffers.Drop(slot.pooled);
  slot.pooled = copy;
}

Result<linnet_tensor> Context::Export(const Tensor& tensor, int depth) {
  linnet_tensor exported = Shown(tensor);
  if (tensor.dtype() != DataType_Handle) return exported;

  exported.size = tensor.count() * sizeof(linnet_tensor);
  auto* items = reinterpret_cast<linnet_tensor*>(heap.Allocate(exported.size));
  exported.data = items;
  for (int64_t i = 0; i < tensor.count(); ++i) {
    const Tensor* item = heap.Unbox(tensor.data<int64_t>()[i]);
    if (!item || depth == kMaxNesting) return Error(Code::kInvalidModel, "the model made an invalid list");
    LINNET_ASSIGN(items[i], Export(*item, depth + 1));
  }
  return exported;
}

void Context::Observe(const char* name, const Tensor& tensor) {
  if (tensor.format_ != Format_Plain) return;
  Buffer memory(allocator);
  Tensor plain = tensor;
  if (!nnacl::IsContiguous(tensor)) {
    plain = nnacl::MakeTensor(tensor.dtype(), nnacl::ShapeOf(tensor), memory.Reserve(nnacl::ByteSize(tensor)));
    nnacl::CopyStrided(plain.dtype(), nnacl::ShapeOf(plain), tensor.data_, nnacl::StridesOf(tensor), plain.data_,
                       nnacl::StridesOf(plain));
  }
  if (Result<linnet_tensor> exported = Export(plain); exported.ok())
    options.observer(options.observer_data, name, &*exported);
}

void Context::Record(const Node& node, linnet_profile_entry entry, Clock::time_point start) {
  using Seconds = std::chrono::duration<double>;
  entry.seconds = Seconds(Clock::now() - start).count();
  entry.start_seconds = Seconds(start - run_start_).count();
  entry.node = node.name;
  entry.op = nnacl::NameOf(node.op->type);
  profile.push_back(entry);
}

}  // namespace linnet
