// Turns the normalisers and pre-tokenizers of a tokenizer.json into the few steps that the text library has.
#ifndef CONVERTER_IMPORT_FOLDER_STEPS_H_
#define CONVERTER_IMPORT_FOLDER_STEPS_H_

#include "converter/import/folder/json.h"
#include "converter/import/folder/unicode.h"

namespace linnet::converter::folder {

// The parts of a component, which may be null or a Sequence, in their order. `list` names a Sequence's.
std::vector<const Json*> PartsOf(const Json& component, const char* list);

// Each refuses by name what it does not know.
void ReadNormalizer(const Json& component, tables::TokenizerT& tokenizer);
void ReadPieceNormalizer(const Json& component, tables::TokenizerT& tokenizer);
void ReadPreTokenizer(const Json& component, tables::TokenizerT& tokenizer);

// Of a Metaspace: "always", "first" or "never".
std::string PrependSchemeOf(const Json& metaspace);

}  // namespace linnet::converter::folder

#endif  // CONVERTER_IMPORT_FOLDER_STEPS_H_
