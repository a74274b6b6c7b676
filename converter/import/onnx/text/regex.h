// Regular expressions in RE2's syntax, as trees. Groups and laziness are dropped: they do not change what can match.
#ifndef CONVERTER_IMPORT_ONNX_TEXT_REGEX_H_
#define CONVERTER_IMPORT_ONNX_TEXT_REGEX_H_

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
};

// Fails on a pattern that is not valid. Unicode classes such as \p{L}, and \C, are not supported.
Regex ParseRegex(std::string_view pattern);

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_ONNX_TEXT_REGEX_H_
