#include "converter/import/onnx/text/letter_case.h"

#include <locale>
#include <stdexcept>

#include "converter/ir/failure.h"

namespace linnet::converter {
namespace {

// Only the first two planes have letters with case.
constexpr wchar_t kEndOfCasedLetters = 0x20000;

std::locale UnicodeLocale() {
  try {
    return std::locale("C.UTF-8");
  } catch (const std::runtime_error&) {
    Unsupported("changing the case of text needs the C.UTF-8 locale, which this system lacks");
  }
}

}  // namespace

CodePairs CaseChanges(LetterCase target) {
  const std::locale locale = UnicodeLocale();
  const auto& letters = std::use_facet<std::ctype<wchar_t>>(locale);
  CodePairs changes;
  for (wchar_t code = 0; code < kEndOfCasedLetters; ++code) {
    const wchar_t changed = target == LetterCase::kLower ? letters.tolower(code) : letters.toupper(code);
    if (changed != code) changes.emplace_back(code, changed);
  }
  return changes;
}

}  // namespace linnet::converter
