// How a tokenizer.json spells its tokens, and what its decoder makes of them.
#ifndef CONVERTER_IMPORT_FOLDER_SPELLING_H_
#define CONVERTER_IMPORT_FOLDER_SPELLING_H_

#include "converter/import/folder/steps.h"

namespace linnet::converter::folder {

// The bytes that the letters of a byte-level token stand for. Empty if it has another character.
std::optional<std::string> BytesOfLetters(std::string_view token);
// As in "<0x0A>".
std::string ByteToken(int byte);

std::string ReplacedAll(std::string_view text, std::string_view from, std::string_view to);

// Turns each token into its part of a decoded text, and returns how the first one differs.
tables::FirstToken Decode(const Json& decoder, std::vector<std::string>& tokens);

}  // namespace linnet::converter::folder

#endif  // CONVERTER_IMPORT_FOLDER_SPELLING_H_
