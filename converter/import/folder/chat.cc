// The template is rendered for every short order of speakers, with placeholders. The first rendering that shows a turn
// defines it, and then the table must reproduce all the others.
#include "converter/import/folder/chat.h"

#include "converter/import/folder/jinja.h"
#include "converter/import/folder/jinja_values.h"

namespace linnet::converter::folder {
namespace {

using tables::Speaker;
using Speakers = std::vector<Speaker>;
using TurnKey = std::pair<Speaker, Speaker>;

// Each order of up to four speakers, and longer ones that take turns. The shorter come first.
std::vector<Speakers> TrialOrders() {
  using enum Speaker;
  constexpr size_t kMaxAnyOrder = 4, kMaxInTurns = 8;
  std::vector<Speakers> orders{{System}, {User}, {Assistant}};
  for (size_t i = 0; i < orders.size(); ++i) {
    const size_t size = orders[i].size();
    for (const Speaker next : {System, User, Assistant}) {
      const bool in_turns = next != System && next != orders[i].back() && size > 1 && next == orders[i][size - 2];
      if (size < (in_turns ? kMaxInTurns : kMaxAnyOrder)) orders.emplace_back(Speakers(orders[i])).push_back(next);
    }
  }
  return orders;
}

std::vector<TurnKey> TurnsOf(const Speakers& order) {
  std::vector<TurnKey> turns;
  Speaker before = Speaker::Nobody;
  for (const Speaker speaker : order) turns.emplace_back(std::exchange(before, speaker), speaker);
  turns.emplace_back(before, Speaker::Nobody);
  return turns;
}

// Of a user and an assistant who alternate, after a system message or none.
bool IsOrdinary(const TurnKey& turn) {
  using enum Speaker;
  const auto [before, after] = turn;
  return after == User ? before != User : after == System ? before == Nobody : before == User;
}

// The spaces show whether it is trimmed.
std::vector<std::string> Placeholders(size_t count) {
  std::vector<std::string> contents;
  for (size_t i = 0; i < count; ++i)
    contents.push_back({'\v', kPlaceholderStart, static_cast<char>('0' + i), kPlaceholderEnd, '\v'});
  return contents;
}

class ChatProber {
 public:
  ChatProber(std::string_view source, Json variables)
      : statements_(ParseTemplate(source)), variables_(std::move(variables)) {}

  void Fill(tables::ChatT& chat) {
    const std::vector<Speakers> orders = TrialOrders();
    for (const Speakers& order : orders) Learn(order);
    for (const Speakers& order : orders) {
      if (!Reproduces(order, Placeholders(order.size()))) Withdraw(order);
    }
    if (!ByTable({Speaker::User}, {""})) Unsupported("it does not write a lone message of the user once and whole");
    for (const Speakers& order : orders) {
      for (size_t i = 0; i < order.size(); ++i) TryBlank(order, i, chat);
    }
    for (const auto& [key, turn] : turns_) chat.turns.push_back(std::make_unique<tables::TurnT>(turn));
  }

 private:
  std::optional<std::string> ByTemplate(const Speakers& order, const std::vector<std::string>& contents) {
    constexpr std::array kRoles{"", "system", "user", "assistant"};
    Json& messages = variables_["messages"] = Json::array();
    for (size_t i = 0; i < order.size(); ++i) {
      messages[i]["role"] = kRoles[static_cast<size_t>(order[i])];
      messages[i]["content"] = contents[i];
    }
    return Render(statements_, variables_);
  }

  std::optional<std::string> ByTable(const Speakers& order, const std::vector<std::string>& contents) const {
    std::string text;
    for (size_t i = 0; const TurnKey& key : TurnsOf(order)) {
      const auto turn = turns_.find(key);
      if (turn == turns_.end()) return std::nullopt;
      text += turn->second.text;
      if (i < contents.size()) text += turn->second.trims ? Stripped(contents[i]) : contents[i];
      ++i;
    }
    return text;
  }

  // An order that the table does not allow is refused on the device, and so is not wrong.
  bool Reproduces(const Speakers& order, const std::vector<std::string>& contents) {
    const std::optional<std::string> own = ByTable(order, contents);
    return !own || own == ByTemplate(order, contents);
  }

