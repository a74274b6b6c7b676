// Combines hashes.
#ifndef CONVERTER_IR_HASH_H_
#define CONVERTER_IR_HASH_H_

#include <cstdint>
#include <string_view>

namespace linnet::converter {

inline uint64_t HashBytes(const void* data, size_t size) {
  return std::hash<std::string_view>()({static_cast<const char*>(data), size});
}

inline uint64_t Mix(uint64_t seed, uint64_t value) {
  const uint64_t both[] = {seed, value};
  return HashBytes(both, sizeof(both));
}

}  // namespace linnet::converter

#endif  // CONVERTER_IR_HASH_H_
