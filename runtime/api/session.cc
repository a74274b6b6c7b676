// The C API of sessions.
#include "runtime/session/session.h"

#include "runtime/api/boundary.h"

using linnet::Guard;
using linnet::Status;

linnet_status linnet_session_create(const linnet_model* model, const linnet_options* options,
                                    linnet_session** session) {
  if (session) *session = nullptr;
  return Guard(__func__, {model, session}, [&]() -> Status {
    const linnet_options& settings = options ? *options : linnet_options();
    LINNET_TRY(linnet::CheckRunnable(*model->model, settings));
    LINNET_ASSIGN(const nnacl::Kernels* kernels, linnet::ChooseTier());
    *session = new linnet_session(model->model, settings, *kernels);
    return {};
  });
}

void linnet_session_free(linnet_session* session) { delete session; }

linnet_status linnet_session_set_input(linnet_session* session, size_t index, const linnet_tensor* tensor) {
  return Guard(__func__, session, {tensor}, [&] { return session->SetInput(index, *tensor); });
}

linnet_status linnet_session_use_default(linnet_session* session, size_t index) {
  return Guard(__func__, session, {}, [&] { return session->UseDefault(index); });
}

linnet_status linnet_session_set_output(linnet_session* session, size_t index, void* data, size_t size) {
  return Guard(__func__, session, {}, [&] {
    return session->SetOutput(index, {static_cast<std::byte*>(data), data ? size : 0});
  });
}

linnet_status linnet_session_offer_output(linnet_session* session, size_t index, void* data, size_t size) {
  return Guard(__func__, session, {}, [&] {
    return session->SetOutput(index, {static_cast<std::byte*>(data), data ? size : 0}, true);
  });
}

linnet_status linnet_session_prepare(linnet_session* session, int lock_memory) {
  return Guard(__func__, session, {}, [&] { return session->Prepare(lock_memory != 0); });
}

linnet_status linnet_session_trim(linnet_session* session) {
  return Guard(__func__, session, {}, [&] { session->Trim(); });
}

linnet_status linnet_session_run(linnet_session* session) {
  return Guard(__func__, session, {}, [&] { return session->Run(); });
}

linnet_status linnet_session_cancel(linnet_session* session) {
  return Guard(__func__, {session}, [&] { session->context().cancellation.Cancel(); });
}

linnet_status linnet_session_output(const linnet_session* session, size_t index, linnet_tensor* tensor) {
  return Guard(__func__, session, {tensor}, [&] { return linnet::Deliver(session->Output(index), tensor); });
}

linnet_status linnet_session_truncate(linnet_session* session, size_t length) {
  return Guard(__func__, session, {}, [&] { return session->Truncate(length); });
}

linnet_status linnet_session_reset_state(linnet_session* session) {
  return Guard(__func__, session, {}, [&] { return session->ResetState(); });
}

linnet_status linnet_session_get_state(linnet_session* session, size_t index, linnet_tensor* tensor) {
  return Guard(__func__, session, {tensor}, [&] { return linnet::Deliver(session->GetState(index), tensor); });
}

linnet_status linnet_session_set_state(linnet_session* session, size_t index, const linnet_tensor* tensor) {
  return Guard(__func__, session, {tensor}, [&] { return session->SetState(index, *tensor); });
}

int linnet_session_uses_float16(const linnet_session* session) { return session && session->context().float16; }

size_t linnet_session_memory(const linnet_session* session) {
  return session ? session->context().allocator.bytes() : 0;
}

size_t linnet_session_profile_count(const linnet_session* session) {
  return session ? session->context().profile.size() : 0;
}

const linnet_profile_entry* linnet_session_profile(const linnet_session* session, size_t index) {
  return session ? linnet::ElementOrNull(session->context().profile, index) : nullptr;
}
