// The C API of options and thread pools.
#include "base/port/cpus.h"
#include "runtime/api/boundary.h"

struct linnet_thread_pool {
  std::shared_ptr<linnet::Workers> workers;
};

using linnet::Guard;
using linnet::Status;

namespace {

Status CheckThreads(int threads) {
  if (threads >= 0 && threads <= LINNET_MAX_THREADS) return {};
  return linnet::Error(linnet::Code::kInvalidArgument, "cannot use ", threads, " threads; choose 1 to ",
                       LINNET_MAX_THREADS, ", or 0 for one a CPU");
}

}  // namespace

linnet_status linnet_thread_pool_create(int threads, int big_cores, linnet_thread_pool** pool) {
  if (pool) *pool = nullptr;
  return Guard(__func__, {pool}, [&]() -> Status {
    LINNET_TRY(CheckThreads(threads));
    *pool = new linnet_thread_pool{std::make_shared<linnet::Workers>(threads, big_cores != 0)};
    return {};
  });
}

void linnet_thread_pool_free(linnet_thread_pool* pool) { delete pool; }

linnet_status linnet_use_big_cores(void) {
  return Guard(__func__, {}, [] { linnet::PinThread(linnet::BigCores(linnet::AllowedCpus())); });
}

linnet_status linnet_options_create(linnet_options** options) {
  return Guard(__func__, {options}, [&] {
    *options = nullptr;
    *options = new linnet_options;
  });
}

void linnet_options_free(linnet_options* options) { delete options; }

linnet_status linnet_options_set_threads(linnet_options* options, int threads) {
  return Guard(__func__, {options}, [&]() -> Status {
    LINNET_TRY(CheckThreads(threads));
    options->threads = threads;
    return {};
  });
}

linnet_status linnet_options_set_big_cores(linnet_options* options, int enabled) {
  return Guard(__func__, {options}, [&] { options->big_cores = enabled != 0; });
}

linnet_status linnet_options_set_thread_pool(linnet_options* options, const linnet_thread_pool* pool) {
  return Guard(__func__, {options}, [&] { options->workers = pool ? pool->workers : nullptr; });
}

linnet_status linnet_options_set_provider(linnet_options* options, const char* provider) {
  return Guard(__func__, {options, provider}, [&]() -> Status {
    LINNET_ASSIGN(options->provider, linnet::FindProvider(provider));
    return {};
  });
}

linnet_status linnet_options_set_float16_arithmetic(linnet_options* options, int enabled) {
  return Guard(__func__, {options}, [&] { options->float16_arithmetic = enabled != 0; });
}

linnet_status linnet_options_set_seed(linnet_options* options, uint64_t seed) {
  return Guard(__func__, {options}, [&] { options->seed = seed; });
}

linnet_status linnet_options_set_verify_checksum(linnet_options* options, int enabled) {
  return Guard(__func__, {options}, [&] { options->verify_checksum = enabled != 0; });
}

linnet_status linnet_options_set_profiling(linnet_options* options, int enabled) {
  return Guard(__func__, {options}, [&] { options->profiling = enabled != 0; });
}

linnet_status linnet_options_set_observer(linnet_options* options, linnet_observer observer, void* user_data) {
  return Guard(__func__, {options}, [&] {
    options->observer = observer;
    options->observer_data = user_data;
  });
}

linnet_status linnet_options_set_printer(linnet_options* options, linnet_observer printer, void* user_data) {
  return Guard(__func__, {options}, [&] {
    options->printer = printer;
    options->printer_data = user_data;
  });
}

linnet_status linnet_options_set_logger(linnet_options* options, linnet_logger logger, void* user_data) {
  return Guard(__func__, {options}, [&] {
    options->logger = logger;
    options->logger_data = user_data;
  });
}

linnet_status linnet_options_set_limit(linnet_options* options, linnet_limit limit, uint64_t value) {
  return Guard(__func__, {options}, [&]() -> Status {
    const auto index = static_cast<size_t>(limit);
    if (index >= options->limits.size())
      return linnet::Error(linnet::Code::kInvalidArgument, "there is no limit ", index);
    options->limits[index] = value;
    return {};
  });
}

linnet_status linnet_options_set_interrupter(linnet_options* options, linnet_interrupter interrupter, void* user_data) {
  return Guard(__func__, {options}, [&] {
    options->interrupter = interrupter;
    options->interrupter_data = user_data;
  });
}
