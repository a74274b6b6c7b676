#include "converter/import/folder/spelling.h"

#include <charconv>

namespace linnet::converter::folder {
namespace {

using tables::FirstToken;

// A byte that shows in Latin-1 stands for itself, and the others in their order for the letters from U+0100.
std::map<char32_t, char> ByteAlphabet() {
  std::map<char32_t, char> bytes;
  char32_t next = 0x100;
  for (char32_t byte = 0; byte <= UINT8_MAX; ++byte) {
    const bool shows = (byte > ' ' && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
    bytes[shows ? byte : next++] = static_cast<char>(byte);
  }
  return bytes;
}

std::string AsFallbackByte(const std::string& token) {
  uint8_t byte = 0;
  const bool is_byte = token.size() == 6 && token.starts_with("<0x") && token.ends_with('>') &&
                       std::from_chars(&token[3], &token[5], byte, 16).ptr == &token[5];
  return is_byte ? std::string(1, static_cast<char>(byte)) : token;
}

// Takes the spaces from before punctuation and English contractions.
std::string CleanedUp(std::string text) {
  for (const std::string_view spaced : {" .", " ?", " !", " ,"}) text = ReplacedAll(text, spaced, spaced.substr(1));
  text = ReplacedAll(ReplacedAll(text, " ' ", "'"), " do not", " don't");
  for (const std::string_view spaced : {" n't", " 'm", " 's", " 've", " 're"})
    text = ReplacedAll(text, spaced, spaced.substr(1));
  return text;
}

}  // namespace

std::optional<std::string> BytesOfLetters(std::string_view token) {
  static const std::map<char32_t, char> alphabet = ByteAlphabet();
  std::string bytes;
  for (const char32_t letter : CodesOf(token)) {
    const auto found = alphabet.find(letter);
    if (found == alphabet.end()) return std::nullopt;
    bytes += found->second;
  }
  return bytes;
}

std::string ByteToken(int byte) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  return {'<', '0', 'x', kDigits[byte / 16], kDigits[byte % 16], '>'};
}

std::string ReplacedAll(std::string_view text, std::string_view from, std::string_view to) {
  // Far more than any token or chat template needs. Each replacement could multiply the size.
  constexpr size_t kMaxSize = 1 << 20;
  std::string result;
  for (size_t at = 0; !from.empty() && (at = text.find(from)) != text.npos; text.remove_prefix(at + from.size())) {
    if (result.append(text.substr(0, at)).append(to).size() > kMaxSize)
      Unsupported("a replacement makes a text too long");
  }
  return result.append(text);
}

FirstToken Decode(const Json& decoder, std::vector<std::string>& tokens) {
  const auto change = [&](const std::function<std::string(const std::string&)>& changed) {
    for (std::string& token : tokens) token = changed(token);
  };
  if (decoder.is_null()) change([](const std::string& token) { return " " + token; });
  FirstToken first = decoder.is_null() ? FirstToken::WithoutFirstSpace : FirstToken::AsOthers;
  bool is_fused = false;
  for (const Json* part : PartsOf(decoder, "decoders")) {
    const std::string type = TextAt(*part, "type");
    if (type == "Fuse") {
      is_fused = true;
    } else if (type == "Strip" && is_fused && TextAt(*part, "content") == " " && NumberAt(*part, "start") <= 1 &&
               NumberAt(*part, "stop") == 0) {
      if (NumberAt(*part, "start") == 1) first = FirstToken::WithoutFirstSpace;
    } else if (type == "ByteLevel" && !std::exchange(is_fused, true)) {
      change([](const std::string& token) { return BytesOfLetters(token).value_or(token); });
    } else if (type == "ByteFallback" && !is_fused) {
      change(AsFallbackByte);
    } else if (type == "Replace" && !is_fused && Field(*part, "pattern").contains("String")) {
      const std::string from = TextAt(Field(*part, "pattern"), "String"), to = TextAt(*part, "content");
      change([&](const std::string& token) { return ReplacedAll(token, from, to); });
    } else if (type == "Metaspace" && !is_fused) {
      const std::string marker = TextAt(*part, "replacement");
      change([&](const std::string& token) { return ReplacedAll(token, marker, " "); });
      if (PrependSchemeOf(*part) != "never") first = FirstToken::WithoutSpaces;
    } else if (type == "WordPiece" && !is_fused) {
      const std::string prefix = TextAt(*part, "prefix");
      change([&](const std::string& token) {
        return token.starts_with(prefix) ? token.substr(prefix.size()) : " " + token;
      });
      if (FlagAt(*part, "cleanup", true)) change(CleanedUp);
      first = FirstToken::AsInVocabulary;
    } else {
      Unsupported("Linnet does not support the decoder ", Quoted(type),
                  ", or not with those settings or in that place");
    }
  }
  return first;
}

}  // namespace linnet::converter::folder
