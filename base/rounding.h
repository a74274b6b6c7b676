// Division of sizes, rounded up.
#ifndef BASE_ROUNDING_H_
#define BASE_ROUNDING_H_

#include <type_traits>

namespace linnet {

template <typename T>
constexpr T CeilDiv(T a, std::type_identity_t<T> b) {
  return (a + b - 1) / b;
}

template <typename T>
constexpr T RoundUp(T a, std::type_identity_t<T> multiple) {
  return CeilDiv(a, multiple) * multiple;
}

}  // namespace linnet

#endif  // BASE_ROUNDING_H_
