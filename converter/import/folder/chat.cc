// The template is rendered for every short order of speakers, with placeholders. The first rendering that shows a turn,
// of an ordinary order if any does, defines it, and then the table must reproduce all the others.
#include "converter/import/folder/chat.h"

#include "converter/import/folder/jinja.h"

namespace linnet::converter::folder {
namespace {

using tables::Speaker;
using tables::Trim;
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

bool IsOrdinaryOrder(const Speakers& order) { return std::ranges::all_of(TurnsOf(order), IsOrdinary); }

// Its ends show how it is trimmed.
std::string Placeholder(size_t number) {
  return {'\n', '\v', kPlaceholderStart, static_cast<char>('0' + number), kPlaceholderEnd, '\v', '\n'};
}

std::vector<std::string> Placeholders(size_t count) {
  std::vector<std::string> contents;
  for (size_t i = 0; i < count; ++i) contents.push_back(Placeholder(i));
  return contents;
}

std::string Trimmed(std::string_view text, Trim start, Trim end) {
  const auto characters = [](Trim trim) { return trim == Trim::Spaces ? kSpaces : trim == Trim::Newlines ? "\n" : ""; };
  return Stripped(text, characters(start), characters(end));
}

class ChatProber {
 public:
  ChatProber(std::string_view source, Json variables)
      : statements_(ParseTemplate(source)), variables_(std::move(variables)) {}

