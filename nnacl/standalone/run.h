// How standalone code calls a driver.
#ifndef NNACL_STANDALONE_RUN_H_
#define NNACL_STANDALONE_RUN_H_

#include <cstring>
#include <initializer_list>

#include "nnacl/drivers/frame.h"

namespace nnacl::drivers {

using Operands = std::initializer_list<const void*>;

// Out of line, so that all the calls of one driver share its code.
template <typename Driver>
[[gnu::noinline]] auto Run(const Driver& driver, Operands operands, void* scratch = nullptr) {
  return driver.Run({{}, operands.begin(), static_cast<float*>(scratch)});
}

template <typename T>
T Read(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

}  // namespace nnacl::drivers

#endif  // NNACL_STANDALONE_RUN_H_
