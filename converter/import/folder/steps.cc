#include "converter/import/folder/steps.h"

#include "converter/import/folder/character_map.h"
#include "converter/import/folder/spelling.h"
#include "converter/import/onnx/text/automaton.h"

namespace linnet::converter::folder {
namespace {

using tables::Delimiters;
using tables::StepKind;

constexpr char kGpt2Words[] = R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";
constexpr char kPunctuation[] = R"([\p{P}!-/:-@\[-`{-~])";
constexpr char kIdeographs[] = R"([\x{3400}-\x{4DBF}\x{4E00}-\x{9FFF}\x{F900}-\x{FAFF}\x{20000}-\x{2A6DF})"
                               R"(\x{2A700}-\x{2B81F}\x{2B920}-\x{2CEAF}\x{2F800}-\x{2FA1F}])";

Regex PatternOf(std::string_view pattern) { return ParseRegex(pattern, UnicodeClass); }

Regex OneOf(CodeSet characters) { return {.kind = Regex::Kind::kCharacter, .characters = std::move(characters)}; }

Regex RunOf(CodeSet characters) {
  return {.kind = Regex::Kind::kRepeat, .parts = {OneOf(std::move(characters))}, .least = 1, .most = Regex::kUnbounded};
}

Regex WordsOrSymbols() {
  CodeSet others = WordCharacters();
  others.Add(PatternOf(R"(\s)").characters);
  return {Regex::Kind::kChoice, {RunOf(WordCharacters()), RunOf(others.Complement())}};
}

Regex Exactly(std::string_view text) {
  Regex sequence;
  for (const char32_t code : CodesOf(text))
    sequence.parts.emplace_back(Regex{Regex::Kind::kCharacter})
        .characters.Add(static_cast<int32_t>(code), static_cast<int32_t>(code));
  return sequence;
}

Regex GivenPattern(const Json& part) {
  const Json& pattern = Field(part, "pattern");
  if (pattern.contains("String")) return Exactly(TextAt(pattern, "String"));
  const Json& regex = Field(pattern, "Regex");
  if (!regex.is_object()) return PatternOf(TextAt(pattern, "Regex"));
  const std::string text = TextAt(regex, "pattern"), syntax = TextAt(regex, "syntax");
  // Rust's dialect gives these another meaning.
  const std::string bare = ReplacedAll(ReplacedAll(text, "[^", ""), "(?i:", "");
  const bool differs = std::ranges::any_of(std::array{"^", "$", "\\w", "\\W", "(?m", "(?i", "[:", "--", "~~"},
                                           [&](const char* part) { return bare.find(part) != std::string::npos; });
  if (syntax != "oniguruma" && (syntax != "fancy_regex" || differs))
    Unsupported("Linnet cannot read the pattern ", Quoted(text), " in the syntax ", Quoted(syntax));
  return PatternOf(text);
}

Delimiters GivenBehavior(const Json& part) {
  const std::string name = TextAt(part, "behavior", "Isolated");
  for (const Delimiters known : tables::EnumValuesDelimiters()) {
    if (name == EnumNameDelimiters(known)) return known;
  }
  Unsupported("Linnet does not know the behavior ", Quoted(name));
}

class StepList {
 public:
  explicit StepList(std::vector<std::unique_ptr<tables::StepT>>& steps) : steps_(steps) {}

