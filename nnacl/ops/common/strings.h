// Reads and writes the elements of string tensors.
#ifndef NNACL_OPS_COMMON_STRINGS_H_
#define NNACL_OPS_COMMON_STRINGS_H_

#include "nnacl/core/call.h"

namespace nnacl {

inline constexpr std::string_view kWhiteSpace = " \t\n\v\f\r";

inline std::string_view TextAt(const Tensor& tensor, int64_t index) {
  const NnaclString string = tensor.data<NnaclString>()[index];
  return {string.data, string.size};
}

// `write(index, put)` hands over the pieces of one result. It runs twice: to measure, and to copy.
template <typename Write>
Status WriteStrings(const Call& call, const Write& write) {
  const std::span results(call.output().data<NnaclString>(), call.output().count());
  size_t total = 0;
  for (int64_t i = 0; i < std::ssize(results); ++i) {
    uint64_t size = 0;
    write(i, [&](std::string_view piece) { size += piece.size(); });
    // Many elements may be the same long string, so their sizes together have no bound.
    if (__builtin_add_overflow(total, size, &total) || total > PTRDIFF_MAX) return NNACL_OUT_OF_MEMORY;
    if (call.Stopped(1 + static_cast<int64_t>(size))) return NNACL_OK;
  }
  char* next = nullptr;
  NNACL_TRY(call.AllocateBytes(total, next));
  for (int64_t i = 0; i < std::ssize(results); ++i) {
    results[i].data = next;
    write(i, [&](std::string_view piece) { next = std::ranges::copy(piece, next).out; });
    results[i].size = next - results[i].data;
  }
  return NNACL_OK;
}

}  // namespace nnacl

#endif  // NNACL_OPS_COMMON_STRINGS_H_
