// Finds what must not reach a terminal or a file's name from a model's text.
#ifndef BASE_TEXT_H_
#define BASE_TEXT_H_

#include <string_view>

namespace linnet {

// The bytes of the control character that `text` starts with, or 0. Terminals also obey U+0080 to U+009F.
constexpr size_t ControlCharacterSize(std::string_view text) {
  const auto byte = [&](size_t i) { return i < text.size() ? static_cast<unsigned char>(text[i]) : int{' '}; };
  if (byte(0) < ' ' || byte(0) == 0x7f) return 1;
  return byte(0) == 0xc2 && byte(1) >= 0x80 && byte(1) < 0xa0 ? 2 : 0;
}

}  // namespace linnet

#endif  // BASE_TEXT_H_
