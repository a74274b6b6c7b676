#include "converter/ir/dim.h"

#include <catch2/catch.hpp>
#include <random>

namespace linnet::converter {
namespace {

// A formula, and what it comes to in each of a few runs.
struct Sample {
  Dim formula;
  std::array<int64_t, 6> values;
};

template <typename Operation>
Sample Combine(const Sample& a, const Sample& b, Operation operation) {
  Sample result{operation(a.formula, b.formula)};
  std::ranges::transform(a.values, b.values, result.values.begin(), operation);
  return result;
}

TEST_CASE("What is claimed of symbolic sizes holds in every run") {
  std::minstd_rand random(GENERATE(range(1, 21)));
  std::vector<Sample> samples{{Dim::Unknown(), {0, 1, 2, 7, 1, 4}},
                              {Dim::Unknown(), {3, 0, 2, 5, 1, 9}},
                              {Dim::AnyInteger(), {-1, 4, 0, -6, 1, 2}}};
  for (const int64_t number : {-1, 1, 2, 3})
    samples.push_back({number, {number, number, number, number, number, number}});
  while (samples.size() < 60) {
    const Sample &a = samples[random() % samples.size()], &b = samples[random() % samples.size()];
    const unsigned choice = random() % 3;
    const Sample made = choice == 0   ? Combine(a, b, std::plus())
                        : choice == 1 ? Combine(a, b, std::minus())
                                      : Combine(a, b, std::multiplies());
    if (std::ranges::all_of(made.values, [](int64_t value) { return std::abs(value) < 1'000'000; }))
      samples.push_back(made);
  }
  for (const Sample& a : samples) {
    if (a.formula.is_never_negative()) REQUIRE(std::ranges::min(a.values) >= 0);
    for (const Sample& b : samples) {
      if (a.formula == b.formula) REQUIRE(a.values == b.values);
      const std::optional<Dim> quotient = a.formula.DividedBy(b.formula);
      for (const Sample& c : samples) {
        if (quotient == c.formula) REQUIRE(Combine(b, c, std::multiplies()).values == a.values);
      }
    }
  }
}

TEST_CASE("Equal polynomials are recognised, however they were written") {
  const Dim a = Dim::Unknown(), b = Dim::Unknown();
  CHECK((a + b) * (a - b) == a * a - b * b);
  CHECK((a * b * 384).DividedBy(b * 32) == a * 12);
  CHECK(Quotient(a + 1, 2) == Quotient(1 + a, 2));
  CHECK(Quotient(a + 1, 2) != Quotient(a, 2));
  CHECK(Broadcast(Broadcast(a, b).value_or(0), a) == Broadcast(b, a));
  CHECK(Broadcast(Dim::Capped(a, 512), a) == a);
}

TEST_CASE("Arithmetic that overflows gives an unknown") {
  CHECK_FALSE((Dim(INT64_MAX) + 1).is_static());
  CHECK_FALSE((Dim(INT64_MAX) * 2).is_static());
}

}  // namespace
}  // namespace linnet::converter
