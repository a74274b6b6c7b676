// Prepares sentences for TensorFlow Lite's smart-reply models.

#include <memory>

#include "nnacl/ops/common/indices.h"
#include "nnacl/ops/common/strings.h"

namespace nnacl {
namespace {

bool IsSpace(char c) { return kWhiteSpace.find(c) != std::string_view::npos; }

// Text that is rewritten, pass by pass, from one buffer into another.
class Rewriter {
 public:
  // Contractions grow by less than their length, and so do the marks, twice.
  static size_t RoomFor(std::string_view text) { return 8 * text.size() + 16; }

  Rewriter(std::string_view text, char* memory) : text_(text), buffers_{memory, memory + RoomFor(text)} {}

  std::string_view text() const { return text_; }

  void Trim(std::string_view characters) {
    text_.remove_prefix(std::min(text_.find_first_not_of(characters), text_.size()));
    text_.remove_suffix(text_.size() - (text_.find_last_not_of(characters) + 1));
  }

  // `rule(text, at)` calls Put with what stands for the next bytes, and returns how many those are; or 0 to keep one.
  template <typename Rule>
  void Pass(const Rule& rule) {
    end_ = buffers_[0];
    for (size_t at = 0; at < text_.size();) {
      const size_t taken = rule(text_, at);
      if (taken == 0) *end_++ = text_[at];
      at += std::max<size_t>(taken, 1);
    }
    text_ = {buffers_[0], end_};
    std::swap(buffers_[0], buffers_[1]);
  }
  void Put(std::string_view piece) { end_ = std::ranges::copy(piece, end_).out; }

 private:
  std::string_view text_;
  std::array<char*, 2> buffers_;
  char* end_ = nullptr;
};

std::string_view From(std::string_view text, size_t at, size_t most = SIZE_MAX) {
  return {text.data() + at, std::min(most, text.size() - at)};
}

// "do n't" becomes "don't".
void JoinEndings(Rewriter& out, bool at_end) {
  out.Pass([&](std::string_view text, size_t at) -> size_t {
    if (!IsSpace(text[at])) return 0;
    for (const std::string_view ending : {"'t", "'nt", "n't", "'d", "'ll", "'s", "'m", "'ve", "'re"}) {
      if (!From(text, at + 1).starts_with(ending)) continue;
      const std::string_view next = From(text, at + 1 + ending.size(), 1);
      if (at_end ? !next.empty() : next.find_first_of(" \t\n\v\f\r,;:/") != 0) continue;
      out.Put(From(text, at + 1, ending.size() + next.size()));
      return 1 + ending.size() + next.size();
    }
    return 0;
  });
}

// Only the last one of a word is expanded, and not at its start.
void Expand(Rewriter& out, std::string_view ending, std::string_view meaning) {
  out.Pass([&](std::string_view text, size_t at) -> size_t {
    const std::string_view word = From(text, at, text.find_first_of(kWhiteSpace, at) - at);
    const size_t found = word.rfind(ending);
    const bool expands = found != std::string_view::npos && found > 0;
    out.Put(expands ? From(word, 0, found) : word);
    if (expands) out.Put(meaning);
    return expands ? found + ending.size() : word.size();
  });
}

bool IsMark(char c) { return c == '?' || c == '!'; }

void SpaceMarks(Rewriter& out) {
  out.Pass([](std::string_view text, size_t at) -> size_t {
    return at > 0 && IsMark(text[at]) && text[at - 1] == text[at] ? 1 : 0;
  });
  out.Pass([&](std::string_view text, size_t at) -> size_t {
    if (at == 0 || !IsMark(text[at]) || IsMark(text[at - 1])) return 0;
    out.Put(text[at] == '?' ? " ? " : " ! ");
    return 1;
  });
  out.Pass([&](std::string_view text, size_t at) -> size_t {
    if (at + 1 == text.size() || !IsMark(text[at]) || !IsMark(text[at + 1])) return 0;
    for (const std::string_view piece : {From(text, at, 1), std::string_view(" "), From(text, at + 1, 1)})
      out.Put(piece);
    return 2;
  });
}

std::string_view Normalized(std::string_view sentence, char* memory) {
  Rewriter out(sentence, memory);
  out.Trim(kWhiteSpace);
  out.Pass([&](std::string_view text, size_t at) -> size_t {
    const char lower = static_cast<char>(text[at] >= 'A' && text[at] <= 'Z' ? text[at] - 'A' + 'a' : text[at]);
    if (std::string_view(".*()\"").find(lower) == std::string_view::npos) out.Put({&lower, 1});
    return 1;
  });
  JoinEndings(out, false);
  JoinEndings(out, true);
  using Contraction = std::pair<const char*, const char*>;
  for (const auto& [ending, meaning] :
       {Contraction{"'ll", " will"}, {"'nt", " not"}, {"'re", " are"}, {"'ve", " have"}, {"n't", " not"}})
    Expand(out, ending, meaning);
  out.Pass([&](std::string_view text, size_t at) -> size_t {
    if (!From(text, at).starts_with("i'm")) return 0;
    out.Put("i am");
    return 3;
  });
  SpaceMarks(out);
  out.Trim(" \t\n\v\f\r,:;-&'");
  return out.text();
}

Status Normalize(const Call& call) {
  constexpr size_t kMaxBytes = 300;
  constexpr int64_t kPasses = 12;
  const Tensor& x = call.input(0);
  size_t room = 0;
  for (int64_t i = 0; i < x.count(); ++i) room = std::max(room, Rewriter::RoomFor(TextAt(x, i)));
  char* memory = nullptr;
  NNACL_TRY(call.AllocateBytes(2 * room, memory));
  return WriteStrings(call, [&](int64_t index, const auto& put) {
    if (call.Stopped(kPasses * std::ssize(TextAt(x, index)))) return;
    const std::string_view text = Normalized(TextAt(x, index), memory);
    put("<S> ");
    put(From(text, 0, kMaxBytes));
    if (text.size() <= kMaxBytes) put(" <E>");
  });
}

NNACL_OPERATOR(CustomNormalize, InferLikeInput, Normalize,
               .summary =
                   "Lowercases ASCII, tidies punctuation, expands contractions, and marks the start and, up to 300 "
                   "bytes, the end.",
               .types = DataType_String, .inputs = {{"sentences"}}, .outputs = {{"y", kLikeInput}}, .cycles = 4096);

constexpr Int kGramSize{"ngram_size", kRequired};
constexpr Int kMaxSkip{"max_skip_size", 0};
// Also gives the shorter grams, each after those that it begins.
constexpr Flag kAllGrams{"include_all_grams", false};

constexpr int64_t kMaxGramSize = 16;
// Their number grows exponentially with the size.
constexpr int64_t kMaxGrams = 1 << 22;

class Grams {
 public:
  Grams(const Call& call, std::span<const std::string_view> words)
      : call_(call),
        words_(words),
        size_(call.Get(kGramSize)),
        max_skip_(call.Get(kMaxSkip)),
        all_(call.Get(kAllGrams)) {}

