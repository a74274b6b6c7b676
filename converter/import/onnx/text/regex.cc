#include "converter/import/onnx/text/regex.h"

#include <algorithm>
#include <charconv>

#include "converter/ir/failure.h"
#include "nnacl/ops/text/text.h"

namespace linnet::converter {
namespace {

using Kind = Regex::Kind;
using namespace std::string_view_literals;

constexpr int kMaxRepeats = 1000;  // As in RE2.
constexpr int kMaxDepth = 200;
constexpr size_t kMaxPatternSize = 1 << 16;

constexpr std::pair<std::string_view, std::string_view> kPosixClasses[] = {
    {"alnum", "09AZaz"},
    {"alpha", "AZaz"},
    {"ascii", "\0\x7F"sv},
    {"blank", "\t\t  "},
    {"cntrl", "\0\x1F\x7F\x7F"sv},
    {"digit", "09"},
    {"graph", "!~"},
    {"lower", "az"},
    {"print", " ~"},
    {"punct", "!/:@[`{~"},
    {"space", "\t\r  "},
    {"upper", "AZ"},
    {"word", kWordCharacters},
    {"xdigit", "09AFaf"},
};
constexpr std::pair<std::string_view, std::string_view> kPerlClasses[] = {
    {"dD", "09"}, {"sS", "\t\n\f\r  "}, {"wW", kWordCharacters}};

// Pairs of letters that are the same but for case, both ways round.
const CodePairs& OtherCases() {
  static const CodePairs both_ways = [] {
    CodePairs pairs;
    for (const LetterCase target : {LetterCase::kLower, LetterCase::kUpper}) {
      for (const auto& [from, to] : CaseChanges(target)) {
        // Case folding keeps Turkish İ and ı apart from i and I.
        if (from != 0x130 && from != 0x131) pairs.insert(pairs.end(), {{from, to}, {to, from}});
      }
    }
    std::ranges::sort(pairs);
    return pairs;
  }();
  return both_ways;
}

CodeSet WithOtherCases(const CodeSet& set) {
  CodeSet wider = set;
  for (const auto& [first, last] : set.ranges()) {
    auto other = std::ranges::lower_bound(OtherCases(), std::pair(first, 0));
    for (; other != OtherCases().end() && other->first <= last; ++other) wider.Add(other->second, other->second);
  }
  return wider;
}

class Parser {
 public:
  Parser(std::string_view pattern, UnicodeClasses classes) : pattern_(pattern), rest_(pattern), classes_(classes) {
    flags_.multiline = classes != nullptr;
  }

  Regex Parse() {
    if (pattern_.size() > kMaxPatternSize) Unsupported("the pattern is longer than ", kMaxPatternSize, " bytes");
    Regex regex = Alternatives(0);
    if (!rest_.empty()) Refuse("a ) without a (");
    return regex;
  }

 private:
  struct Flags {
    bool ignore_case = false, multiline = false, dot_takes_newline = false, lazy = false;
  };

  [[noreturn]] void Refuse(const char* problem) const {
    Fail("the pattern ", Quoted(pattern_), " has ", problem, ", near byte ", pattern_.size() - rest_.size());
  }

  bool Take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  int32_t TakeCode() {
    if (rest_.empty()) Refuse("an unfinished group, class or escape");
    return nnacl::TakeCodePoint(rest_);
  }

  std::optional<int32_t> TakeNumber(int base, size_t max_digits) {
    uint32_t number = 0;
    const std::string_view digits = rest_.substr(0, max_digits);
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number, base);
    if (error != std::errc() || number > INT32_MAX) return std::nullopt;
    rest_.remove_prefix(end - digits.data());
    return number;
  }

  Regex Alternatives(int depth) {
    if (depth > kMaxDepth) Unsupported("the pattern nests more than ", kMaxDepth, " groups");
    Regex choice{Kind::kChoice};
    do {
      std::vector<Regex> parts;
      while (!rest_.empty() && rest_[0] != '|' && rest_[0] != ')') AddTerm(parts, depth);
      choice.parts.push_back(parts.size() == 1 ? std::move(parts[0]) : Regex{Kind::kSequence, std::move(parts)});
    } while (Take("|"));
    return choice.parts.size() == 1 ? std::move(choice.parts[0]) : std::move(choice);
  }

