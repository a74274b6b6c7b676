// The attributes of a node, set and read through their declarations:  {{kAxis, 1}, {kPerm, {0, 2, 1}}}
#ifndef CONVERTER_IR_ATTRIBUTES_H_
#define CONVERTER_IR_ATTRIBUTES_H_

#include <string>
#include <vector>

#include "nnacl/core/attribute.h"

namespace linnet::converter {

struct Attribute {
  Attribute(const nnacl::Int& declared, int64_t value) : Attribute(declared) { ints = {value}; }
  Attribute(const nnacl::Flag& declared, bool value) : Attribute(declared) { ints = {value ? 1 : 0}; }
  Attribute(const nnacl::Float& declared, double value) : Attribute(declared) { floats = {static_cast<float>(value)}; }
  Attribute(const nnacl::Ints& declared, std::vector<int64_t> value) : Attribute(declared) { ints = std::move(value); }
  Attribute(const nnacl::Floats& declared, std::vector<float> value) : Attribute(declared) {
    floats = std::move(value);
  }
  Attribute(const nnacl::Text& declared, std::string value) : Attribute(declared) { text = std::move(value); }
  template <typename Enum>
  Attribute(const nnacl::Choice<Enum>& declared, Enum value) : Attribute(declared) {
    ints = {static_cast<int64_t>(value)};
  }

  // Without a declaration, and as yet without a value.
  Attribute(std::string key, NnaclAttributeKind kind) : key(std::move(key)), kind(kind) {}
  // Not inline, for the time of the build.
  Attribute(const Attribute& other);
  Attribute(Attribute&& other) noexcept;
  Attribute& operator=(const Attribute& other);
  Attribute& operator=(Attribute&& other) noexcept;
  ~Attribute();

  bool operator==(const Attribute& other) const = default;
  // It points into this object.
  NnaclAttribute view() const;

  std::string key;
  NnaclAttributeKind kind;
  std::vector<int64_t> ints;
  std::vector<float> floats;
  std::string text;

 private:
  explicit Attribute(const nnacl::Attribute& declared) : key(declared.key), kind(declared.kind()) {}
};

// Sorted by key.
class Attributes {
 public:
  Attributes() = default;
  Attributes(std::initializer_list<Attribute> attributes);

  // Replaces any attribute of the same key.
  void Set(Attribute attribute);
  Attributes With(const Attributes& changes) const;
  bool Has(const nnacl::Attribute& declared) const { return Find(declared.key) != nullptr; }
  template <typename Declared>
  auto Get(const Declared& declared) const {
    const Attribute* found = Find(declared.key);
    if (!found) return declared.Read(nullptr);
    const NnaclAttribute view = found->view();
    return declared.Read(&view);
  }

  auto begin() const { return attributes_.begin(); }
  auto end() const { return attributes_.end(); }
  bool operator==(const Attributes& other) const = default;

 private:
  const Attribute* Find(std::string_view key) const;

  std::vector<Attribute> attributes_;
};

}  // namespace linnet::converter

#endif  // CONVERTER_IR_ATTRIBUTES_H_