  void Learn(const Speakers& order) {
    const std::vector<std::string> contents = Placeholders(order.size());
    std::optional<std::string> rest = ByTemplate(order, contents);
    std::map<TurnKey, tables::TurnT> found;
    for (size_t i = 0; const TurnKey& key : TurnsOf(order)) {
      if (!rest) return;
      tables::TurnT turn;
      std::tie(turn.before, turn.after) = key;
      turn.trims = i < contents.size() && rest->find(contents[i]) == std::string::npos;
      const std::string content = i == contents.size() ? "" : turn.trims ? Stripped(contents[i]) : contents[i];
      turn.text = rest->substr(0, content.empty() ? rest->size() : rest->find(content));
      // A message is left out, moved or repeated, or trimmed on one side.
      if (turn.text.find_first_of(std::string{kPlaceholderStart, '\v'}) != std::string::npos ||
          (!content.empty() && turn.text == *rest))
        return;
      rest->erase(0, turn.text.size() + content.size());
      found.emplace(key, std::move(turn));
      ++i;
    }
    turns_.merge(found);
  }

  // Gives up the least useful turns of an order that the table gets wrong.
  void Withdraw(const Speakers& order) {
    std::vector<TurnKey> turns = TurnsOf(order);
    const TurnKey first = turns[0];
    std::erase_if(turns, IsOrdinary);
    if (turns.empty() && first.second != Speaker::System)
      Unsupported("what it writes around a message depends on the message's place");
    if (turns.empty()) turns = {first};
    for (const TurnKey& turn : turns) turns_.erase(turn);
  }

  void TryBlank(const Speakers& order, size_t index, tables::ChatT& chat) {
    for (const char* blank : {"", " "}) {
      std::vector<std::string> contents = Placeholders(order.size());
      contents[index] = blank;
      if (Reproduces(order, contents)) continue;
      if (*blank != '\0' && !turns_.at(TurnsOf(order)[index]).trims)
        Unsupported("what it writes depends on the text of a message");
      chat.needs_content = true;
    }
  }

  const std::vector<Statement> statements_;
  Json variables_;
  std::map<TurnKey, tables::TurnT> turns_;
};

std::string TemplateOf(const Path& folder, const Json& settings) {
  if (std::string own = ReadText(folder / "chat_template.jinja"); !own.empty()) return own;
  if (!Field(settings, "chat_template").is_array()) return TextAt(settings, "chat_template", "");
  for (const Json& named : Field(settings, "chat_template")) {
    if (TextAt(named, "name") == "default") return TextAt(named, "template");
  }
  return "";
}

// What `apply_chat_template` passes, but for the messages.
Json VariablesOf(const Path& folder, const Json& settings) {
  Json variables;
  for (const Json& file : {ReadJson(folder / "special_tokens_map.json"), settings}) {
    for (const char* name :
         {"bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token"}) {
      const Json& token = Field(file, name);
      if (!token.is_null()) variables[name] = token.is_object() ? TextAt(token, "content") : TextAt(file, name);
    }
  }
  variables["add_generation_prompt"] = true;
  variables["tools"] = variables["documents"] = nullptr;
  return variables;
}

}  // namespace

std::unique_ptr<tables::ChatT> ReadChat(const Path& folder) {
  const Path path = folder / "tokenizer_config.json";
  const Json settings = ReadJson(path);
  std::string source;
  Json variables;
  Reading(path, [&] {
    source = TemplateOf(folder, settings);
    variables = VariablesOf(folder, settings);
  });
  if (source.empty()) return nullptr;
  auto chat = std::make_unique<tables::ChatT>();
  try {
    if (source.find_first_of(std::string{kPlaceholderStart, kDateStart, kDateEnd}) != std::string::npos)
      Unsupported("it has control characters");
    ChatProber(source, std::move(variables)).Fill(*chat);
  } catch (const Failure& failure) {
    chat->refusal = failure.message;
  }
  return chat;
}

}  // namespace linnet::converter::folder