  void AddNormalizer(const Json& part) {
    const std::string type = TextAt(part, "type");
    if (type == "NFD" || type == "NFKD" || type == "NFC" || type == "NFKC") return AddNormalForm(type);
    if (type == "Lowercase") return Map(StepKind::Map, LowerCases());
    if (type == "StripAccents") return Replace(OneOf(Accents()), "");
    if (type == "Replace") return Replace(GivenPattern(part), TextAt(part, "content"));
    if (type == "BertNormalizer") return AddBertNormalizer(part);
    if (type == "Prepend") {
      Add(StepKind::Prepend).text = TextAt(part, "prepend");
    } else if (type == "Strip") {
      if (FlagAt(part, "strip_left")) Replace(PatternOf(R"(\A\s+)"), "");
      if (FlagAt(part, "strip_right")) Replace(PatternOf(R"(\s+\z)"), "");
    } else if (type == "Precompiled") {
      // `tokenizers` looks up no longer cluster.
      constexpr size_t kMaxKeySize = 5;
      Map(StepKind::MapClusters, ReadCharacterMap(TextAt(part, "precompiled_charsmap", ""), kMaxKeySize));
      DescribeGraphemeClusters(*steps_.back());
    } else if (type == "Nmt") {
      Replace(PatternOf(R"([\x01-\x08\x0B\x0E-\x1F\x7F\x8F\x9F])"), "");
      Replace(PatternOf(R"([\t\n\f\r\x{1680}\x{200B}-\x{200F}\x{2028}\x{2029}\x{2581}\x{FEFF}\x{FFFD}])"), " ");
    } else {
      Unsupported("Linnet does not know the normalizer ", Quoted(type));
    }
  }

  void AddPreTokenizer(const Json& part) {
    using enum Delimiters;
    const std::string type = TextAt(part, "type");
    if (type == "Split") return Split(GivenPattern(part), GivenBehavior(part), FlagAt(part, "invert"));
    if (type == "Whitespace") return Split(WordsOrSymbols(), Removed, true);
    if (type == "WhitespaceSplit") return Split(PatternOf(R"(\s+)"), Removed);
    if (type == "CharDelimiterSplit") return Split(Exactly(TextAt(part, "delimiter")), Removed);
    if (type == "Punctuation") return Split(PatternOf(kPunctuation), GivenBehavior(part));
    if (type == "Digits")
      return Split(PatternOf(R"(\p{N})"), FlagAt(part, "individual_digits") ? Isolated : Contiguous);
    if (type == "BertPreTokenizer") {
      Split(PatternOf(R"(\s+)"), Removed);
      Split(PatternOf(kPunctuation), Isolated);
    } else if (type == "ByteLevel") {
      if (FlagAt(part, "add_prefix_space", true)) Add(StepKind::EnsurePrefix).text = " ";
      if (FlagAt(part, "use_regex", true)) Split(PatternOf(kGpt2Words), Isolated);
    } else if (type == "Metaspace") {
      const std::string marker = TextAt(part, "replacement"), scheme = PrependSchemeOf(part);
      Replace(Exactly(" "), marker);
      AddMarker(scheme, marker);
      if (FlagAt(part, "split", true)) Split(Exactly(marker), MergedWithNext);
    } else {
      Unsupported("Linnet does not know the pre-tokenizer ", Quoted(type));
    }
  }

  void AddPieceNormalizer(const Json& part) {
    const std::string type = TextAt(part, "type");
    if (type == "PrefixSpace") return AddMarker("always", " ");
    if (type != "Metaspace") Unsupported("Linnet does not know the piece normalizer ", Quoted(type));
    const std::string marker = TextAt(part, "replacement"), spaces = TextAt(part, "whitespace_match", "only_space");
    if (spaces == "any_unicode") {
      const Regex optional_marker{.kind = Regex::Kind::kRepeat, .parts = {Exactly(marker)}, .most = 1};
      Replace(PatternOf(R"(\A\s+|\s+\z)"), "");
      Replace({Regex::Kind::kSequence, {PatternOf(R"(\s+)"), optional_marker}}, marker);
    } else if (spaces == "only_space") {
      Replace(Exactly(" "), marker);
    } else {
      Unsupported("Linnet does not know the whitespace_match ", Quoted(spaces));
    }
    AddMarker(TextAt(part, "prepend", "always"), marker);
  }

 private:
  void AddMarker(const std::string& scheme, const std::string& marker) {
    if (scheme == "never") return;
    if (scheme != "always" && scheme != "first")
      Unsupported("Linnet does not know the prepend scheme ", Quoted(scheme));
    Add(scheme == "first" ? StepKind::EnsureFirstPrefix : StepKind::EnsurePrefix).text = marker;
  }

  tables::StepT& Add(StepKind kind) {
    // The text library's limit.
    constexpr size_t kMaxSteps = 64;
    if (steps_.size() == kMaxSteps)
      Unsupported("its normalizer or pre-tokenizer takes more than ", kMaxSteps, " steps");
    tables::StepT& step = *steps_.emplace_back(std::make_unique<tables::StepT>());
    step.kind = kind;
    return step;
  }

