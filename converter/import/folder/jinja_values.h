// What the operators, filters, tests and methods of a chat template do. A template is rendered only with placeholders
// for messages, so whatever would look inside one is refused.
#ifndef CONVERTER_IMPORT_FOLDER_JINJA_VALUES_H_
#define CONVERTER_IMPORT_FOLDER_JINJA_VALUES_H_

#include "converter/import/folder/json.h"

namespace linnet::converter::folder {

using Arguments = std::vector<Json>;

// A placeholder is a message's number between the first two. A format for today's date is between the others.
inline constexpr char kPlaceholderStart = '\1', kPlaceholderEnd = '\4', kDateStart = '\2', kDateEnd = '\3';

Json Undefined();
bool IsTrue(const Json& value);
std::string Printed(const Json& value);
std::string Stripped(const std::string& text);

// "[" indexes.
Json ApplyOperator(const std::string& symbol, const Json& left, const Json& right);
// The subject is the first of the arguments.
Json ApplySlice(Arguments arguments);
Json ApplyFilter(const std::string& name, const Arguments& arguments);
Json ApplyMethod(const std::string& name, const Arguments& arguments);
bool ApplyTest(const std::string& name, const Json& value);

}  // namespace linnet::converter::folder

#endif  // CONVERTER_IMPORT_FOLDER_JINJA_VALUES_H_