  void Fill(tables::ChatT& chat) {
    std::vector<Speakers> orders = TrialOrders();
    std::ranges::stable_partition(orders, IsOrdinaryOrder);
    for (const Speakers& order : orders) Learn(order);
    for (const Speakers& order : orders) {
      if (!Reproduces(order, Placeholders(order.size()))) Withdraw(order);
    }
    if (!ByTable({Speaker::User}, {""})) Unsupported("it does not write a lone message of the user once and whole");
    std::erase_if(orders, [&](const Speakers& order) { return !ByTable(order, Placeholders(order.size())); });
    for (const Speakers& order : orders) {
      for (size_t i = 0; i < order.size(); ++i) TryBlank(order, i, chat);
    }
    // Only those of the orders that are left count.
    keywords_.clear();
    for (const Speakers& order : orders) ByTemplate(order, Placeholders(order.size()));
    FindReasoning(orders, chat);
    for (const auto& [speaker, text] : keywords_) {
      tables::KeywordT& keyword = *chat.keywords.emplace_back(std::make_unique<tables::KeywordT>());
      keyword.speaker = speaker;
      keyword.text = text;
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
    Searches searches;
    std::optional<std::string> text;
    try {
      text = Render(statements_, variables_, searches);
    } catch (const Failure&) {
      // Only a plain chat is worth refusing the whole template for.
      if (order[0] == Speaker::User && IsOrdinaryOrder(order) && contents == Placeholders(order.size())) throw;
    }
    for (const auto& [digit, keyword] : searches) {
      const size_t index = digit - '0';
      keywords_.emplace(index < order.size() ? order[index] : Speaker::Nobody, keyword);
    }
    return text;
  }

  std::optional<std::string> ByTable(const Speakers& order, const std::vector<std::string>& contents) const {
    std::string text;
    for (size_t i = 0; const TurnKey& key : TurnsOf(order)) {
      const auto turn = turns_.find(key);
      if (turn == turns_.end()) return std::nullopt;
      text += turn->second.text;
      if (i < contents.size()) text += Trimmed(contents[i], turn->second.trim_start, turn->second.trim_end);
      ++i;
    }
    return text;
  }

  // An order that the table does not allow is refused on the device, and so is not wrong.
  bool Reproduces(const Speakers& order, const std::vector<std::string>& contents) {
    const std::optional<std::string> own = ByTable(order, contents);
    return !own || own == ByTemplate(order, contents);
  }

  // A newline beside the message may be the template's own.
  bool LosesNewline(const Speakers& order, size_t index, bool at_start) {
    std::vector<std::string> contents = Placeholders(order.size()), longer = contents;
    longer[index].insert(at_start ? 0 : longer[index].size(), "\n");
    return ByTemplate(order, longer) == ByTemplate(order, contents);
  }

  void Learn(const Speakers& order) {
    const std::vector<std::string> contents = Placeholders(order.size());
    if (ByTable(order, contents)) return;
    std::optional<std::string> rest = ByTemplate(order, contents);
    std::map<TurnKey, tables::TurnT> found;
    for (size_t i = 0; const TurnKey& key : TurnsOf(order)) {
      if (!rest) return;
      tables::TurnT turn;
      std::tie(turn.before, turn.after) = key;
      std::string content;
      if (i < contents.size()) {
        const auto shows = [&](Trim start, Trim end) {
          return rest->find(Trimmed(contents[i], start, end)) != std::string::npos;
        };
        turn.trim_start = shows(Trim::Nothing, Trim::Spaces) && !LosesNewline(order, i, true) ? Trim::Nothing
                          : shows(Trim::Newlines, Trim::Spaces)                               ? Trim::Newlines
                                                                                              : Trim::Spaces;
        turn.trim_end = shows(Trim::Spaces, Trim::Nothing) && !LosesNewline(order, i, false) ? Trim::Nothing
                        : shows(Trim::Spaces, Trim::Newlines)                                ? Trim::Newlines
                                                                                             : Trim::Spaces;
        content = Trimmed(contents[i], turn.trim_start, turn.trim_end);
      }
      turn.text = rest->substr(0, content.empty() ? rest->size() : rest->find(content));
      // A message is left out, moved or repeated.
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
    for (const char* blank : {"", " ", "\n"}) {
      std::vector<std::string> contents = Placeholders(order.size());
      contents[index] = blank;
      if (Reproduces(order, contents)) continue;
      if (const tables::TurnT& turn = turns_.at(TurnsOf(order)[index]);
          !Trimmed(blank, turn.trim_start, turn.trim_end).empty())
        Unsupported("what it writes depends on the text of a message");
      chat.needs_content = true;
    }
  }

  // Whether the template writes `reasoning` and then an answer as it does the answer alone, trimmed so.
  bool Drops(const std::string& reasoning, Trim trim, const std::vector<Speakers>& orders) {
    for (const Speakers& order : orders) {
      for (const bool is_blank : {false, true}) {
        std::vector<std::string> given = Placeholders(order.size()), kept = given;
        for (size_t i = 0; i < order.size(); ++i) {
          if (order[i] != Speaker::Assistant) continue;
          kept[i] = is_blank ? "" : Trimmed(given[i], trim, Trim::Nothing);
          given[i] = reasoning + (is_blank ? "" : given[i]);
        }
        if (ByTemplate(order, given) != ByTemplate(order, kept)) return false;
      }
    }
    return true;
  }

  // Reasoning models' templates leave out what earlier answers have up to a keyword such as </think>.
  void FindReasoning(const std::vector<Speakers>& orders, tables::ChatT& chat) {
    // Each costs renderings of all the orders.
    constexpr size_t kMaxKeywords = 16;
    if (keywords_.size() > kMaxKeywords) Unsupported("it looks for too many texts in the messages");
    // No message has its number.
    const std::string thought = Placeholder(9);
    for (const auto known = keywords_; const auto& [speaker, end] : known) {
      if (speaker != Speaker::Assistant) continue;
      for (const Trim trim : tables::EnumValuesTrim()) {
        const bool drops = Drops(thought + end, trim, orders);
        // It must not matter whether the reasoning has any of the keywords, those that were looked for in it too.
        std::vector<std::string> samples{end};
        for (const auto& [place, other] : keywords_)
          samples.emplace_back(thought).append(other).append(thought).append(end);
        if (drops && samples.size() <= kMaxKeywords &&
            std::ranges::all_of(samples, [&](const std::string& sample) { return Drops(sample, trim, orders); })) {
          std::erase_if(keywords_, [](const auto& keyword) { return keyword.first == Speaker::Nobody; });
          chat.reasoning_end = end;
          chat.trim_after_reasoning = trim;
          return;
        }
        keywords_ = known;
      }
    }
  }

  const std::vector<Statement> statements_;
  Json variables_;
  std::map<TurnKey, tables::TurnT> turns_;
  std::set<std::pair<Speaker, std::string>> keywords_;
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
  // The map is the older file, and counts only beside settings of its own age.
  const bool is_old = !settings.contains("added_tokens_decoder");
  for (const Json& file : {settings, Field(settings, "extra_special_tokens"),
                           is_old ? ReadJson(folder / "special_tokens_map.json") : Json()}) {
    if (!file.is_object()) continue;
    for (const auto& [name, token] : file.get_ref<const Json::object_t&>()) {
      if (name.ends_with("_token") && (token.is_object() || token.is_string()))
        variables[name] = token.is_object() ? TextAt(token, "content") : TextAt(file, name);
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
