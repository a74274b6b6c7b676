// Reads a tokenizer.json.
#ifndef CONVERTER_IMPORT_FOLDER_TOKENIZER_H_
#define CONVERTER_IMPORT_FOLDER_TOKENIZER_H_

#include "converter/import/folder/json.h"
#include "converter/import/folder/unicode.h"

namespace linnet::converter::folder {

// Its settings for padding and truncation are left out.
std::unique_ptr<tables::TokenizerT> ReadTokenizer(const Path& path);

}  // namespace linnet::converter::folder

#endif  // CONVERTER_IMPORT_FOLDER_TOKENIZER_H_
