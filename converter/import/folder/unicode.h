// Unicode's data, as the tables that the text library reads. They go into the model, so a device needs none of its own.
#ifndef CONVERTER_IMPORT_FOLDER_UNICODE_H_
#define CONVERTER_IMPORT_FOLDER_UNICODE_H_

#include <map>

#include "converter/import/onnx/text/regex.h"
#include "runtime/extras/text/tables_generated.h"

namespace linnet::converter::folder {

namespace tables = text::tables;
using Replacements = std::map<std::string, std::string>;

std::string Utf8Of(int32_t code);
std::u32string CodesOf(std::string_view text);

// A general category such as "L" or "Nd", or "Space" or "Word". Empty for any other name.
std::optional<CodeSet> UnicodeClass(std::string_view name);

// Unicode's \w, which unlike Oniguruma's "Word" has the joiners.
CodeSet WordCharacters();
// What StripAccents removes, and what BertNormalizer does: marks as of Unicode 9, and classes as of Unicode 8.
CodeSet Accents();
CodeSet BertAccents();
CodeSet BertControls();

// Without `of_hangul`, syllables stay whole, which is enough if Compositions follow.
Replacements Decompositions(bool of_compatibility, bool of_hangul);
// Of a starter and the character after it.
Replacements Compositions();
Replacements LowerCases();

std::unique_ptr<tables::RangesT> CombiningClasses();
std::unique_ptr<tables::RangesT> CharacterKinds();
// Sets the classes and the breaks.
void DescribeGraphemeClusters(tables::StepT& step);

std::unique_ptr<tables::StringsT> StoredStrings(const std::vector<std::string>& strings);

}  // namespace linnet::converter::folder

#endif  // CONVERTER_IMPORT_FOLDER_UNICODE_H_