  void AddTerm(std::vector<Regex>& parts, int depth) {
    const size_t before = parts.size();
    if (TakeRepeat()) Refuse("a repeat of nothing, or of a repeat");
    if (Take("\\Q")) {
      while (!rest_.empty() && !Take("\\E")) parts.push_back(Literal(TakeCode()));
    } else if (Take("(")) {
      AddGroup(parts, depth);
    } else {
      parts.push_back(Atom());
    }
    if (parts.size() == before) return;
    const bool is_counted = rest_.starts_with('{');
    if (std::optional<Regex> repeat = TakeRepeat()) {
      repeat->parts.push_back(std::move(parts.back()));
      if (classes_ && is_counted && repeat->least == repeat->most && rest_.starts_with('?'))
        Refuse("a ? after a count");
      repeat->is_lazy = Take("?") != flags_.lazy;
      parts.back() = classes_ && !is_counted && Take("+") ? Possessive(std::move(*repeat)) : std::move(*repeat);
    }
  }

  Regex Ahead(Kind kind, const Regex& part) const {
    if (part.kind != Kind::kCharacter) Refuse("a look-ahead or a possessive repeat of more than one character");
    return {.kind = kind, .characters = part.characters};
  }

  // It stops only where it must.
  Regex Possessive(Regex repeat) const {
    Regex stop = Ahead(Kind::kNotAhead, repeat.parts[0]);
    if (repeat.most == 1) return {Kind::kChoice, {std::move(repeat.parts[0]), std::move(stop)}};
    return {Kind::kSequence, {std::move(repeat), std::move(stop)}};
  }

  std::optional<Regex> TakeRepeat() {
    if (Take("*")) return Regex{.kind = Kind::kRepeat, .most = Regex::kUnbounded};
    if (Take("+")) return Regex{.kind = Kind::kRepeat, .least = 1, .most = Regex::kUnbounded};
    if (Take("?")) return Regex{.kind = Kind::kRepeat, .most = 1};
    if (classes_ && rest_.starts_with("{,")) Refuse("a count without a minimum");
    const std::string_view start = rest_;
    if (const std::optional<int32_t> least = Take("{") ? TakeNumber(10, 9) : std::nullopt) {
      const int most = Take(",") ? TakeNumber(10, 9).value_or(Regex::kUnbounded) : *least;
      if (Take("}")) {
        if (std::max(*least, most) > kMaxRepeats || (most >= 0 && most < *least)) Refuse("a bad count of repeats");
        return Regex{.kind = Kind::kRepeat, .least = *least, .most = most};
      }
    }
    rest_ = start;  // Any other brace is a character.
    return std::nullopt;
  }

  void AddGroup(std::vector<Regex>& parts, int depth) {
    const Flags outer = flags_;
    const Kind ahead = !classes_    ? Kind::kSequence
                       : Take("?=") ? Kind::kAhead
                       : Take("?!") ? Kind::kNotAhead
                                    : Kind::kSequence;
    if (Take("?P<") || Take("?<")) {
      const CodeSet word(kWordCharacters);
      do {
        if (!word.Contains(TakeCode())) Refuse("a bad group name, or a look-behind");
      } while (!Take(">"));
    } else if (Take("?")) {
      for (bool on = true; !Take(":");) {
        // Flags alone last to the end of the enclosing group.
        if (classes_ && !parts.empty() && rest_.starts_with(')')) Refuse("flags in the middle of a sequence");
        if (Take(")")) return;
        if (Take("-")) on = false;
        FlagNamed(TakeCode()) = on;
      }
    }
    parts.push_back(Alternatives(depth + 1));
    if (ahead != Kind::kSequence) parts.back() = Ahead(ahead, parts.back());
    if (!Take(")")) Refuse("a ( without a )");
    flags_ = outer;
  }

