#include "converter/import/folder/unicode.h"

#include <utf8proc.h>

#include "nnacl/ops/text/text.h"

namespace linnet::converter::folder {
namespace {

constexpr int32_t kFirstSyllable = 0xAC00, kLastSyllable = 0xD7A3;
// No later character decomposes, or has a case.
constexpr int32_t kEndOfMapped = 0x30000;

using Categories = std::map<std::string, CodeSet, std::less<>>;

const Categories& GeneralCategories() {
  static const Categories all = [] {
    Categories sets;
    for (int32_t first = 0, end = 0; first <= nnacl::kMaxCodePoint; first = end) {
      const utf8proc_category_t category = utf8proc_category(first);
      while (end <= nnacl::kMaxCodePoint && utf8proc_category(end) == category) ++end;
      const std::string name = utf8proc_category_string(first);
      for (const std::string& key : {name, name.substr(0, 1)}) sets[key].Add(first, end - 1);
    }
    for (const char* name : {"L", "M", "Nd", "Nl", "Pc"}) sets["Word"].Add(sets[name]);
    // The joiners, and the symbols that count as alphabetic: circled and squared letters.
    for (const auto& [first, last] :
         CodePairs{{0x200C, 0x200D}, {0x24B6, 0x24E9}, {0x1F130, 0x1F149}, {0x1F150, 0x1F169}, {0x1F170, 0x1F189}})
      sets["Word"].Add(first, last);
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
  for (const auto& [name, kind] : {std::pair("Space", Space), std::pair("Word", Word)}) {
    for (const auto& [first, last] : GeneralCategories().at(name).ranges()) {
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
