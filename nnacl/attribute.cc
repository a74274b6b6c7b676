#include "nnacl/attribute.h"

#include <algorithm>
#include <cstring>

const NnaclAttribute* NnaclFindAttribute(const OpParameter* parameter, const char* key) {
  for (const NnaclAttribute& attribute : std::span(parameter->attributes_, parameter->attributes_size_)) {
    if (std::strcmp(attribute.key, key) == 0) return &attribute;
  }
  return nullptr;
}

namespace nnacl {

std::string_view ChoiceName(const Attribute& choice, int64_t value) {
  std::string_view rest = choice.choices;
  for (int64_t index = 0; !rest.empty(); ++index) {
    const size_t length = std::min(rest.find(' '), rest.size());
    if (index == value) return {rest.data(), length};
    rest.remove_prefix(std::min(length + 1, rest.size()));
  }
  return {};
}

}  // namespace nnacl
