#include "schema/status.h"

namespace linnet {

std::string Quoted(std::string_view name) {
  constexpr size_t kLongest = 400;
  if (name.size() > kLongest) {
    return Quoted(name.substr(0, kLongest / 2)) + "..." + Quoted(name.substr(name.size() - kLongest / 2));
  }
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text = "\"";
  for (const unsigned char c : name) {
    if (c < ' ' || c == 0x7f) {
      text += {'\\', 'x', kDigits[c >> 4], kDigits[c & 15]};
    } else {
      text += static_cast<char>(c);
    }
  }
  return text + '"';
}

}  // namespace linnet
