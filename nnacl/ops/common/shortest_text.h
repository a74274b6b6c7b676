// What std::to_chars gives for a float, for Apple's libc++, which has that only from iOS 16.3 and macOS 13.3.
#ifndef NNACL_OPS_COMMON_SHORTEST_TEXT_H_
#define NNACL_OPS_COMMON_SHORTEST_TEXT_H_

#include <array>
#include <cinttypes>
#include <cmath>
#include <concepts>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string_view>

namespace nnacl {

// Stands for digits * 10^exponent. No point is ever printed or read through the C library, whose locale may change it.
struct Decimal {
  uint64_t digits;
  int exponent;

  template <std::floating_point T>
  bool ReadsBackAs(T value) const {
    std::array<char, 40> text{};
    std::snprintf(text.data(), text.size(), "%" PRIu64 "e%d", digits, exponent);
    return (sizeof(T) == sizeof(float) ? std::strtof(text.data(), nullptr) : std::strtod(text.data(), nullptr)) ==
           value;
  }
};

template <std::floating_point T>
Decimal ShortestDecimal(T magnitude) {
  for (int decimals = 0;; ++decimals) {
    std::array<char, 40> text{};
    std::snprintf(text.data(), text.size(), "%.*e", decimals, magnitude);
    Decimal nearest{};
    const char* at = text.data();
    for (; *at != 'e'; ++at) {
      if (*at >= '0' && *at <= '9') nearest.digits = nearest.digits * 10 + (*at - '0');
    }
    nearest.exponent = static_cast<int>(std::strtol(at + 1, nullptr, 10)) - decimals;
    if (nearest.ReadsBackAs(magnitude)) return nearest;
    // At a power of two the gap above is twice that below, so a decimal that is further away may still read back.
    if (const Decimal above{nearest.digits + 1, nearest.exponent}; above.ReadsBackAs(magnitude)) return above;
  }
}

// The value is finite, and the buffer has at least 32 bytes. Fixed notation is taken unless scientific is shorter.
template <std::floating_point T>
std::string_view ShortestText(T value, std::span<char> buffer) {
  const Decimal decimal = ShortestDecimal(std::abs(value));
  std::array<char, 21> text{};
  const char* digits = text.data();
  const int count = std::snprintf(text.data(), text.size(), "%" PRIu64, decimal.digits);
  const int whole_digits = count + decimal.exponent;
  const char* sign = std::signbit(value) ? "-" : "";
  const int scientific_size = count + (count > 1) + 4;
  char* const out = buffer.data();
  int size = 0;
  if (decimal.exponent >= 0 && whole_digits <= scientific_size) {
    size = std::snprintf(out, buffer.size(), "%.0f", value);
  } else if (decimal.exponent < 0 && whole_digits > 0) {
    size = std::snprintf(out, buffer.size(), "%s%.*s.%s", sign, whole_digits, digits, digits + whole_digits);
  } else if (decimal.exponent < 0 && 2 - decimal.exponent <= scientific_size) {
    size = std::snprintf(out, buffer.size(), "%s0.%0*" PRIu64, sign, -decimal.exponent, decimal.digits);
  } else {
    size = std::snprintf(out, buffer.size(), "%s%c%s%se%+03d", sign, digits[0], count > 1 ? "." : "", digits + 1,
                         whole_digits - 1);
  }
  return {out, static_cast<size_t>(size)};
}

}  // namespace nnacl

#endif  // NNACL_OPS_COMMON_SHORTEST_TEXT_H_
