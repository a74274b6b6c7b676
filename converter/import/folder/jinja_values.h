// What the operators, filters, tests and methods of a chat template do. A template is rendered only with placeholders
// for messages, so a search inside one is noted, and whatever else would look inside is refused.
#ifndef CONVERTER_IMPORT_FOLDER_JINJA_VALUES_H_
#define CONVERTER_IMPORT_FOLDER_JINJA_VALUES_H_

#include <set>

#include "converter/import/folder/json.h"

namespace linnet::converter::folder {

using Arguments = std::vector<Json>;

// A placeholder is a message's number between the first two. A format for today's date is between the others.
inline constexpr char kPlaceholderStart = '\1', kPlaceholderEnd = '\4', kDateStart = '\2', kDateEnd = '\3';

// A placeholder's number, and a text that was looked for in it. The result holds only for a message without that text.
using Searches = std::set<std::pair<char, std::string>>;

inline constexpr std::string_view kSpaces = " \t\n\r\v\f";

Json Undefined();
bool IsTrue(const Json& value);
std::string Printed(const Json& value);
// Without those characters at its start and at its end.
std::string Stripped(std::string_view text, std::string_view start = kSpaces, std::string_view end = kSpaces);

// "[" indexes.
Json ApplyOperator(const std::string& symbol, const Json& left, const Json& right, Searches& searches);
// The subject is the first of the arguments.
Json ApplySlice(Arguments arguments);
Json ApplyFilter(const std::string& name, const Arguments& arguments, Searches& searches);
Json ApplyMethod(const std::string& name, const Arguments& arguments, Searches& searches);
bool ApplyTest(const std::string& name, const Json& value);

}  // namespace linnet::converter::folder

#endif  // CONVERTER_IMPORT_FOLDER_JINJA_VALUES_H_
