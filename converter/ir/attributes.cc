#include "converter/ir/attributes.h"

#include <algorithm>

namespace linnet::converter {

Attribute::Attribute(const Attribute& other) = default;
Attribute::Attribute(Attribute&& other) noexcept = default;
Attribute& Attribute::operator=(const Attribute& other) = default;
Attribute& Attribute::operator=(Attribute&& other) noexcept = default;
Attribute::~Attribute() = default;

NnaclAttribute Attribute::view() const {
  if (kind == NNACL_INTS) return {key.c_str(), kind, ints.data(), ints.size()};
  if (kind == NNACL_FLOATS) return {key.c_str(), kind, floats.data(), floats.size()};
  return {key.c_str(), kind, text.data(), text.size()};
}

Attributes::Attributes(std::initializer_list<Attribute> attributes) {
  for (const Attribute& attribute : attributes) Set(attribute);
}

void Attributes::Set(Attribute attribute) {
  std::erase_if(attributes_, [&](const Attribute& other) { return other.key == attribute.key; });
  const auto place = std::ranges::lower_bound(attributes_, attribute.key, {}, &Attribute::key);
  attributes_.insert(place, std::move(attribute));
}

Attributes Attributes::With(const Attributes& changes) const {
  Attributes changed = *this;
  for (const Attribute& attribute : changes) changed.Set(attribute);
  return changed;
}

const Attribute* Attributes::Find(std::string_view key) const {
  const auto found = std::ranges::find(attributes_, key, &Attribute::key);
  return found == attributes_.end() ? nullptr : &*found;
}

}  // namespace linnet::converter
