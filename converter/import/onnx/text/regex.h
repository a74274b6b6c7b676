// Regular expressions as trees, without their groups.
#ifndef CONVERTER_IMPORT_ONNX_TEXT_REGEX_H_
#define CONVERTER_IMPORT_ONNX_TEXT_REGEX_H_

#include <optional>
#include <string_view>

#include "converter/import/onnx/text/letter_case.h"

namespace linnet::converter {

// A set of code points, as ranges that include both ends.
class CodeSet {
 public:
  CodeSet() = default;
  // From the ends of ASCII ranges: "09az".
  explicit CodeSet(std::string_view ends);

  void Add(int32_t first, int32_t last);
  void Add(const CodeSet& other);
  CodeSet Complement() const;
  bool Contains(int32_t code) const;
  // In order, and apart.
  const CodePairs& ranges() const { return ranges_; }

 private:
  CodePairs ranges_;
};

// What \w matches.
inline constexpr std::string_view kWordCharacters = "09AZ__az";

struct Regex {
  enum class Kind {
    kSequence,
    kChoice,
    kRepeat,
    kCharacter,
    // The next character is one of `characters`; or it is none of them, or the text ends.
    kAhead,
    kNotAhead,
    kTextStart,
    kTextEnd,
    kLineStart,
    kLineEnd,
    kWordBoundary,
    kNoWordBoundary,
  };
  static constexpr int kUnbounded = -1;

  Kind kind = Kind::kSequence;
  std::vector<Regex> parts;
  CodeSet characters;
  int least = 0, most = 0;
  bool is_lazy = false;
};

// The characters of a general category such as "Lu", or of "Space" or "Word". Empty for any other name.
using UnicodeClasses = std::optional<CodeSet> (*)(std::string_view name);

// Fails on a pattern that is not valid. The syntax is RE2's, without \p and \C. With `classes` it is Oniguruma's, as
// tokenizers have it, where look-aheads and possessive repeats may hold just one character.
Regex ParseRegex(std::string_view pattern, UnicodeClasses classes = nullptr);

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_ONNX_TEXT_REGEX_H_