  bool& FlagNamed(int32_t letter) {
    if (letter == 'i') return flags_.ignore_case;
    if (letter == 'm') return classes_ ? flags_.dot_takes_newline : flags_.multiline;
    if (letter == 's') return flags_.dot_takes_newline;
    if (letter != 'U') Refuse("an unknown flag, or a look-ahead");
    return flags_.lazy;
  }

  Regex Atom() {
    if (Take("^")) return {flags_.multiline ? Kind::kLineStart : Kind::kTextStart};
    if (Take("$")) return {flags_.multiline ? Kind::kLineEnd : Kind::kTextEnd};
    if (Take("\\A")) return {Kind::kTextStart};
    if (Take("\\z")) return {Kind::kTextEnd};
    if (classes_ && (Take("\\b") || Take("\\B"))) Refuse("a word boundary");
    if (Take("\\b")) return {Kind::kWordBoundary};
    if (Take("\\B")) return {Kind::kNoWordBoundary};
    if (Take(".")) return OneOf(CodeSet(flags_.dot_takes_newline ? "" : "\n\n").Complement());
    if (Take("[")) return OneOf(BracketedClass());
    if (classes_ && Take("\\w")) return OneOf(BareWordClass());
    if (classes_ && Take("\\W")) return OneOf(BareWordClass().Complement());
    if (const std::optional<CodeSet> named = TakePerlClass()) return OneOf(*named);
    return Literal(TakeCharacter());
  }

  // Outside brackets, Oniguruma's has the superscripts and fractions of Latin-1 too.
  CodeSet BareWordClass() const {
    CodeSet set = classes_("Word").value_or(CodeSet());
    for (const auto& [first, last] : CodePairs{{0xB2, 0xB3}, {0xB9, 0xB9}, {0xBC, 0xBE}}) set.Add(first, last);
    return set;
  }

  static Regex OneOf(CodeSet characters) { return {.kind = Kind::kCharacter, .characters = std::move(characters)}; }

  Regex Literal(int32_t code) const {
    CodeSet set;
    set.Add(code, code);
    return OneOf(Finish(set, false));
  }

  // Some letters have three forms, such as k, K and the Kelvin sign, so the other cases are added twice.
  CodeSet Finish(CodeSet set, bool negated) const {
    if (flags_.ignore_case) set = WithOtherCases(WithOtherCases(set));
    return negated ? set.Complement() : set;
  }

  CodeSet BracketedClass(int depth = 0) {
    if (depth > kMaxDepth) Refuse("too many classes within each other");
    const bool negated = Take("^");
    CodeSet set;
    do {
      std::optional<CodeSet> named = TakePerlClass();
      if (named || (named = TakePosixClass())) {
        set.Add(*named);
        continue;
      }
      if (classes_ && (rest_.starts_with("[:") || rest_.starts_with("&&"))) Refuse("a POSIX class, or an intersection");
      if (classes_ && Take("[")) {
        set.Add(BracketedClass(depth + 1));
        continue;
      }
      const int32_t first = TakeCharacter();
      const int32_t last = !rest_.starts_with("-]") && Take("-") ? TakeCharacter() : first;
      if (last < first) Refuse("a range that runs backwards");
      set.Add(first, last);
    } while (!Take("]"));
    return Finish(set, negated);
  }

  std::optional<CodeSet> TakeUnicodeClass() {
    if (rest_.size() < 2 || rest_[0] != '\\' || "dswpDSWP"sv.find(rest_[1]) == std::string_view::npos)
      return std::nullopt;
    bool negated = rest_[1] < 'a';
    const int letter = rest_[1] | ' ';
    rest_.remove_prefix(2);
    std::string_view name = letter == 'd' ? "Nd" : letter == 's' ? "Space" : "Word";
    if (letter == 'p') {
      if (!Take("{") || rest_.find('}') == std::string_view::npos) Refuse("a \\p without braces");
      negated ^= Take("^");
      name = rest_.substr(0, rest_.find('}'));
      rest_.remove_prefix(name.size() + 1);
    }
    const std::optional<CodeSet> set = classes_(name);
    if (!set) Unsupported("the pattern ", Quoted(pattern_), " uses the class ", Quoted(name), ", which Linnet lacks");
    return Finish(*set, negated);
  }

