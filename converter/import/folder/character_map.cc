// The map is the size of a double-array trie, the trie's 32-bit units, and the replacements, each ended by a zero.
#include "converter/import/folder/character_map.h"

#include <cstring>

#include "converter/ir/failure.h"

namespace linnet::converter::folder {
namespace {

std::string FromBase64(std::string_view text) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  uint32_t bits = 0, count = 0;
  for (const char digit : text.substr(0, text.find('='))) {
    if (kDigits.find(digit) == kDigits.npos) Fail("precompiled_charsmap is not in Base64");
    bits = bits << 6 | kDigits.find(digit);
    if ((count += 6) >= 8) bytes += static_cast<char>(bits >> (count -= 8));
  }
  return bytes;
}

class CharacterMap {
 public:
  CharacterMap(std::string bytes, size_t max_key_size) : bytes_(std::move(bytes)), max_key_size_(max_key_size) {}

  Replacements Read() && {
    if (!bytes_.empty()) Walk(OffsetOf(Unit(0)), "");
    return std::move(rules_);
  }

 private:
  static constexpr uint32_t kIsValue = 1U << 31, kHasValue = 1U << 8, kHasWideOffset = 1U << 9;

  [[noreturn]] static void Damaged() { Fail("precompiled_charsmap is damaged"); }
  static uint32_t OffsetOf(uint32_t unit) { return unit >> 10 << ((unit & kHasWideOffset) != 0 ? 8 : 0); }

  uint32_t Word(uint64_t index) const {
    uint32_t word = 0;
    if (index >= bytes_.size() / sizeof word) Damaged();
    std::memcpy(&word, &bytes_[index * sizeof word], sizeof word);
    return word;
  }

  uint32_t Unit(uint32_t index) const { return Word(uint64_t{index} + 1); }

  void Walk(uint32_t node, const std::string& key) {
    // Branches are shared, so a small trie could have endless keys. NFKC's has a tenth of this.
    constexpr size_t kMaxNodes = 1 << 18, kMaxValueSize = 256;
    if (++nodes_ > kMaxNodes) Damaged();
    for (uint32_t byte = 1; byte <= UINT8_MAX; ++byte) {
      const uint32_t unit = Unit(node ^ byte), next = node ^ byte ^ OffsetOf(unit);
      if ((unit & (kIsValue | UINT8_MAX)) != byte) continue;
      const std::string longer = key + static_cast<char>(byte);
      if ((unit & kHasValue) != 0) {
        const uint64_t start = sizeof unit + uint64_t{Word(0)} + (Unit(next) & ~kIsValue);
        if (start >= bytes_.size() || rules_.size() > kMaxNodes) Damaged();
        const std::string_view rest = std::string_view(bytes_).substr(start, kMaxValueSize);
        rules_.emplace(longer, rest.substr(0, rest.find('\0')));
      }
      if (longer.size() < max_key_size_) Walk(next, longer);
    }
  }

  const std::string bytes_;
  const size_t max_key_size_;
  size_t nodes_ = 0;
  Replacements rules_;
};

}  // namespace

Replacements ReadCharacterMap(std::string_view base64, size_t max_key_size) {
  return CharacterMap(FromBase64(base64), max_key_size).Read();
}

}  // namespace linnet::converter::folder