  // Calls `visit(words)` for each gram. False if there are too many, or the run is stopped.
  template <typename Visit>
  bool ForEach(const Visit& visit) {
    steps_ = 0;
    return std::ssize(words_) < size_ || Extend(0, 0, visit);
  }

 private:
  template <typename Visit>
  bool Extend(int64_t length, int64_t first, const Visit& visit) {
    for (int64_t next = first;
         length < size_ && next < std::ssize(words_) && (length == 0 || next - first <= max_skip_); ++next) {
      gram_[length] = words_[next];
      if (++steps_ > kMaxGrams || call_.Stopped(size_) || !Extend(length + 1, next + 1, visit)) return false;
    }
    if (length == size_ || (all_ && length > 0)) visit(std::span(gram_).first(length));
    return true;
  }

  const Call& call_;
  std::span<const std::string_view> words_;
  int64_t size_, max_skip_;
  bool all_;
  std::array<std::string_view, kMaxGramSize> gram_;
  int64_t steps_ = 0;
};

Status InferSkipGram(const Call& call) {
  NNACL_TRY(CheckSingle(call, {0}));
  if (call.Get(kGramSize) < 1 || call.Get(kGramSize) > kMaxGramSize || call.Get(kMaxSkip) < 0) {
    return call.Fail("ngram_size must be from 1 to {}, and max_skip_size cannot be negative", kMaxGramSize);
  }
  return NNACL_INFER_INVALID;
}

Status SkipGram(const Call& call) {
  const std::string_view sentence = TextAt(call.input(0), 0);
  char* memory = nullptr;
  NNACL_TRY(call.AllocateBytes((sentence.size() / 2 + 1) * sizeof(std::string_view), memory));
  auto *const words = reinterpret_cast<std::string_view*>(memory), *end = words;
  for (size_t at = 0; (at = sentence.find_first_not_of(kWhiteSpace, at)) < sentence.size(); at += end++->size()) {
    std::construct_at(end, From(sentence, at, sentence.find_first_of(kWhiteSpace, at) - at));
  }
  Grams grams(call, {words, end});
  int64_t count = 0;
  uint64_t bytes = 0;
  const bool is_bounded = grams.ForEach([&](std::span<const std::string_view> gram) {
    ++count;
    for (const std::string_view word : gram) bytes += word.size() + 1;
  });
  if (call.Stopped(1)) return NNACL_OK;
  if (!is_bounded) return call.Fail("the sentence has more than {} grams", kMaxGrams);
  if (bytes > PTRDIFF_MAX) return NNACL_OUT_OF_MEMORY;
  NNACL_TRY(call.AllocateOutput(Shape{count}));
  NNACL_TRY(call.AllocateBytes(bytes, memory));
  auto* next = call.output().data<NnaclString>();
  grams.ForEach([&](std::span<const std::string_view> gram) {
    const char* start = memory;
    for (const std::string_view word : gram) {
      memory = std::ranges::copy(word, memory).out;
      *memory++ = ' ';
    }
    *next++ = {start, static_cast<size_t>(memory - 1 - start)};
  });
  return NNACL_OK;
}

NNACL_OPERATOR(SkipGram, InferSkipGram, SkipGram,
               .summary = "The n-grams of a sentence's words, with up to max_skip_size left out between two.",
               .types = DataType_String, .inputs = {{"sentence"}}, .outputs = {{"grams"}},
               .attributes = {kGramSize, kMaxSkip, kAllGrams}, .data_dependent_shape = true);

}  // namespace
}  // namespace nnacl