  std::optional<CodeSet> TakePerlClass() {
    if (classes_) return TakeUnicodeClass();
    for (const auto& [letters, ends] : kPerlClasses) {
      for (const char letter : letters) {
        if (Take(std::string{'\\', letter})) return Finish(CodeSet(ends), letter == letters[1]);
      }
    }
    return std::nullopt;
  }

  std::optional<CodeSet> TakePosixClass() {
    if (classes_ || !rest_.starts_with("[:") || rest_.find(":]", 2) == std::string_view::npos) return std::nullopt;
    Take("[:");
    const bool negated = Take("^");
    for (const auto& [name, ends] : kPosixClasses) {
      if (Take(StrCat(name, ":]"))) return Finish(CodeSet(ends), negated);
    }
    Refuse("an unknown class");
  }

  int32_t TakeCharacter() {
    if (!Take("\\")) return TakeCode();
    const size_t left = rest_.size();
    if (classes_ && Take("u")) {
      const int32_t code = TakeNumber(16, 4).value_or(0);
      if (left - rest_.size() != 5) Refuse("a bad \\u escape");
      return code;
    }
    if (Take("x")) {
      const bool braced = Take("{");
      const int32_t code = TakeNumber(16, braced ? 8 : 2).value_or(INT32_MAX);
      if (code > nnacl::kMaxCodePoint || (braced ? !Take("}") : left - rest_.size() != 3)) Refuse("a bad \\x escape");
      return code;
    }
    if (const std::optional<int32_t> octal = TakeNumber(8, 3)) {
      if (*octal != 0 && left - rest_.size() == 1) Refuse("a back-reference");
      return *octal;
    }
    const int32_t code = TakeCode();
    if (code < 0x80 && !CodeSet("09AZaz").Contains(code)) return code;
    if (code == 'p' || code == 'P' || code == 'C') {
      Unsupported("the pattern ", Quoted(pattern_), " uses \\p, \\P or \\C; list the characters in [...] instead");
    }
    const size_t control = U"afnrtv"sv.find(code);
    if (control == std::string_view::npos) Refuse("an unknown escape");
    return "\a\f\n\r\t\v"[control];
  }

  std::string_view pattern_, rest_;
  UnicodeClasses classes_;
  Flags flags_;
};

}  // namespace

CodeSet::CodeSet(std::string_view ends) {
  for (size_t i = 0; i + 1 < ends.size(); i += 2) Add(ends[i], ends[i + 1]);
}

void CodeSet::Add(int32_t first, int32_t last) {
  const auto begin = std::ranges::lower_bound(ranges_, first - 1, {}, &CodePairs::value_type::second);
  const auto end = std::ranges::upper_bound(ranges_, last + 1, {}, &CodePairs::value_type::first);
  if (begin != end) {
    first = std::min(first, begin->first);
    last = std::max(last, std::prev(end)->second);
  }
  ranges_.insert(ranges_.erase(begin, end), {first, last});
}

void CodeSet::Add(const CodeSet& other) {
  for (const auto& [first, last] : other.ranges_) Add(first, last);
}

CodeSet CodeSet::Complement() const {
  CodeSet gaps;
  int32_t next = 0;
  for (const auto& [first, last] : ranges_) {
    if (next < first) gaps.Add(next, first - 1);
    next = last + 1;
  }
  if (next <= nnacl::kMaxCodePoint) gaps.Add(next, nnacl::kMaxCodePoint);
  return gaps;
}

bool CodeSet::Contains(int32_t code) const {
  const auto range = std::ranges::lower_bound(ranges_, code, {}, &CodePairs::value_type::second);
  return range != ranges_.end() && range->first <= code;
}

Regex ParseRegex(std::string_view pattern, UnicodeClasses classes) { return Parser(pattern, classes).Parse(); }

}  // namespace linnet::converter
