// The exception that ends a call of the text library. Its C API turns it into a status.
#ifndef RUNTIME_EXTRAS_TEXT_FAILURE_H_
#define RUNTIME_EXTRAS_TEXT_FAILURE_H_

#include <stdexcept>
#include <string>

#include "linnet/linnet.h"

namespace linnet::text {

struct Failure : std::runtime_error {
  Failure(linnet_status status, const std::string& message) : std::runtime_error(message), status(status) {}

  linnet_status status;
};

[[noreturn]] inline void BadInput(const std::string& message) { throw Failure(LINNET_INVALID_INPUT, message); }

[[noreturn]] inline void DamagedTables() {
  throw Failure(LINNET_INVALID_MODEL, "the model's text tables are damaged; convert it again");
}

// For a call of the runtime.
inline void Check(linnet_status status) {
  if (status != LINNET_OK) throw Failure(status, linnet_last_error());
}

}  // namespace linnet::text

#endif  // RUNTIME_EXTRAS_TEXT_FAILURE_H_
