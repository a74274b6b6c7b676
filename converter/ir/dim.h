// Integers that may be unknown until the model runs: the sizes of axes, and the elements of shape tensors.
#ifndef CONVERTER_IR_DIM_H_
#define CONVERTER_IR_DIM_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace linnet::converter {

// A polynomial in symbols. `a == b` means that they are equal in every run, and `a != b` only that nobody knows.
class Dim {
 public:
  Dim(int64_t value = 0) : constant_(value) {}
  // Not inline, for the time of the build.
  Dim(const Dim& other);
  Dim(Dim&& other) noexcept;
  Dim& operator=(const Dim& other);
  Dim& operator=(Dim&& other) noexcept;
  ~Dim();

  // A size that equals no other.
  static Dim Unknown();
  // The same, but it may be negative.
  static Dim AnyInteger();
  // A size that is some function of `arguments`. Equal names and arguments give equal sizes.
  static Dim Function(std::string_view name, std::span<const Dim> arguments = {});

  // The smaller of a size and a limit above 1. It can broadcast with that size only by being equal to it.
  static Dim Capped(const Dim& size, int64_t limit);

  bool is_static() const { return !terms_; }
  // Fails unless it is static.
  int64_t value() const;
  bool is_never_negative() const;
  // Empty unless the division is exact in every run in which the divisor is not 0.
  std::optional<Dim> DividedBy(const Dim& divisor) const;
  // If it is linear in one symbol: that symbol, and the integer value of it that makes this 0, if there is one.
  std::optional<std::pair<Dim, int64_t>> Root() const;
  uint64_t hash() const;

  // The size of two that broadcast together. Empty if they are static and do not.
  friend std::optional<Dim> Broadcast(const Dim& a, const Dim& b);
  friend bool operator==(const Dim& a, const Dim& b);
  friend Dim operator+(const Dim& a, const Dim& b);
  friend Dim operator*(const Dim& a, const Dim& b);
  friend Dim operator-(const Dim& a, const Dim& b) { return a + b * -1; }

 private:
  struct Term;
  static Dim Symbol(uint64_t id, bool may_be_negative);
  static Dim Sum(std::vector<Term> terms);
  std::vector<Term> AllTerms() const;

  int64_t constant_;
  std::shared_ptr<const std::vector<Term>> terms_;
  // For a result of Broadcast: the sorted hashes of all that went into it, so that it absorbs each of them again.
  std::shared_ptr<const std::vector<uint64_t>> broadcast_of_;
  // For a result of Capped: the hash of the size.
  uint64_t cap_of_ = 0;
};

// Numbers this thread's unknowns from the start while it lives, so that no conversion depends on those before it.
class UnknownsScope {
 public:
  UnknownsScope();
  UnknownsScope(const UnknownsScope&) = delete;
  UnknownsScope& operator=(const UnknownsScope&) = delete;
  ~UnknownsScope();

 private:
  uint64_t outer_count_;
};

using Sizes = std::vector<Dim>;

Dim Product(std::span<const Dim> sizes);
// Rounds down. The dividend is a size, and the divisor is positive.
Dim Quotient(const Dim& dividend, int64_t divisor);
// Fails if they cannot broadcast together.
Sizes Broadcast(std::span<const Dim> a, std::span<const Dim> b);
Sizes UnknownSizes(size_t rank);
// Empty unless all are static.
std::optional<std::vector<int64_t>> StaticValues(std::span<const Dim> sizes);
// "[?,3,224,224]"
std::string ToString(std::span<const Dim> sizes);

}  // namespace linnet::converter

#endif  // CONVERTER_IR_DIM_H_