  tables::StepT& Add(StepKind kind, const Regex& pattern) {
    Scanner scanner = CompileScanner(pattern);
    tables::StepT& step = Add(kind);
    step.pattern = std::make_unique<tables::AutomatonT>();
    step.pattern->classes = std::make_unique<tables::RangesT>();
    step.pattern->classes->starts = std::move(scanner.starts);
    step.pattern->classes->values = std::move(scanner.classes);
    step.pattern->columns = scanner.columns;
    step.pattern->entries = std::move(scanner.entries);
    return step;
  }

  void Replace(const Regex& pattern, std::string text) { Add(StepKind::Replace, pattern).text = std::move(text); }

  void Split(const Regex& pattern, Delimiters delimiters, bool inverts = false) {
    tables::StepT& step = Add(StepKind::Split, pattern);
    step.delimiters = delimiters;
    step.inverts = inverts;
  }

  void Map(StepKind kind, const Replacements& replacements) {
    std::vector<std::string> keys, values;
    for (const auto& [key, value] : replacements) {
      keys.push_back(key);
      values.push_back(value);
    }
    tables::StepT& step = Add(kind);
    step.keys = StoredStrings(keys);
    step.values = StoredStrings(values);
  }

  void AddNormalForm(std::string_view name) {
    const bool composes = name.ends_with('C');
    Map(StepKind::Map, Decompositions(name.starts_with("NFK"), !composes));
    Add(StepKind::Reorder).classes = CombiningClasses();
    if (!composes) return;
    Map(StepKind::Compose, Compositions());
    steps_.back()->classes = CombiningClasses();
  }

  void AddBertNormalizer(const Json& part) {
    const bool lowers = FlagAt(part, "lowercase", true);
    if (FlagAt(part, "clean_text", true)) {
      Replace(OneOf(BertControls()), "");
      Replace(PatternOf(R"(\s)"), " ");
    }
    if (FlagAt(part, "handle_chinese_chars", true)) Add(StepKind::Surround, PatternOf(kIdeographs)).text = " ";
    if (FlagAt(part, "strip_accents", lowers)) {
      AddNormalForm("NFD");
      Replace(OneOf(BertAccents()), "");
    }
    if (lowers) Map(StepKind::Map, LowerCases());
  }

  std::vector<std::unique_ptr<tables::StepT>>& steps_;
};

}  // namespace

std::vector<const Json*> PartsOf(const Json& component, const char* list) {
  if (component.is_null()) return {};
  if (TextAt(component, "type") != "Sequence") return {&component};
  std::vector<const Json*> parts;
  for (const Json& part : component.at(list)) std::ranges::copy(PartsOf(part, list), std::back_inserter(parts));
  return parts;
}

void ReadNormalizer(const Json& component, tables::TokenizerT& tokenizer) {
  for (const Json* part : PartsOf(component, "normalizers")) StepList(tokenizer.normalizer).AddNormalizer(*part);
}

void ReadPieceNormalizer(const Json& component, tables::TokenizerT& tokenizer) {
  if (!component.is_null()) StepList(tokenizer.pre_tokenizer).AddPieceNormalizer(component);
}

void ReadPreTokenizer(const Json& component, tables::TokenizerT& tokenizer) {
  for (const Json* part : PartsOf(component, "pretokenizers")) {
    // It would see the letters that stand for bytes, which the tables do without.
    if (tokenizer.is_byte_level)
      Unsupported("Linnet does not support the pre-tokenizer ", Quoted(TextAt(*part, "type")), " after ByteLevel");
    StepList(tokenizer.pre_tokenizer).AddPreTokenizer(*part);
    tokenizer.is_byte_level = TextAt(*part, "type") == "ByteLevel";
  }
}

std::string PrependSchemeOf(const Json& metaspace) {
  return FlagAt(metaspace, "add_prefix_space", true) ? TextAt(metaspace, "prepend_scheme", "always") : "never";
}

}  // namespace linnet::converter::folder
