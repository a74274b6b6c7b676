#include "runtime/extras/text/vocabulary.h"

#include <algorithm>
#include <cstring>
#include <queue>

#include "runtime/extras/text/utf8.h"

namespace linnet::text {
namespace {

constexpr int32_t kNoToken = -1;

class Vocabulary {
 public:
  explicit Vocabulary(const tables::Tokenizer& stored) : stored_(stored) {}

  // visit(id, size), the shortest first.
  template <typename Visit>
  void ForEachTokenAt(std::string_view text, const Visit& visit) const {
    const std::span sorted = SpanOf(stored_.sorted_ids());
    ForEachPrefix(
        sorted.size(), [&](size_t i) { return StringAt(*stored_.vocabulary(), sorted[i]); }, text,
        [&](size_t i, size_t size) { visit(static_cast<int32_t>(sorted[i]), size); });
  }

  int32_t Find(std::string_view text) const {
    const std::span sorted = SpanOf(stored_.sorted_ids());
    const auto string_of = [&](uint32_t id) { return StringAt(*stored_.vocabulary(), id); };
    const auto found = std::ranges::lower_bound(sorted, text, {}, string_of);
    return found != sorted.end() && string_of(*found) == text ? static_cast<int32_t>(*found) : kNoToken;
  }

  // False unless there is a token for each byte.
  bool AppendBytes(std::string_view text, Ids& ids) const {
    const auto id_of = [&](char byte) {
      return stored_.byte_ids() ? At(stored_.byte_ids(), static_cast<uint8_t>(byte)) : kNoToken;
    };
    if (std::ranges::any_of(text, [&](char byte) { return id_of(byte) < 0; })) return false;
    for (const char byte : text) ids.push_back(id_of(byte));
    return true;
  }

  int32_t unknown() const {
    if (stored_.unknown_id() < 0)
      BadInput("the text has a character that the tokenizer lacks, and it has no unknown token");
    return stored_.unknown_id();
  }

 protected:
  const tables::Tokenizer& stored_;
};

class Bpe : public Vocabulary {
 public:
  using Vocabulary::Vocabulary;

  // The pair with the lowest rank merges first, and of equal ones the leftmost.
  void Append(std::string_view word, Ids& ids) const {
    if (const int32_t whole = stored_.takes_whole_words() ? Find(word) : kNoToken; whole >= 0)
      return ids.push_back(whole);
    Ids symbols = SymbolsOf(word);
    // A list, in which the right one of a merged pair becomes kNoToken.
    std::vector<size_t> next(symbols.size()), previous(symbols.size());
    std::priority_queue<std::pair<uint32_t, size_t>, std::vector<std::pair<uint32_t, size_t>>, std::greater<>> queue;
    const auto merge_at = [&](size_t left) {
      return left < symbols.size() && next[left] < symbols.size() ? FindMerge(symbols[left], symbols[next[left]])
                                                                  : std::nullopt;
    };
    const auto offer = [&](size_t left) {
      if (const std::optional<size_t> merge = merge_at(left)) queue.emplace(At(stored_.merge_ranks(), *merge), left);
    };
    for (size_t i = 0; i < symbols.size(); ++i) std::tie(previous[i], next[i]) = std::pair(i - 1, i + 1);
    for (size_t i = 0; i < symbols.size(); ++i) offer(i);
    while (!queue.empty()) {
      const auto [rank, left] = queue.top();
      queue.pop();
      const std::optional<size_t> merge = merge_at(left);
      if (!merge || At(stored_.merge_ranks(), *merge) != rank) continue;
      symbols[left] = static_cast<int32_t>(At(stored_.merge_results(), *merge));
      symbols[next[left]] = kNoToken;
      next[left] = next[next[left]];
      if (next[left] < symbols.size()) previous[next[left]] = left;
      offer(previous[left]);
      offer(left);
    }
    std::ranges::copy_if(symbols, std::back_inserter(ids), [](int32_t id) { return id >= 0; });
  }

 private:
  Ids SymbolsOf(std::string_view word) const {
    const std::string_view prefix = ViewOf(stored_.inner_prefix()), suffix = ViewOf(stored_.final_suffix());
    Ids symbols;
    bool follows_unknown = false;
    for (size_t at = 0, size = 0; at < word.size(); at += size) {
      size = stored_.is_byte_level() ? 1 : FirstCharacter(word.substr(at)).size;
      std::string symbol(at > 0 ? prefix : "");
      symbol.append(word, at, size).append(at + size == word.size() ? suffix : "");
      const int32_t id = stored_.is_byte_level() && symbol.size() == 1 ? kNoToken : Find(symbol);
      if (id >= 0) symbols.push_back(id);
      const bool is_unknown =
          id < 0 && !((!stored_.is_byte_level() || symbol.size() == 1) && AppendBytes(symbol, symbols));
      if (is_unknown && stored_.unknown_id() >= 0 && !(follows_unknown && stored_.fuses_unknown()))
        symbols.push_back(unknown());
      follows_unknown = is_unknown;
    }
    return symbols;
  }

