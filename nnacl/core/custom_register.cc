#include "nnacl/custom_register.h"

#include <array>
#include <atomic>
#include <string_view>

namespace {

// Filled from the front. A name keeps its place for ever.
constinit std::array<std::atomic<const NnaclCustomOperator*>, NNACL_MAX_CUSTOM_OPERATORS> operators{};

}  // namespace

int NnaclRegisterCustom(const NnaclCustomOperator* op) {
  if (!op || !op->name_ || !op->infer_ || !op->kernel_) return NNACL_ERR;
  for (std::atomic<const NnaclCustomOperator*>& place : operators) {
    const NnaclCustomOperator* holder = nullptr;
    if (place.compare_exchange_strong(holder, op)) return NNACL_OK;
    if (std::string_view(holder->name_) != op->name_) continue;
    place = op;
    return NNACL_OK;
  }
  return NNACL_OUT_OF_MEMORY;
}

const NnaclCustomOperator* NnaclFindCustom(const char* name, size_t name_size) {
  for (const NnaclCustomOperator* op : operators) {
    if (!op || std::string_view(name, name_size) == op->name_) return op;
  }
  return nullptr;
}
