// Renders a chat template.
#ifndef CONVERTER_IMPORT_FOLDER_JINJA_H_
#define CONVERTER_IMPORT_FOLDER_JINJA_H_

#include "converter/import/folder/jinja_syntax.h"
#include "converter/import/folder/jinja_values.h"

namespace linnet::converter::folder {

// Empty if the template raises an exception. Fails if it needs what Linnet lacks. `variables` is an object.
std::optional<std::string> Render(const std::vector<Statement>& statements, const Json& variables, Searches& searches);

}  // namespace linnet::converter::folder

#endif  // CONVERTER_IMPORT_FOLDER_JINJA_H_
