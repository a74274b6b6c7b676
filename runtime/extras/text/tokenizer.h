// Text to ids, and back.
#ifndef RUNTIME_EXTRAS_TEXT_TOKENIZER_H_
#define RUNTIME_EXTRAS_TEXT_TOKENIZER_H_

#include <array>
#include <unordered_map>
#include <unordered_set>

#include "runtime/extras/text/vocabulary.h"

namespace linnet::text {

// A text, and the parts of it that users wrote.
struct Prompt {
  std::string text;
  // From the first byte up to the second, in order. No special token is recognised there.
  std::vector<std::pair<size_t, size_t>> literals;
};

class Tokenizer {
 public:
  // The tables are borrowed.
  explicit Tokenizer(const tables::Tokenizer& stored);

  Ids Encode(const Prompt& prompt, bool adds_special_tokens) const;

  const tables::Tokenizer& stored() const { return stored_; }
  bool IsSpecial(int32_t id) const { return special_ids_.contains(id); }
  // Null unless it is an added token that the normaliser changes. Then it is its text before and after.
  const std::pair<std::string_view, std::string>* Respelling(int32_t id) const;

 private:
  // By ascending text.
  using AddedTokens = std::vector<std::pair<std::string, const tables::AddedToken*>>;

  // Appends the ids of the added tokens in the text, and hands what lies between them to `between(part, is_first)`.
  template <typename Between>
  void SplitAtAdded(const AddedTokens& tokens, std::string_view text,
                    std::span<const std::pair<size_t, size_t>> literals, Ids& ids, const Between& between) const;

  const tables::Tokenizer& stored_;
  // Those that are looked for before the normaliser, and after it. Only the first can tell what users wrote, so for a
  // prompt with literals, the second of each pair has the special tokens all in the first.
  std::array<AddedTokens, 2> raw_, normalized_;
  std::unordered_set<int32_t> special_ids_;
  std::unordered_map<int32_t, std::pair<std::string_view, std::string>> respellings_;
};

// Decodes one text, token by token.
class Detokenizer {
 public:
  // With `continues`, the text follows another, so its first token is like any other.
  Detokenizer(const Tokenizer& tokenizer, bool keeps_special_tokens, bool continues = false)
      : tokenizer_(&tokenizer), keeps_special_tokens_(keeps_special_tokens), is_first_(!continues) {}

  // Each appends whole characters. An id beyond the vocabulary stands for nothing.
  void Add(int32_t id, std::string& text);
  void Finish(std::string& text);

 private:
  const Tokenizer* tokenizer_;
  bool keeps_special_tokens_, is_first_;
  std::string unfinished_;
};

}  // namespace linnet::text

#endif  // RUNTIME_EXTRAS_TEXT_TOKENIZER_H_
