#include "nnacl/ops/common/shortest_text.h"

#include <bit>
#include <catch2/catch.hpp>
#include <charconv>
#include <limits>
#include <random>
#include <string>

namespace nnacl {
namespace {

template <typename T>
void CheckAgainstToChars(T value) {
  if (!std::isfinite(value)) return;
  std::array<char, 32> ours{}, theirs{};
  const std::string expected(theirs.data(), std::to_chars(theirs.data(), theirs.data() + theirs.size(), value).ptr);
  REQUIRE(std::string(ShortestText(value, ours)) == expected);
}

TEMPLATE_TEST_CASE("The shortest text of a float is that of std::to_chars", "[cast]", float, double) {
  using Limits = std::numeric_limits<TestType>;
  using Bits = std::conditional_t<sizeof(TestType) == 4, uint32_t, uint64_t>;
  for (const TestType value : {TestType{0}, -TestType{0}, Limits::max(), Limits::lowest()}) CheckAgainstToChars(value);
  for (int power = Limits::min_exponent - Limits::digits; power < Limits::max_exponent; ++power)
    CheckAgainstToChars(std::ldexp(TestType{1}, power));
  // Where the notation changes.
  for (int power = -25; power <= 25; ++power) {
    for (const double digits : {1.0, -1.5, 1.25, 9.99, 1.2345678, -1.2345678901234567})
      CheckAgainstToChars(static_cast<TestType>(digits * std::pow(10.0, power)));
  }
  std::mt19937_64 random(1);
  for (int i = 0; i < 2000; ++i) CheckAgainstToChars(std::bit_cast<TestType>(static_cast<Bits>(random())));
}

}  // namespace
}  // namespace nnacl
