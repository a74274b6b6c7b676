// Unicode's one-to-one changes of case, from the C library. They go into the model, so a device needs no tables.
#ifndef CONVERTER_IMPORT_ONNX_TEXT_LETTER_CASE_H_
#define CONVERTER_IMPORT_ONNX_TEXT_LETTER_CASE_H_

#include <cstdint>
#include <utility>
#include <vector>

namespace linnet::converter {

enum class LetterCase { kLower, kUpper };

// Pairs of code points, in ascending order of the first.
using CodePairs = std::vector<std::pair<int32_t, int32_t>>;

// Each letter that has another form in that case, and that form.
CodePairs CaseChanges(LetterCase target);

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_ONNX_TEXT_LETTER_CASE_H_
