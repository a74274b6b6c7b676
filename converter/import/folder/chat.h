// Turns a chat template into a table of what goes between two messages.
#ifndef CONVERTER_IMPORT_FOLDER_CHAT_H_
#define CONVERTER_IMPORT_FOLDER_CHAT_H_

#include "converter/import/folder/json.h"
#include "converter/import/folder/unicode.h"

namespace linnet::converter::folder {

// Null if the folder has no template. One that the table cannot reproduce gives only a refusal.
std::unique_ptr<tables::ChatT> ReadChat(const Path& folder);

}  // namespace linnet::converter::folder

#endif  // CONVERTER_IMPORT_FOLDER_CHAT_H_
