#include "runtime/extras/text/utf8.h"

#include "runtime/extras/text/failure.h"

namespace linnet::text {

Character FirstCharacter(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return {lead, 1};
  if (lead < 0xC2 || lead > 0xF4) return {kInvalid, 1};
  const size_t size = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  // The second byte rules out overlong forms, surrogates and what lies beyond U+10FFFF.
  uint8_t low = lead == 0xE0   ? 0xA0
                : lead == 0xF0 ? 0x90
                               : 0x80,
          high = lead == 0xED   ? 0x9F
                 : lead == 0xF4 ? 0x8F
                                : 0xBF;
  int32_t code = lead & 0x7F >> size;
  for (size_t i = 1; i < size; ++i, low = 0x80, high = 0xBF) {
    if (i == text.size()) return {kIncomplete, i};
    const auto byte = static_cast<uint8_t>(text[i]);
    if (byte < low || byte > high) return {kInvalid, i};
    code = code << 6 | (byte & 0x3F);
  }
  return {code, size};
}

Character LastCharacter(std::string_view text) {
  size_t start = text.size() - 1;
  while (start > 0 && text.size() - start < 4 && (text[start] & 0xC0) == 0x80) --start;
  return FirstCharacter(text.substr(start));
}

void CheckUtf8(std::string_view text, const char* what) {
  for (size_t at = 0; at < text.size();) {
    const Character character = FirstCharacter(text.substr(at));
    if (character.code < 0) BadInput(std::string(what) + " is not UTF-8, at byte " + std::to_string(at));
    at += character.size;
  }
}

void MoveCharacters(std::string& bytes, std::string& text, bool is_last, bool replaces_each_byte) {
  size_t at = 0;
  while (at < bytes.size()) {
    const auto [code, size] = FirstCharacter(std::string_view(bytes).substr(at));
    if (code == kIncomplete && !is_last) break;
    code >= 0 ? text.append(bytes, at, size) : text.append("\uFFFD");
    at += code < 0 && replaces_each_byte ? 1 : size;
  }
  bytes.erase(0, at);
}

}  // namespace linnet::text
