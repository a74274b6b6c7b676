// Declarations of attributes. An operator lists them, and its rule and kernels read a node's values through them:
//   constexpr Int kAxis{"axis", -1};  ...  call.Get(kAxis)
#ifndef NNACL_CORE_ATTRIBUTE_H_
#define NNACL_CORE_ATTRIBUTE_H_

#include <initializer_list>
#include <span>
#include <string_view>

#include "nnacl/op_base.h"

namespace nnacl {

// Stands in for the default of an attribute that has none.
inline constexpr struct Required {
} kRequired;

struct Attribute {
  // A choice is an int that counts into `choices`. A graph is the index of a body within the model.
  enum class Type : uint8_t { kInt, kFlag, kChoice, kGraph, kFloat, kInts, kFloats, kText };

  const char* key;
  Type type;
  bool required = false;
  // The default of a scalar. Lists and texts default to empty.
  double fallback = 0;
  // The names of a choice's values, from 0 up, separated by spaces.
  const char* choices = nullptr;

  constexpr bool is_scalar() const { return type <= Type::kFloat; }
  constexpr NnaclAttributeKind kind() const {
    if (type == Type::kText) return NNACL_TEXT;
    return type == Type::kFloat || type == Type::kFloats ? NNACL_FLOATS : NNACL_INTS;
  }
};

template <typename Value, Attribute::Type kType, typename Stored = int64_t>
struct ScalarAttribute : Attribute {
  constexpr ScalarAttribute(const char* key, Value fallback)
      : Attribute{key, kType, false, static_cast<double>(fallback)} {}
  constexpr ScalarAttribute(const char* key, Required) : Attribute{key, kType, true} {}
  Value Read(const NnaclAttribute* given) const {
    return given ? static_cast<Value>(*static_cast<const Stored*>(given->data)) : static_cast<Value>(fallback);
  }
};

template <typename Value, Attribute::Type kType>
struct ListAttribute : Attribute {
  constexpr explicit ListAttribute(const char* key) : Attribute{key, kType} {}
  constexpr ListAttribute(const char* key, Required) : Attribute{key, kType, true} {}
  Value Read(const NnaclAttribute* given) const {
    return given ? Value(static_cast<const typename Value::value_type*>(given->data), given->size) : Value();
  }
};

using Int = ScalarAttribute<int64_t, Attribute::Type::kInt>;
using Flag = ScalarAttribute<bool, Attribute::Type::kFlag>;
using Body = ScalarAttribute<int64_t, Attribute::Type::kGraph>;
using Float = ScalarAttribute<float, Attribute::Type::kFloat, float>;
using Ints = ListAttribute<std::span<const int64_t>, Attribute::Type::kInts>;
using Floats = ListAttribute<std::span<const float>, Attribute::Type::kFloats>;
using Text = ListAttribute<std::string_view, Attribute::Type::kText>;

// constexpr Choice<Mode> kMode{"mode", "nearest linear cubic"};  The default is the first.
template <typename Enum>
struct Choice : Attribute {
  constexpr Choice(const char* key, const char* names) : Attribute{key, Type::kChoice, false, 0, names} {}
  Enum Read(const NnaclAttribute* given) const {
    return static_cast<Enum>(given ? *static_cast<const int64_t*>(given->data) : 0);
  }
};

// NnaclFindAttribute, compiled once.
const NnaclAttribute* FindAttribute(const OpParameter& parameter, const char* key);

// The name of a choice's value; empty if it has no such value.
std::string_view ChoiceName(const Attribute& choice, int64_t value);

}  // namespace nnacl

#endif  // NNACL_CORE_ATTRIBUTE_H_
