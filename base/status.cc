#include "base/status.h"

#include "base/text.h"

namespace linnet {

std::string JoinPieces(std::initializer_list<Piece> pieces) {
  std::string text;
  for (const Piece& piece : pieces) piece.AppendTo(text);
  return text;
}

Status JoinError(Code code, std::initializer_list<Piece> pieces) { return {code, JoinPieces(pieces)}; }

std::string Visible(std::string_view name) {
  constexpr size_t kMaxLength = 400;
  if (name.size() > kMaxLength) {
    return Visible(name.substr(0, kMaxLength / 2)) + "\"...\"" + Visible(name.substr(name.size() - kMaxLength / 2));
  }
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  while (!name.empty()) {
    const size_t control = ControlCharacterSize(name);
    const unsigned char last = name[std::max<size_t>(control, 1) - 1];
    text += control > 0 ? std::string{'\\', 'x', kDigits[last >> 4], kDigits[last & 15]} : std::string(1, name[0]);
    name.remove_prefix(std::max<size_t>(control, 1));
  }
  return text;
}

std::string Quoted(std::string_view name) { return '"' + Visible(name) + '"'; }

}  // namespace linnet
