// Linnet's C++ API: owning handles and errors as values, header-only on top of linnet.h, which states the contracts.
// It needs C++20, and neither throws nor needs exceptions.
#ifndef LINNET_LINNET_HPP_
#define LINNET_LINNET_HPP_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "linnet/linnet.h"

// The inline namespace keeps these symbols apart from the library's own in a static link.
namespace linnet {
inline namespace api {

// Success, or a failure with its message.
class [[nodiscard]] Outcome {
 public:
  // Takes the result of the thread's latest call of the C API.
  Outcome(linnet_status status = LINNET_OK) : status_(status) {
    if (status != LINNET_OK) message_ = linnet_last_error();
  }

  explicit operator bool() const { return status_ == LINNET_OK; }
  linnet_status status() const { return status_; }
  const std::string& message() const { return message_; }

 private:
  linnet_status status_;
  std::string message_;
};

// An outcome that has a value if it is a success.
template <typename T>
class [[nodiscard]] Expected : public Outcome {
 public:
  Expected(Outcome outcome, T value = {}) : Outcome(std::move(outcome)), value_(std::move(value)) {}

  T& operator*() { return value_; }
  const T& operator*() const { return value_; }
  T* operator->() { return &value_; }
  const T* operator->() const { return &value_; }

 private:
  T value_;
};

// The overloads name the element type of each C++ type that has one.
constexpr linnet_dtype DtypeOf(const float* /*tag*/) { return LINNET_FLOAT32; }
constexpr linnet_dtype DtypeOf(const double* /*tag*/) { return LINNET_FLOAT64; }
constexpr linnet_dtype DtypeOf(const int8_t* /*tag*/) { return LINNET_INT8; }
constexpr linnet_dtype DtypeOf(const int16_t* /*tag*/) { return LINNET_INT16; }
constexpr linnet_dtype DtypeOf(const int32_t* /*tag*/) { return LINNET_INT32; }
constexpr linnet_dtype DtypeOf(const int64_t* /*tag*/) { return LINNET_INT64; }
constexpr linnet_dtype DtypeOf(const uint8_t* /*tag*/) { return LINNET_UINT8; }
constexpr linnet_dtype DtypeOf(const uint16_t* /*tag*/) { return LINNET_UINT16; }
constexpr linnet_dtype DtypeOf(const uint32_t* /*tag*/) { return LINNET_UINT32; }
constexpr linnet_dtype DtypeOf(const uint64_t* /*tag*/) { return LINNET_UINT64; }
constexpr linnet_dtype DtypeOf(const bool* /*tag*/) { return LINNET_BOOL; }
constexpr linnet_dtype DtypeOf(const linnet_string* /*tag*/) { return LINNET_STRING; }
constexpr linnet_dtype DtypeOf(const linnet_tensor* /*tag*/) { return LINNET_LIST; }

// A view of row-major elements. It owns nothing.
struct TensorView : linnet_tensor {
  TensorView(const linnet_tensor& tensor = {}) : linnet_tensor(tensor) {}

  // A session refuses a view whose rank is too high, or whose bytes do not match its shape.
  TensorView(linnet_dtype type, std::span<const int64_t> sizes, const void* start, size_t bytes)
      : linnet_tensor{
            .dtype = type, .rank = static_cast<int32_t>(sizes.size()), .shape = {}, .data = start, .size = bytes} {
    std::copy_n(sizes.begin(), dims().size(), shape);
  }

  // Of a vector, an array or a span: TensorView(pixels, {1, 3, 224, 224}).
  template <typename Range>
  TensorView(Range& elements, std::initializer_list<int64_t> sizes)
      : TensorView(DtypeOf(std::data(elements)), sizes, std::data(elements), std::span(elements).size_bytes()) {}

  std::span<const int64_t> dims() const { return {shape, static_cast<size_t>(std::clamp(rank, 0, LINNET_MAX_RANK))}; }

  // Empty if the elements are of another type.
  template <typename T>
  std::span<const T> values() const {
    const auto* first = static_cast<const T*>(data);
    return {first, dtype == DtypeOf(first) ? size / sizeof(T) : 0};
  }
};

inline Outcome LoadPlugin(const std::string& path) { return linnet_load_plugin(path.c_str()); }

// Immutable. Copies share one model, and so do its sessions, which may outlive it.
class Model {
 public:
  static Expected<Model> Load(const std::string& path) {
    linnet_model* handle = nullptr;
    Outcome outcome = linnet_model_load_file(path.c_str(), &handle);
    return {std::move(outcome), Model(handle)};
  }

  // The buffer must outlive the model and its sessions.
  static Expected<Model> FromBuffer(std::span<const std::byte> buffer) {
    linnet_model* handle = nullptr;
    Outcome outcome = linnet_model_load_buffer(buffer.data(), buffer.size(), &handle);
    return {std::move(outcome), Model(handle)};
  }

  static Expected<Model> FromDescriptor(int descriptor, uint64_t offset, uint64_t size) {
    linnet_model* handle = nullptr;
    Outcome outcome = linnet_model_load_descriptor(descriptor, offset, size, &handle);
    return {std::move(outcome), Model(handle)};
  }

  Model() = default;

  size_t input_count() const { return linnet_model_input_count(get()); }
  size_t default_count() const { return linnet_model_default_count(get()); }
  size_t output_count() const { return linnet_model_output_count(get()); }
  size_t state_count() const { return linnet_model_state_count(get()); }
  // The index must be below the count. The inputs with defaults follow the others.
  const linnet_value_info& input(size_t index) const { return *linnet_model_input(get(), index); }
  const linnet_value_info& output(size_t index) const { return *linnet_model_output(get(), index); }
  const linnet_value_info& state(size_t index) const { return *linnet_model_state(get(), index); }

  Expected<size_t> FindInput(const std::string& name) const { return Find(linnet_model_find_input, name); }
  Expected<size_t> FindOutput(const std::string& name) const { return Find(linnet_model_find_output, name); }
  Expected<size_t> FindState(const std::string& name) const { return Find(linnet_model_find_state, name); }

  std::map<std::string, std::string> metadata() const {
    std::map<std::string, std::string> entries;
    for (size_t i = 0; i < linnet_model_metadata_count(get()); ++i) {
      entries[linnet_model_metadata_key(get(), i)] = linnet_model_metadata_value(get(), i);
    }
    return entries;
  }

  // They live as long as the model.
  std::map<std::string, std::string_view> attachments() const {
    std::map<std::string, std::string_view> files;
    for (size_t i = 0; const linnet_attachment* file = linnet_model_attachment(get(), i); ++i)
      files[file->name] = {static_cast<const char*>(file->data), file->size};
    return files;
  }

  Outcome VerifyChecksum() const { return linnet_model_verify_checksum(get()); }

  const linnet_model* get() const { return handle_.get(); }

 private:
  explicit Model(linnet_model* handle) : handle_(handle, linnet_model_free) {}

  Expected<size_t> Find(decltype(linnet_model_find_input)* find, const std::string& name) const {
    size_t index = 0;
    Outcome outcome = find(get(), name.c_str(), &index);
    return {std::move(outcome), index};
  }

  std::shared_ptr<linnet_model> handle_;
};

// Workers for several sessions. Copies share them.
class SharedThreads {
 public:
  static Expected<SharedThreads> Create(int threads, bool big_cores = false) {
    linnet_thread_pool* handle = nullptr;
    Outcome outcome = linnet_thread_pool_create(threads, big_cores ? 1 : 0, &handle);
    SharedThreads pool;
    pool.handle_.reset(handle, linnet_thread_pool_free);
    return {std::move(outcome), pool};
  }

  const linnet_thread_pool* get() const { return handle_.get(); }

 private:
  std::shared_ptr<linnet_thread_pool> handle_;
};

// Each field is described at its linnet_options_set function.
struct SessionOptions {
  int threads = 1;
  // The default depends on the CPU.
  std::optional<std::string> provider = std::nullopt;
  bool profiling = false;
  linnet_observer observer = nullptr;
  void* observer_data = nullptr;
  linnet_observer printer = nullptr;
  void* printer_data = nullptr;
  bool float16_arithmetic = false;
  bool big_cores = false;
  SharedThreads thread_pool = {};
  linnet_logger logger = nullptr;
  void* logger_data = nullptr;
  // Those that are left out, or 0, have their defaults.
  std::map<linnet_limit, uint64_t> limits = {};
  linnet_interrupter interrupter = nullptr;
  void* interrupter_data = nullptr;
  std::optional<uint64_t> seed = std::nullopt;
  bool verify_checksum = true;

  // Calls `use(linnet_options*)`, and returns its status.
  template <typename Use>
  linnet_status With(const Use& use) const {
    linnet_options* settings = nullptr;
    linnet_status status = linnet_options_create(&settings);
    const std::unique_ptr<linnet_options, decltype(&linnet_options_free)> owner(settings, linnet_options_free);
    const auto set = [&](auto setter, auto... values) {
      if (status == LINNET_OK) status = setter(settings, values...);
    };
    set(linnet_options_set_threads, threads);
    if (provider) set(linnet_options_set_provider, provider->c_str());
    set(linnet_options_set_profiling, profiling);
    set(linnet_options_set_observer, observer, observer_data);
    set(linnet_options_set_printer, printer, printer_data);
    set(linnet_options_set_float16_arithmetic, float16_arithmetic);
    set(linnet_options_set_big_cores, big_cores);
    set(linnet_options_set_thread_pool, thread_pool.get());
    set(linnet_options_set_logger, logger, logger_data);
    for (const auto& [limit, value] : limits) set(linnet_options_set_limit, limit, value);
    set(linnet_options_set_interrupter, interrupter, interrupter_data);
    if (seed) set(linnet_options_set_seed, *seed);
    set(linnet_options_set_verify_checksum, verify_checksum);
    return status == LINNET_OK ? use(settings) : status;
  }
};

// Belongs to one thread at a time.
class Session {
 public:
  static Expected<Session> Create(const Model& model, const SessionOptions& options = {}) {
    linnet_session* handle = nullptr;
    const linnet_status status =
        options.With([&](linnet_options* settings) { return linnet_session_create(model.get(), settings, &handle); });
    return {status, Session(model, handle)};
  }

  Session() = default;

  const Model& model() const { return model_; }

  // Each run reads the tensor's data in place.
  Outcome SetInput(size_t index, const TensorView& tensor) { return linnet_session_set_input(get(), index, &tensor); }
  Outcome SetInput(const std::string& name, const TensorView& tensor) {
    const Expected<size_t> index = model_.FindInput(name);
    return index ? SetInput(*index, tensor) : Outcome(index.status());
  }
  Outcome UseDefault(size_t index) { return linnet_session_use_default(get(), index); }

  // Gives the way back from places in the input to those in the frame.
  Expected<linnet_transform> SetInputFrame(size_t index, const linnet_frame& frame,
                                           const linnet_frame_options& options = {}) {
    linnet_transform to_frame{};
    Outcome outcome = linnet_session_set_input_frame(get(), index, &frame, &options, &to_frame);
    return {std::move(outcome), to_frame};
  }
  // Each run writes the output there: SetOutput(0, std::as_writable_bytes(std::span(scores))).
  Outcome SetOutput(size_t index, std::span<std::byte> memory) {
    return linnet_session_set_output(get(), index, memory.data(), memory.size());
  }
  // Only a run whose output fits does.
  Outcome OfferOutput(size_t index, std::span<std::byte> memory) {
    return linnet_session_offer_output(get(), index, memory.data(), memory.size());
  }

  Outcome Prepare(bool lock_memory = false) { return linnet_session_prepare(get(), lock_memory ? 1 : 0); }
  Outcome Trim() { return linnet_session_trim(get()); }
  Outcome Run() { return linnet_session_run(get()); }
  // From any thread.
  Outcome Cancel() { return linnet_session_cancel(get()); }

  Outcome ResetState() { return linnet_session_reset_state(get()); }
  Outcome Truncate(size_t length) { return linnet_session_truncate(get(), length); }
  Outcome SetState(size_t index, const TensorView& tensor) { return linnet_session_set_state(get(), index, &tensor); }
  // The data is valid until the state changes.
  Expected<TensorView> GetState(size_t index) {
    TensorView tensor;
    Outcome outcome = linnet_session_get_state(get(), index, &tensor);
    return {std::move(outcome), tensor};
  }

  // The data is valid until the next run begins.
  Expected<TensorView> Output(size_t index) const {
    TensorView tensor;
    Outcome outcome = linnet_session_output(get(), index, &tensor);
    return {std::move(outcome), tensor};
  }
  Expected<TensorView> Output(const std::string& name) const {
    const Expected<size_t> index = model_.FindOutput(name);
    return index ? Output(*index) : Expected<TensorView>(index.status());
  }

  size_t memory() const { return linnet_session_memory(get()); }
  bool uses_float16() const { return linnet_session_uses_float16(get()) != 0; }

  // The calls of the latest run, if profiling is on. The index must be below the count.
  size_t profile_count() const { return linnet_session_profile_count(get()); }
  const linnet_profile_entry& profile(size_t index) const { return *linnet_session_profile(get(), index); }

  linnet_session* get() const { return handle_.get(); }

 private:
  struct Free {
    void operator()(linnet_session* session) const { linnet_session_free(session); }
  };

  Session(Model model, linnet_session* handle) : model_(std::move(model)), handle_(handle) {}

  Model model_;
  std::unique_ptr<linnet_session, Free> handle_;
};

}  // namespace api
}  // namespace linnet

#endif  // LINNET_LINNET_HPP_
