// Operators that join, clean, split or match strings.
#include "nnacl/ops/text/text.h"

#include "converter/import/onnx/importer.h"
#include "converter/import/onnx/text/automaton.h"
#include "converter/import/onnx/text/lookup.h"
#include "converter/ir/operands.h"
#include "converter/ir/shorthand.h"

namespace linnet::converter {
namespace {

Value ImportStringConcat(OnnxNode& node) { return Emit(PrimType_StringConcat, node.inputs()); }

Values ImportStringSplit(OnnxNode& node) {
  return EmitMany(PrimType_StringSplit, node.inputs(),
                  {{nnacl::kDelimiter, node.String("delimiter", "")}, {nnacl::kMaxSplits, node.Int("maxsplit", -1)}},
                  2);
}

Value InCase(const Value& x, LetterCase target) {
  Integers from, to;
  for (const auto& [letter, changed] : CaseChanges(target)) {
    from.push_back(letter);
    to.push_back(changed);
  }
  return Emit(PrimType_StringNormalize, {x, Cast(Constant(from), DataType_Int32), Cast(Constant(to), DataType_Int32)});
}

// One empty string is left if all words go.
Value WithoutWords(const Value& x, const Value& unwanted, bool match_case) {
  const Value words = ReshapeExactly(x, {SizeOf(x, -1)});
  const Value goes = match_case ? IsAmong(words, unwanted)
                                : IsAmong(InCase(words, LetterCase::kLower), InCase(unwanted, LetterCase::kLower));
  const Value kept = Gather(words, TruePositions(Not(goes)));
  const Value length = Max(SizeOf(kept, 0), 1);
  return Reshape(Pad(kept, {0, length - SizeOf(kept, 0)}), {ShapeOf(x, 0, -1), length});
}

Value ImportStringNormalizer(OnnxNode& node) {
  if (const std::string locale = node.String("locale", ""); locale.starts_with("tr") || locale.starts_with("az")) {
    Unsupported("the locale ", Quoted(locale), " has its own rules for the case of i");
  }
  const std::vector<std::string> stopwords = node.Strings("stopwords");
  const bool match_case = node.Flag("is_case_sensitive");
  const Value kept = stopwords.empty() ? node.input(0) : WithoutWords(node.input(0), Constant(stopwords), match_case);
  const int action = node.Choice("case_change_action", "NONE LOWER UPPER");
  return action == 0 ? kept : InCase(kept, action == 1 ? LetterCase::kLower : LetterCase::kUpper);
}

Value ImportRegexFullMatch(OnnxNode& node) {
  const Automaton automaton = CompileAutomaton(ParseRegex(node.String("pattern")));
  return Emit(PrimType_MatchAutomaton, {node.input(0), automaton.bounds, automaton.table});
}

Regex TokenPattern(OnnxNode& node) {
  if (!node.Has("separators")) return ParseRegex(node.String("tokenexp"));
  const std::vector<std::string> separators = node.Strings("separators");
  if (separators == std::vector<std::string>{""}) return ParseRegex("(?s).");
  CodeSet between;
  for (const std::string& separator : separators) {
    const Regex regex = ParseRegex(separator);
    if (regex.kind != Regex::Kind::kCharacter) {
      Unsupported("the separator ", Quoted(separator), " is not one character; export the model with a tokenexp");
    }
    between.Add(regex.characters);
  }
  const Regex inside{.kind = Regex::Kind::kCharacter, .characters = between.Complement()};
  return {.kind = Regex::Kind::kRepeat, .parts = {inside}, .least = 1, .most = Regex::kUnbounded};
}

Value ImportTokenizer(OnnxNode& node) {
  if (node.Flag("mark")) Unsupported("it marks the start and the end of the text");
  const Automaton automaton = CompileAutomaton(TokenPattern(node));
  const Values found = EmitMany(PrimType_FindMatches, {node.input(0), automaton.bounds, automaton.table},
                                {{nnacl::kMinLength, node.Int("mincharnum")}}, 2);
  return Select(Less(IndicesAlong(found[0], -1), Unsqueeze(found[1], {-1})), found[0],
                Constant(std::vector{node.String("pad_value")}));
}

const Importers kTextImporters{
    "",
    {
        {"RegexFullMatch", ImportRegexFullMatch, "RE2's syntax, without `\\p`, `\\P` and `\\C`."},
        {"StringConcat", ImportStringConcat},
        {"StringNormalizer", ImportStringNormalizer, "One-to-one changes of case; not Turkish or Azerbaijani."},
        {"StringSplit", ImportStringSplit, "White space is that of ASCII."},
    }};

const Importers kTextMicrosoftImporters{
    "com.microsoft", {{"Tokenizer", ImportTokenizer, "Each separator matches one character; no `mark`."}}};

}  // namespace
}  // namespace linnet::converter
