// What every function of the C API has in common: its handles, and turning failures into a status.
#ifndef RUNTIME_API_BOUNDARY_H_
#define RUNTIME_API_BOUNDARY_H_

#include <exception>
#include <new>

#include "runtime/model/model.h"

struct linnet_model {
  std::shared_ptr<const linnet::Model> model;
};

namespace linnet {

// Keeps the message for linnet_last_error. It does not allocate.
linnet_status Report(Code code, std::string_view message);

// Runs the body of an API function, unless one of its pointer arguments is null.
template <typename Body>
linnet_status Guard(const char* function, std::initializer_list<const void*> pointers, const Body& body) {
  try {
    const Status status = std::ranges::count(pointers, nullptr) == 0
                              ? body()
                              : Error(Code::kInvalidArgument, function, " was given a null pointer");
    return status.ok() ? LINNET_OK : Report(status.code(), status.message());
  } catch (const std::bad_alloc&) {
    return Report(Code::kOutOfMemory, "out of memory");
  } catch (const std::exception& error) {
    return Report(Code::kInternal, error.what());
  } catch (...) {
    return Report(Code::kInternal, "a callback threw an exception");
  }
}

template <typename T>
const T* ElementOrNull(const std::vector<T>& elements, size_t index) {
  return index < elements.size() ? &elements[index] : nullptr;
}

}  // namespace linnet

#endif  // RUNTIME_API_BOUNDARY_H_
