// The functions of the C API that take no handle.
#include <chrono>
#include <exception>
#include <new>

#include "nnacl/custom_register.h"
#include "runtime/api/boundary.h"
#include "runtime/dispatch/target.h"
#include "runtime/libraries.h"

namespace linnet {
namespace {

static_assert(static_cast<int>(Code::kNotFinite) == LINNET_NOT_FINITE && LINNET_MAX_RANK == nnacl::kMaxRank);
static_assert(static_cast<int>(DataType_Handle) == LINNET_LIST && static_cast<int>(DataType_Int2) == LINNET_INT2);
static_assert(sizeof(linnet_string) == sizeof(NnaclString));

thread_local std::array<char, 2048> last_error{};

DataType ToDataType(linnet_dtype dtype) {
  return static_cast<unsigned>(dtype) < DataType_END ? static_cast<DataType>(dtype) : DataType_Undefined;
}

const nnacl::Kernels* CurrentTier() {
  const nnacl::Kernels* kernels = nullptr;
  Guard(__func__, {}, [&]() -> Status {
    LINNET_ASSIGN(kernels, ChooseTier());
    return {};
  });
  return kernels;
}

// It does not allocate.
linnet_status Report(Code code, std::string_view message) {
  last_error[message.copy(last_error.data(), last_error.size() - 1)] = '\0';
  return static_cast<linnet_status>(code);
}

}  // namespace

linnet_status RunGuarded(const char* function, std::initializer_list<const void*> pointers, Callback<Status&> body,
                         const OneAtATime* handle) {
  if (handle && handle->is_busy.exchange(true, std::memory_order_acquire))
    return Report(Code::kInvalidArgument, "it is in use by another call; give each thread one of its own");
  const auto release = [](const OneAtATime* held) { held->is_busy.store(false, std::memory_order_release); };
  const std::unique_ptr<const OneAtATime, decltype(release)> turn(handle);
  try {
    Status status;
    if (std::ranges::count(pointers, nullptr) > 0)
      status = Error(Code::kInvalidArgument, function, " was given a null pointer");
    if (status.ok()) body(status);
    return status.ok() ? LINNET_OK : Report(status.code(), status.message());
  } catch (const OverMemoryLimit& refusal) {
    // Wording it allocates.
    return Guard(function, {}, [&] { return refusal.Describe(); });
  } catch (const std::bad_alloc&) {
    return Report(Code::kOutOfMemory, "out of memory");
  } catch (const std::exception& error) {
    return Report(Code::kInternal, error.what());
  } catch (...) {
    return Report(Code::kInternal, "a callback threw an exception");
  }
}

}  // namespace linnet

const char* linnet_last_error(void) { return linnet::last_error.data(); }

linnet_status linnet_set_last_error(linnet_status status, const char* message) {
  if (message == linnet_last_error()) return status;
  return linnet::Report(static_cast<linnet::Code>(status), message ? message : "");
}

const char* linnet_version(void) { return LINNET_VERSION; }

const char* linnet_isa(void) {
  const nnacl::Kernels* kernels = linnet::CurrentTier();
  return kernels ? kernels->name : nullptr;
}

linnet_status linnet_load_plugin(const char* path) {
  using namespace linnet;
  return Guard(__func__, {path}, [&]() -> Status {
    LINNET_ASSIGN(void* const entry, LoadSymbol(path, "NnaclPluginOperators"));
    for (const auto* op = reinterpret_cast<decltype(&NnaclPluginOperators)>(entry)(); op && op->name_; ++op) {
      const int status = NnaclRegisterCustom(op);
      if (status == NNACL_OK) continue;
      return Error(Code::kInvalidArgument, "cannot register ", Quoted(op->name_), " of ", path,
                   status == NNACL_ERR ? ": it lacks a shape rule or a kernel" : ": the registry is full");
    }
    return {};
  });
}

const char* linnet_dtype_name(linnet_dtype dtype) { return nnacl::NameOf(linnet::ToDataType(dtype)); }

size_t linnet_dtype_size(linnet_dtype dtype) {
  return dtype == LINNET_LIST ? sizeof(linnet_tensor) : nnacl::SizeOf(linnet::ToDataType(dtype));
}

double linnet_measure_peak_flops(void) {
  using Clock = std::chrono::steady_clock;
  const nnacl::Kernels* kernels = linnet::CurrentTier();
  double best = 0;
  // The best of many short bursts, since any of them may be interrupted.
  for (const auto end = Clock::now() + std::chrono::milliseconds(20); kernels && Clock::now() < end;) {
    const auto start = Clock::now();
    double flops = 0;
    kernels->BurnFlops(20'000, flops);
    best = std::max(best, flops / std::chrono::duration<double>(Clock::now() - start).count());
  }
  return best;
}
