// The C API of sessions and their options.
#include "runtime/session/session.h"

#include "runtime/api/boundary.h"

struct linnet_options : linnet::SessionOptions {};

struct linnet_session : linnet::Session {
  using Session::Session;
};

using linnet::Guard;
using linnet::Status;

linnet_status linnet_options_create(linnet_options** options) {
  return Guard(__func__, {options}, [&] {
    *options = nullptr;
    *options = new linnet_options;
    return Status();
  });
}

void linnet_options_free(linnet_options* options) { delete options; }

linnet_status linnet_options_set_threads(linnet_options* options, int threads) {
  return Guard(__func__, {options}, [&]() -> Status {
    if (threads < 0 || threads > LINNET_MAX_THREADS) {
      return linnet::Error(linnet::Code::kInvalidArgument, "cannot use ", threads, " threads; choose 1 to ",
                           LINNET_MAX_THREADS, ", or 0 for one a CPU");
    }
    options->threads = threads > 0 ? threads : std::min(linnet::UsableCpuCount(), LINNET_MAX_THREADS);
    return {};
  });
}

linnet_status linnet_options_set_provider(linnet_options* options, const char* provider) {
  return Guard(__func__, {options, provider}, [&]() -> Status {
    LINNET_ASSIGN(options->provider, linnet::ParseProvider(provider));
    return {};
  });
}

linnet_status linnet_options_set_float16_arithmetic(linnet_options* options, int enabled) {
  return Guard(__func__, {options}, [&] {
    options->float16_arithmetic = enabled != 0;
    return Status();
  });
}

linnet_status linnet_options_set_profiling(linnet_options* options, int enabled) {
  return Guard(__func__, {options}, [&] {
    options->profiling = enabled != 0;
    return Status();
  });
}

linnet_status linnet_options_set_observer(linnet_options* options, linnet_observer observer, void* user_data) {
  return Guard(__func__, {options}, [&] {
    options->observer = observer;
    options->observer_data = user_data;
    return Status();
  });
}

linnet_status linnet_options_set_printer(linnet_options* options, linnet_observer printer, void* user_data) {
  return Guard(__func__, {options}, [&] {
    options->printer = printer;
    options->printer_data = user_data;
    return Status();
  });
}

linnet_status linnet_session_create(const linnet_model* model, const linnet_options* options,
                                    linnet_session** session) {
  if (session) *session = nullptr;
  return Guard(__func__, {model, session}, [&]() -> Status {
    LINNET_TRY(linnet::CheckCustomOperators(*model->model));
    LINNET_ASSIGN(const nnacl::Kernels* kernels, linnet::ChooseTier());
    *session = new linnet_session(model->model, options ? *options : linnet_options(), *kernels);
    return {};
  });
}

void linnet_session_free(linnet_session* session) { delete session; }

linnet_status linnet_session_set_input(linnet_session* session, size_t index, const linnet_tensor* tensor) {
  return Guard(__func__, {session, tensor}, [&] { return session->SetInput(index, *tensor); });
}

linnet_status linnet_session_run(linnet_session* session) {
  return Guard(__func__, {session}, [&] { return session->Run(); });
}

linnet_status linnet_session_output(const linnet_session* session, size_t index, linnet_tensor* tensor) {
  return Guard(__func__, {session, tensor}, [&]() -> Status {
    LINNET_ASSIGN(*tensor, session->Output(index));
    return {};
  });
}

linnet_status linnet_session_reset_state(linnet_session* session) {
  return Guard(__func__, {session}, [&] {
    session->ResetState();
    return Status();
  });
}

linnet_status linnet_session_get_state(linnet_session* session, size_t index, linnet_tensor* tensor) {
  return Guard(__func__, {session, tensor}, [&]() -> Status {
    LINNET_ASSIGN(*tensor, session->GetState(index));
    return {};
  });
}

linnet_status linnet_session_set_state(linnet_session* session, size_t index, const linnet_tensor* tensor) {
  return Guard(__func__, {session, tensor}, [&] { return session->SetState(index, *tensor); });
}

size_t linnet_session_memory(const linnet_session* session) {
  return session ? session->context().allocator.bytes() : 0;
}

size_t linnet_session_profile_count(const linnet_session* session) {
  return session ? session->context().profile.size() : 0;
}

const linnet_profile_entry* linnet_session_profile(const linnet_session* session, size_t index) {
  return session ? linnet::ElementOrNull(session->context().profile, index) : nullptr;
}
