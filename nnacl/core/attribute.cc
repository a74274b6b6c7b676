#include "nnacl/core/attribute.h"

#include <algorithm>

namespace nnacl {

const NnaclAttribute* FindAttribute(const OpParameter& parameter, const char* key) {
  return NnaclFindAttribute(&parameter, key);
}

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
