// Reads and repairs UTF-8.
#ifndef RUNTIME_EXTRAS_TEXT_UTF8_H_
#define RUNTIME_EXTRAS_TEXT_UTF8_H_

#include <cstdint>
#include <string>
#include <string_view>

namespace linnet::text {

struct Character {
  // -1 for bytes that no character begins with, and -2 for the beginning of one that the text cuts off.
  int32_t code;
  size_t size;
};

inline constexpr int32_t kInvalid = -1, kIncomplete = -2;

// `text` is not empty. What is not valid is as long as it could still have become valid, and at least one byte.
Character FirstCharacter(std::string_view text);
// `text` is valid, and not empty.
Character LastCharacter(std::string_view text);

// Fails, naming `what`, unless it is valid.
void CheckUtf8(std::string_view text, const char* what);

// Moves the whole characters from `bytes` to `text`, with U+FFFD for what is not valid. Unless `is_last`, it leaves the
// beginning of one.
void MoveCharacters(std::string& bytes, std::string& text, bool is_last, bool replaces_each_byte);

}  // namespace linnet::text

#endif  // RUNTIME_EXTRAS_TEXT_UTF8_H_
