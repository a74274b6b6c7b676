#include "base/status.h"

namespace linnet {

std::string JoinPieces(std::initializer_list<Piece> pieces) {
  std::string text;
  for (const Piece& piece : pieces) piece.AppendTo(text);
  return text;
}

Status JoinError(Code code, std::initializer_list<Piece> pieces) { return {code, JoinPieces(pieces)}; }

std::string Quoted(std::string_view name) {
  constexpr size_t kMaxLength = 400;
  if (name.size() > kMaxLength) {
    return Quoted(name.substr(0, kMaxLength / 2)) + "..." + Quoted(name.substr(name.size() - kMaxLength / 2));
  }
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text = "\"";
  for (const unsigned char c : name) {
    // Terminals also obey U+0080 to U+009F.
    const bool ends_wide_control = c >= 0x80 && c < 0xa0 && text.back() == '\xc2';
    if (ends_wide_control) text.pop_back();
    if (c < ' ' || c == 0x7f || ends_wide_control) {
      text += {'\\', 'x', kDigits[c >> 4], kDigits[c & 15]};
    } else {
      text += static_cast<char>(c);
    }
  }
  return text + '"';
}

}  // namespace linnet
