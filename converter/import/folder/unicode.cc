#include "converter/import/folder/unicode.h"

#include <utf8proc.h>

#include <charconv>

#include "nnacl/ops/text/text.h"

namespace linnet::converter::folder {
namespace {

constexpr int32_t kFirstSyllable = 0xAC00, kLastSyllable = 0xD7A3;
// No later character decomposes, or has a case.
constexpr int32_t kEndOfMapped = 0x30000;

using Categories = std::map<std::string, CodeSet, std::less<>>;

// What Unicode 15.1 and 16 added, which the patterns of `tokenizers` know and utf8proc 2.8 does not.
constexpr std::pair<const char*, std::string_view> kAdditions[]{
    {"Lu", "1C89 A7CB-A7CC A7DA A7DC 10D50-10D65"},
    {"Ll", "1C8A A7CD A7DB 10D70-10D85"},
    {"Lm", "10D4E 10D6F 16D40-16D42 16D6B-16D6C"},
    {"Lo",
     "105C0-105F3 10D4A-10D4D 10D4F 10EC2-10EC4 11380-11389 1138B 1138E 11390-113B5 113B7 113D1 113D3 "
     "11BC0-11BE0 13460-143FA 16100-1611D 16D43-16D6A 18CFF 1E5D0-1E5ED 1E5F0 2EBF0-2EE5D"},
    {"Mn", "897 10D69-10D6D 10EFC 113BB-113C0 113CE 113D0 113D2 113E1-113E2 11F5A 1611E-16129 1612D-1612F 1E5EE-1E5EF"},
    {"Mc", "113B8-113BA 113C2 113C5 113C7-113CA 113CC-113CD 113CF 1612A-1612C"},
    {"Nd", "10D40-10D49 116D0-116E3 11BF0-11BF9 16130-16139 16D70-16D79 1CCF0-1CCF9 1E5F1-1E5FA"},
    {"Pd", "10D6E"},
    {"Po", "1B4E-1B4F 1B7F 113D4-113D5 113D7-113D8 11BE1 16D6D-16D6F 1E5FF"},
    {"Sm", "10D8E-10D8F"},
    {"So",
     "2427-2429 2FFC-2FFF 31E4-31E5 31EF 1CC00-1CCEF 1CD00-1CEB3 1F8B2-1F8BB 1F8C0-1F8C1 1FA89 1FA8F 1FABE "
     "1FAC6 1FADC 1FADF 1FAE9 1FBCB-1FBEF"},
};

// The normalisers of `tokenizers` have older tables. Among these, none was a mark before Unicode 10.
constexpr std::string_view kLaterMarks =
    "7FD 897-89F 8CA-8D3 9FE AFA-AFF B55 C04 C3C CF3 D00 D3B-D3C D81 EBA ECE 1715 180F 1ABF-1ACE 1CF7 1DF6-1DFA A82C "
    "A8FF 10D00-10FFF 11070-11074 110C2 11145-11146 111C9 111CE-111CF 11241 1133B 11380-113FF 1145E 11800-11AFF "
    "11D00-1612F 16F4F 16F7F-16F87 16FE4-16FF1 1CF00-1CF46 1E08F-1E5FF";
// And these became non-spacing marks in Unicode 9, or later than they became marks.
constexpr std::string_view kLaterNonSpacingMarks =
    "8D4-8E1 1885-1886 1DFB A8C5 A9BD 1123E 11400-1147F 11C00-11CBF 1E000-1E02F 1E944-1E94A";

// Of hexadecimal codes and ranges, with spaces between them.
CodeSet Listed(std::string_view list) {
  CodeSet set;
  for (const char *at = list.data(), *end = at + list.size(); at != end;) {
    int32_t first = 0;
    at = std::from_chars(*at == ' ' ? at + 1 : at, end, first, 16).ptr;
    int32_t last = first;
    if (at != end && *at == '-') at = std::from_chars(at + 1, end, last, 16).ptr;
    set.Add(first, last);
  }
  return set;
}

CodeSet Without(const CodeSet& set, const CodeSet& removed) {
  CodeSet outside = set.Complement();
  outside.Add(removed);
  return outside.Complement();
}

const Categories& GeneralCategories() {
  static const Categories all = [] {
    Categories sets;
    const auto add = [&](const std::string& name, int32_t first, int32_t last) {
      for (const std::string& key : {name, name.substr(0, 1)}) sets[key].Add(first, last);
    };
    for (int32_t first = 0, end = 0; first <= nnacl::kMaxCodePoint; first = end) {
      const utf8proc_category_t category = utf8proc_category(first);
      while (end <= nnacl::kMaxCodePoint && utf8proc_category(end) == category) ++end;
      add(utf8proc_category_string(first), first, end - 1);
    }
    for (const auto& [name, list] : kAdditions) {
      const CodeSet added = Listed(list);
      for (const auto& [first, last] : added.ranges()) add(name, first, last);
      for (const char* unassigned : {"Cn", "C"}) sets[unassigned] = Without(sets[unassigned], added);
    }
    // Circled and squared letters count as alphabetic.
    CodeSet& word = sets["Word"] = Listed("24B6-24E9 1F130-1F149 1F150-1F169 1F170-1F189");
    for (const char* name : {"L", "M", "Nd", "Nl", "Pc"}) word.Add(sets[name]);
    CodeSet& spaces = sets["Space"] = sets["Z"];
    spaces.Add('\t', '\r');
    spaces.Add(0x85, 0x85);
    return sets;
  }();
  return all;
}

std::string Decomposed(int32_t code, int options) {
  std::array<int32_t, 32> parts{};
  const auto count =
      utf8proc_decompose_char(code, parts.data(), parts.size(), static_cast<utf8proc_option_t>(options), nullptr);
  std::string text;
  for (const int32_t part : std::span(parts).first(std::clamp<ptrdiff_t>(count, 0, parts.size()))) text += Utf8Of(part);
  return text;
}

Replacements ChangesBy(const std::function<std::string(int32_t)>& change) {
  Replacements changes;
  for (int32_t code = 0; code < kEndOfMapped; ++code) {
    if (!utf8proc_codepoint_valid(code)) continue;
    if (std::string changed = change(code); changed != Utf8Of(code)) changes.emplace(Utf8Of(code), std::move(changed));
  }
  return changes;
}

std::unique_ptr<tables::RangesT> RangesOf(const std::function<int(int32_t)>& value_of) {
  auto ranges = std::make_unique<tables::RangesT>();
  for (int32_t code = 0, last = -1; code <= nnacl::kMaxCodePoint; ++code) {
    const int value = value_of(code);
    if (value == std::exchange(last, value)) continue;
    ranges->starts.push_back(code);
    ranges->values.push_back(value);
  }
  return ranges;
}

}  // namespace

std::string Utf8Of(int32_t code) {
  std::array<uint8_t, 4> bytes{};
  return {bytes.begin(), bytes.begin() + utf8proc_encode_char(code, bytes.data())};
}

std::u32string CodesOf(std::string_view text) {
  std::u32string codes;
  while (!text.empty()) codes.push_back(nnacl::TakeCodePoint(text));
  return codes;
}

std::optional<CodeSet> UnicodeClass(std::string_view name) {
  const auto found = GeneralCategories().find(name);
  return found == GeneralCategories().end() ? std::nullopt : std::optional(found->second);
}

CodeSet WordCharacters() {
  CodeSet set = Listed("200C-200D");
  set.Add(GeneralCategories().at("Word"));
  return set;
}

CodeSet Accents() {
  CodeSet set = Without(GeneralCategories().at("M"), Listed(kLaterMarks));
  set.Add(Listed("1CF2-1CF3"));
  return set;
}

CodeSet BertAccents() {
  CodeSet set = Without(Without(GeneralCategories().at("Mn"), Listed(kLaterMarks)), Listed(kLaterNonSpacingMarks));
  set.Add(Listed("1734 1171E"));
  return set;
}

CodeSet BertControls() {
  CodeSet set = Listed("0-8 B-C E-1F 7F-9F FFFD");
  set.Add(Without(GeneralCategories().at("Cf"), Listed("890-891 8E2 110CD 13430-1343F")));
  set.Add(GeneralCategories().at("Co"));
  return set;
}

Replacements Decompositions(bool of_compatibility, bool of_hangul) {
  return ChangesBy([&](int32_t code) {
    const bool stays = !of_hangul && code >= kFirstSyllable && code <= kLastSyllable;
    return stays ? Utf8Of(code) : Decomposed(code, UTF8PROC_DECOMPOSE | (of_compatibility ? UTF8PROC_COMPAT : 0));
  });
}

// A character is the composition of its decomposition's last part with all that comes before it.
Replacements Compositions() {
  const auto composed = [](std::u32string_view given) {
    std::vector<int32_t> codes(given.begin(), given.end());
    const auto options = static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_STABLE);
    return utf8proc_normalize_utf32(codes.data(), std::ssize(codes), options) == 1 ? Utf8Of(codes[0]) : "";
  };
  Replacements pairs;
  for (const auto& [whole, decomposition] : Decompositions(false, true)) {
    const std::u32string parts = CodesOf(decomposition);
    if (parts.size() > 1 && composed(parts) == whole)
      pairs.emplace(composed(parts.substr(0, parts.size() - 1)) + Utf8Of(static_cast<int32_t>(parts.back())), whole);
  }
  return pairs;
}