  std::optional<size_t> FindMerge(int32_t left, int32_t right) const {
    const std::span ends = SpanOf(stored_.merge_ends()), rights = SpanOf(stored_.merge_rights());
    if (left < 0 || std::cmp_greater_equal(left, ends.size())) return std::nullopt;
    const size_t begin = left == 0 ? 0 : ends[left - 1];
    if (begin > ends[left] || ends[left] > rights.size()) DamagedTables();
    const std::span own = rights.subspan(begin, ends[left] - begin);
    const auto found = std::ranges::lower_bound(own, static_cast<uint32_t>(right));
    return found != own.end() && std::cmp_equal(*found, right) ? std::optional(begin + (found - own.begin()))
                                                               : std::nullopt;
  }
};

class Unigram : public Vocabulary {
 public:
  using Vocabulary::Vocabulary;

  // Viterbi: the tokens with the highest sum of scores.
  void Append(std::string_view word, Ids& ids) const {
    struct Best {
      double score = 0;
      // Of the last token on the way to this place, which is kNoToken for an unknown character.
      size_t start = SIZE_MAX;
      int32_t id = kNoToken;
    };
    std::vector<Best> best(word.size() + 1);
    for (size_t at = 0, size = 0; at < word.size(); at += size) {
      size = FirstCharacter(word.substr(at)).size;
      const auto offer = [&](int32_t id, size_t length, double score) {
        Best& own = best[at + length];
        if (own.start == SIZE_MAX || best[at].score + score > own.score) own = {best[at].score + score, at, id};
      };
      bool is_known = false;
      ForEachTokenAt(word.substr(at), [&](int32_t id, size_t length) {
        offer(id, length, ScoreOf(id));
        is_known = is_known || length == size;
      });
      if (!is_known) offer(kNoToken, size, stored_.unknown_score());
    }
    Ids backwards;
    for (size_t end = word.size(), start = 0; end > 0; end = start) {
      start = best[end].start;
      if (best[end].id >= 0) {
        backwards.push_back(best[end].id);
        continue;
      }
      while (start > 0 && best[start].id < 0) start = best[start].start;
      Ids bytes;
      if (!AppendBytes(word.substr(start, end - start), bytes)) bytes = {unknown()};
      backwards.insert(backwards.end(), bytes.rbegin(), bytes.rend());
    }
    ids.insert(ids.end(), backwards.rbegin(), backwards.rend());
  }

 private:
  double ScoreOf(size_t id) const {
    double score = 0;
    if (id >= SpanOf(stored_.scores()).size() / sizeof score) DamagedTables();
    std::memcpy(&score, stored_.scores()->data() + id * sizeof score, sizeof score);
    return score;
  }
};

class WordPiece : public Vocabulary {
 public:
  using Vocabulary::Vocabulary;

  // The longest token each time. A word that cannot be spelt so is unknown as a whole.
  void Append(std::string_view word, Ids& ids) const {
    constexpr size_t kMaxTokenSize = 512;
    const size_t first = ids.size();
    const auto length = std::ranges::count_if(word, [](char byte) { return (byte & 0xC0) != 0x80; });
    for (size_t at = 0; at < word.size();) {
      const std::string_view prefix = at == 0 ? "" : ViewOf(stored_.inner_prefix());
      int32_t longest = kNoToken;
      size_t size = 0;
      ForEachTokenAt(std::string(prefix).append(word, at, kMaxTokenSize), [&](int32_t id, size_t own) {
        if (own > prefix.size()) std::tie(longest, size) = std::pair(id, own - prefix.size());
      });
      if (longest < 0 || std::cmp_greater(length, stored_.max_word_length())) {
        ids.resize(first);
        return ids.push_back(unknown());
      }
      ids.push_back(longest);
      at += size;
    }
  }
};

}  // namespace

void AppendTokens(const tables::Tokenizer& tokenizer, std::string_view word, Ids& ids) {
  using enum tables::Algorithm;
  if (tokenizer.algorithm() == Bpe) return text::Bpe(tokenizer).Append(word, ids);
  if (tokenizer.algorithm() == Unigram) return text::Unigram(tokenizer).Append(word, ids);
  if (tokenizer.algorithm() == WordPiece) return text::WordPiece(tokenizer).Append(word, ids);
  if (tokenizer.algorithm() != WordLevel)
    throw Failure(LINNET_UNSUPPORTED, "the model's tokenizer needs a newer version of Linnet");
  const Vocabulary vocabulary(tokenizer);
  const int32_t id = vocabulary.Find(word);
  ids.push_back(id >= 0 ? id : vocabulary.unknown());
}

}  // namespace linnet::text
