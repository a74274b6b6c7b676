// Reads the normalisation rules that SentencePiece compiles into its models.
#ifndef CONVERTER_IMPORT_FOLDER_CHARACTER_MAP_H_
#define CONVERTER_IMPORT_FOLDER_CHARACTER_MAP_H_

#include "converter/import/folder/unicode.h"

namespace linnet::converter::folder {

// Of a "precompiled_charsmap", in Base64: the rules whose keys have at most so many bytes.
Replacements ReadCharacterMap(std::string_view base64, size_t max_key_size);

}  // namespace linnet::converter::folder

#endif  // CONVERTER_IMPORT_FOLDER_CHARACTER_MAP_H_
