// What every function of the C API has in common: its handles, and turning failures into a status.
#ifndef RUNTIME_API_BOUNDARY_H_
#define RUNTIME_API_BOUNDARY_H_

#include "runtime/session/session.h"

struct linnet_model {
  std::shared_ptr<const linnet::Model> model;
};

struct linnet_options : linnet::SessionOptions {};

namespace linnet {

// The part of a handle that keeps a second call out while one is under way.
struct OneAtATime {
  mutable std::atomic<bool> is_busy = false;
};

linnet_status RunGuarded(const char* function, std::initializer_list<const void*> pointers, Callback<Status&> body,
                         const OneAtATime* handle);

// Runs the body of an API function, unless one of its pointer arguments is null. It returns a Status, or nothing.
template <typename Body>
linnet_status Guard(const char* function, std::initializer_list<const void*> pointers, const Body& body,
                    const OneAtATime* handle = nullptr) {
  return RunGuarded(
      function, pointers,
      [&]([[maybe_unused]] Status& status) {
        if constexpr (std::is_void_v<decltype(body())>) {
          body();
        } else {
          status = body();
        }
      },
      handle);
}

// The same, with the handle to itself.
template <typename Body>
linnet_status Guard(const char* function, const OneAtATime* handle, std::initializer_list<const void*> pointers,
                    const Body& body) {
  return handle ? Guard(function, pointers, body, handle) : Guard(function, {handle}, [] {});
}

// Writes a result to the caller's pointer, unless it is a failure.
template <typename T>
Status Deliver(Result<T> result, T* target) {
  if (result.ok()) *target = *result;
  return result.status();
}

template <typename T>
const T* ElementOrNull(const std::vector<T>& elements, size_t index) {
  return index < elements.size() ? &elements[index] : nullptr;
}

}  // namespace linnet

struct linnet_session : linnet::Session, linnet::OneAtATime {
  using Session::Session;
};

#endif  // RUNTIME_API_BOUNDARY_H_