Replacements LowerCases() {
  // The one letter whose lower case has two characters.
  constexpr int32_t kDottedI = 0x130;
  return ChangesBy([](int32_t code) { return code == kDottedI ? "i\u0307" : Utf8Of(utf8proc_tolower(code)); });
}

std::unique_ptr<tables::RangesT> CombiningClasses() {
  return RangesOf([](int32_t code) { return utf8proc_get_property(code)->combining_class; });
}

std::unique_ptr<tables::RangesT> CharacterKinds() {
  using enum tables::CharacterKind;
  std::map<int32_t, tables::CharacterKind> starts{{0, Other}};
  for (const auto& [set, kind] :
       {std::pair(GeneralCategories().at("Space"), Space), std::pair(WordCharacters(), Word)}) {
    for (const auto& [first, last] : set.ranges()) {
      starts[first] = kind;
      starts.emplace(last + 1, Other);
    }
  }
  auto ranges = std::make_unique<tables::RangesT>();
  for (const auto& [start, kind] : starts) {
    ranges->starts.push_back(start);
    ranges->values.push_back(static_cast<uint16_t>(kind));
  }
  return ranges;
}

// The rules that look further back than one character join only clusters that are too long to be mapped anyway.
void DescribeGraphemeClusters(tables::StepT& step) {
  constexpr size_t kClasses = 32;
  step.classes = RangesOf([](int32_t code) { return utf8proc_get_property(code)->boundclass; });
  std::array<int32_t, kClasses> samples{};
  for (size_t i = 0; i < step.classes->starts.size(); ++i)
    samples.at(step.classes->values[i]) = static_cast<int32_t>(step.classes->starts[i]);
  for (const int32_t before : samples) {
    for (const int32_t after : samples) step.breaks.push_back(utf8proc_grapheme_break(before, after) ? 1 : 0);
  }
}

std::unique_ptr<tables::StringsT> StoredStrings(const std::vector<std::string>& strings) {
  auto stored = std::make_unique<tables::StringsT>();
  for (const std::string& text : strings) {
    stored->bytes.insert(stored->bytes.end(), text.begin(), text.end());
    stored->ends.push_back(stored->bytes.size());
  }
  return stored;
}

}  // namespace linnet::converter::folder
