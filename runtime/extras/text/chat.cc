#include "runtime/extras/text/chat.h"

#include <ctime>

#include "runtime/extras/text/utf8.h"

namespace linnet::text {
namespace {

using tables::Speaker;
using tables::Trim;

constexpr std::array<std::string_view, 4> kRoles{"", "system", "user", "assistant"};

Speaker SpeakerOf(const char* role) {
  const auto* found = std::ranges::find(kRoles, role ? role : "");
  if (found == kRoles.begin() || found == kRoles.end())
    BadInput(R"(the role of a message is "system", "user" or "assistant")");
  return static_cast<Speaker>(found - kRoles.begin());
}

// Templates trim with Python's str.strip.
std::string_view Trimmed(std::string_view text, Trim start, Trim end) {
  constexpr std::u32string_view kSpaces =
      U"\t\n\v\f\r\x1C\x1D\x1E\x1F \x85\u00A0\u1680\u2000\u2001\u2002\u2003\u2004\u2005"
      U"\u2006\u2007\u2008\u2009\u200A\u2028\u2029\u202F\u205F\u3000";
  const auto goes = [&](Trim trim, Character character) {
    return trim == Trim::Spaces ? kSpaces.find(character.code) != kSpaces.npos
                                : trim == Trim::Newlines && character.code == '\n';
  };
  while (!text.empty() && goes(start, FirstCharacter(text))) text.remove_prefix(FirstCharacter(text).size);
  while (!text.empty() && goes(end, LastCharacter(text))) text.remove_suffix(LastCharacter(text).size);
  return text;
}

std::string_view WithoutReasoning(const tables::Chat& chat, std::string_view text) {
  const std::string_view end = ViewOf(chat.reasoning_end());
  const size_t at = end.empty() ? text.npos : text.rfind(end);
  return at == text.npos ? text : Trimmed(text.substr(at + end.size()), chat.trim_after_reasoning(), Trim::Nothing);
}

void RefuseKeywords(const tables::Chat& chat, Speaker speaker, std::string_view text) {
  for (size_t i = 0; i < flatbuffers::VectorLength(chat.keywords()); ++i) {
    const tables::Keyword& keyword = *chat.keywords()->Get(i);
    if (keyword.speaker() == speaker && text.find(ViewOf(keyword.text())) != text.npos)
      throw Failure(LINNET_UNSUPPORTED, "Linnet cannot reproduce what the model's chat template does with \"" +
                                            keyword.text()->str() + "\" in a message of the " +
                                            std::string(kRoles[static_cast<size_t>(speaker)]));
  }
}

// The formats that the converter lets through. The names are English whatever the locale, as Python's are by default.
std::string Today(std::string_view format) {
  constexpr std::array<std::string_view, 12> kMonths{"January",   "February", "March",    "April",
                                                     "May",       "June",     "July",     "August",
                                                     "September", "October",  "November", "December"};
  const std::time_t now = std::time(nullptr);
  std::tm date{};
#ifdef _WIN32
  localtime_s(&date, &now);
#else
  localtime_r(&now, &date);
#endif
  const auto two_digits = [](int number) { return std::to_string(100 + number).substr(1); };
  std::string text;
  for (size_t i = 0; i < format.size(); ++i) {
    const char field = format[i] == '%' && i + 1 < format.size() ? format[++i] : '\0';
    if (field == 'd' || field == 'm') text += two_digits(field == 'd' ? date.tm_mday : date.tm_mon + 1);
    if (field == 'b' || field == 'B') text += kMonths[date.tm_mon].substr(0, field == 'b' ? 3 : std::string_view::npos);
    if (field == 'Y') text += std::to_string(1900 + date.tm_year);
    if (field == '\0') text += format[i];
  }
  return text;
}

const tables::Turn& AppendTurn(const tables::Chat& chat, Speaker before, Speaker after, std::string& text) {
  for (const tables::Turn* turn : *chat.turns()) {
    if (turn->before() != before || turn->after() != after) continue;
    for (std::string_view rest = ViewOf(turn->text()); !rest.empty();) {
      const size_t start = std::min(rest.find('\2'), rest.size()), end = std::min(rest.find('\3', start), rest.size());
      text += rest.substr(0, start);
      if (start < end) text += Today(rest.substr(start + 1, end - start - 1));
      rest.remove_prefix(std::min(end + 1, rest.size()));
    }
    return *turn;
  }
  const auto name = [](Speaker speaker, const char* otherwise) {
    return speaker == Speaker::Nobody ? otherwise
                                      : "a message of the " + std::string(kRoles[static_cast<size_t>(speaker)]);
  };
  BadInput("the model's chat format does not allow " + name(after, "an answer") + " after " +
           name(before, "no message"));
}

}  // namespace

Prompt FormatChat(const tables::Chat* chat, std::span<const linnet_message> messages) {
  if (!chat) BadInput("the model has no chat template; give it a prompt");
  if (!chat->turns())
    throw Failure(LINNET_UNSUPPORTED,
                  "Linnet cannot reproduce the model's chat template: " + std::string(ViewOf(chat->refusal())) +
                      "; give it a prompt that is formatted already");
  Prompt prompt;
  Speaker before = Speaker::Nobody;
  for (const auto& [role, content] : messages) {
    const Speaker speaker = SpeakerOf(role);
    if (!content.data && content.size > 0) BadInput("the content of a message is null");
    std::string_view text(content.data, content.size);
    CheckUtf8(text, "a message");
    const tables::Turn& turn = AppendTurn(*chat, std::exchange(before, speaker), speaker, prompt.text);
    if (speaker == Speaker::Assistant) text = WithoutReasoning(*chat, text);
    RefuseKeywords(*chat, speaker, text);
    text = Trimmed(text, turn.trim_start(), turn.trim_end());
    if (text.empty() && chat->needs_content()) BadInput("the model's chat format does not allow an empty message");
    prompt.literals.emplace_back(prompt.text.size(), prompt.text.size() + text.size());
    prompt.text += text;
  }
  AppendTurn(*chat, before, Speaker::Nobody, prompt.text);
  return prompt;
}

}  // namespace linnet::text
