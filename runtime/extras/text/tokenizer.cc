#include "runtime/extras/text/tokenizer.h"

#include <algorithm>

#include "runtime/extras/text/steps.h"
#include "runtime/extras/text/utf8.h"

namespace linnet::text {
namespace {

std::string Normalized(const tables::Tokenizer& stored, std::string_view text) {
  std::vector<std::string> pieces = ApplySteps(*stored.normalizer(), text, true);
  return pieces.empty() ? "" : std::move(pieces[0]);
}

std::string WithSpaces(std::string_view text) {
  constexpr std::string_view kSentencePieceSpace = "\u2581";
  std::string spaced;
  for (size_t at = 0; (at = text.find(kSentencePieceSpace)) != text.npos;
       text.remove_prefix(at + kSentencePieceSpace.size()))
    spaced.append(text, 0, at).append(" ");
  return spaced.append(text);
}

}  // namespace

Tokenizer::Tokenizer(const tables::Tokenizer& stored) : stored_(stored) {
  // Entries could share one long text, and the normaliser could lengthen it.
  constexpr size_t kMaxAddedBytes = 16 << 20;
  size_t bytes = 0;
  for (const tables::AddedToken* token : *stored.added()) {
    const std::string_view text = ViewOf(token->text());
    if (token->is_special()) special_ids_.insert(static_cast<int32_t>(token->id()));
    for (const bool has_literals : {false, true}) {
      const bool is_raw = !token->is_normalized() || (has_literals && token->is_special());
      std::string sought = is_raw ? std::string(text) : Normalized(stored, text);
      if ((bytes += text.size() + sought.size()) > kMaxAddedBytes) DamagedTables();
      if (sought != text) respellings_.try_emplace(static_cast<int32_t>(token->id()), text, WithSpaces(sought));
      (is_raw ? raw_ : normalized_)[has_literals ? 1 : 0].emplace_back(std::move(sought), token);
    }
  }
  for (auto* lists : {&raw_, &normalized_}) {
    for (AddedTokens& tokens : *lists) std::ranges::stable_sort(tokens, {}, &AddedTokens::value_type::first);
  }
}

const std::pair<std::string_view, std::string>* Tokenizer::Respelling(int32_t id) const {
  const auto found = respellings_.find(id);
  return found == respellings_.end() ? nullptr : &found->second;
}

template <typename Between>
void Tokenizer::SplitAtAdded(const AddedTokens& tokens, std::string_view text,
                             std::span<const std::pair<size_t, size_t>> literals, Ids& ids,
                             const Between& between) const {
  using enum tables::CharacterKind;
  const auto kind_of = [&](Character character) {
    return tables::CharacterKind{ValueAt(*stored_.character_kinds(), character.code)};
  };
  const auto before = [&](size_t at) { return at == 0 ? Other : kind_of(LastCharacter(text.substr(0, at))); };
  const auto after = [&](size_t at) { return at == text.size() ? Other : kind_of(FirstCharacter(text.substr(at))); };
  size_t done = 0;
  for (size_t at = 0; at < text.size();) {
    while (!literals.empty() && literals[0].second <= at) literals = literals.subspan(1);
    const tables::AddedToken* token = nullptr;
    size_t begin = at, end = at + 1;
    ForEachPrefix(
        tokens.size(), [&](size_t i) { return std::string_view(tokens[i].first); }, text.substr(at),
        [&](size_t i, size_t size) {
          const bool touches_literal = !literals.empty() && literals[0].first < at + size;
          if (!touches_literal || !tokens[i].second->is_special())
            std::tie(token, end) = std::pair(tokens[i].second, at + size);
        });
    at = end;
    if (!token || (token->is_single_word() && (before(begin) == Word || after(end) == Word))) continue;
    while (token->takes_spaces_before() && begin > done && before(begin) == Space)
      begin -= std::min(LastCharacter(text.substr(0, begin)).size, begin - done);
    while (token->takes_spaces_after() && after(at) == Space) at += FirstCharacter(text.substr(at)).size;
    if (done < begin) between(text.substr(done, begin - done), done == 0);
    ids.push_back(static_cast<int32_t>(token->id()));
    done = at;
  }
  if (done < text.size()) between(text.substr(done), done == 0);
}

Ids Tokenizer::Encode(const Prompt& prompt, bool adds_special_tokens) const {
  CheckUtf8(prompt.text, "the text");
  const size_t lists = prompt.literals.empty() ? 0 : 1;
  Ids ids;
  if (adds_special_tokens) std::ranges::copy(SpanOf(stored_.ids_before()), std::back_inserter(ids));
  SplitAtAdded(raw_[lists], prompt.text, prompt.literals, ids, [&](std::string_view raw, bool begins_text) {
    SplitAtAdded(normalized_[lists], Normalized(stored_, raw), {}, ids, [&](std::string_view part, bool begins_part) {
      for (const std::string& word : ApplySteps(*stored_.pre_tokenizer(), part, begins_text && begins_part))
        AppendTokens(stored_, word, ids);
    });
  });
  if (adds_special_tokens) std::ranges::copy(SpanOf(stored_.ids_after()), std::back_inserter(ids));
  return ids;
}

void Detokenizer::Add(int32_t id, std::string& text) {
  using enum tables::FirstToken;
  const tables::Tokenizer& stored = tokenizer_->stored();
  if (id < 0 || std::cmp_greater_equal(id, CountOf(*stored.vocabulary())) ||
      (!keeps_special_tokens_ && tokenizer_->IsSpecial(id)))
    return;
  const tables::FirstToken form = std::exchange(is_first_, false) ? stored.first_token() : AsOthers;
  std::string bytes(
      StringAt(stored.decoded() && form != AsInVocabulary ? *stored.decoded() : *stored.vocabulary(), id));
  // An added token decodes as the text that it stood for, which is the normalised one.
  if (const auto* respelling = tokenizer_->Respelling(id); respelling && bytes.ends_with(respelling->first))
    bytes.replace(bytes.size() - respelling->first.size(), bytes.npos, respelling->second);
  if (form == WithoutSpaces) std::erase(bytes, ' ');
  if (form == WithoutFirstSpace && bytes.starts_with(' ')) bytes.erase(0, 1);
  unfinished_ += bytes;
  MoveCharacters(unfinished_, text, false, !stored.is_byte_level());
}

void Detokenizer::Finish(std::string& text) {
  MoveCharacters(unfinished_, text, true, !tokenizer_->stored().is_byte_level());
}

}  // namespace linnet::text
