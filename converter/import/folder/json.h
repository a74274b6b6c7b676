// A publisher's JSON files, in which a null means the same as a field that is left out.
#ifndef CONVERTER_IMPORT_FOLDER_JSON_H_
#define CONVERTER_IMPORT_FOLDER_JSON_H_

#include <filesystem>
#include <nlohmann/json.hpp>

#include "converter/ir/failure.h"

namespace linnet::converter::folder {

using Json = nlohmann::json;
using Path = std::filesystem::path;

// Without a byte order mark. A file that is not there is empty.
std::string ReadText(const Path& path);
// A file that is not there is null.
Json ReadJson(const Path& path);

// Null if `object` lacks it.
const Json& Field(const Json& object, const std::string& name);

// These fail on a value of another type, and without a default also on a null.
std::string TextAt(const Json& object, const std::string& name, const char* otherwise = nullptr);
double NumberAt(const Json& object, const std::string& name, std::optional<double> otherwise = std::nullopt);
bool FlagAt(const Json& object, const std::string& name, bool otherwise = false);
int32_t IdOf(const Json& number);
// Of a list, of one id, or of a null.
std::vector<int32_t> IdsOf(const Json& value);

// Runs `action`, and names the file in its failure.
void Reading(const Path& path, const std::function<void()>& action);

}  // namespace linnet::converter::folder

#endif  // CONVERTER_IMPORT_FOLDER_JSON_H_
