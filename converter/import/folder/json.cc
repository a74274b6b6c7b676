#include "converter/import/folder/json.h"

#include "base/port/system.h"

namespace linnet::converter::folder {

std::string ReadText(const Path& path) {
  if (!exists(path)) return "";
  const SharedBytes file = OrThrow(MapFile(path.string()));
  const std::string_view text(reinterpret_cast<const char*>(file.bytes.data()), file.bytes.size());
  return std::string(text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0));
}

Json ReadJson(const Path& path) {
  // Copying and comparing recurse.
  constexpr int kMaxDepth = 64;
  Json json;
  if (!exists(path)) return json;
  Reading(path, [&] {
    const std::string text = ReadText(path);
    if (text.starts_with("version https://git-lfs"))
      Fail("it is a Git LFS pointer; fetch the file with `git lfs pull`");
    json = Json::parse(text);
    for (std::vector<std::pair<const Json*, int>> pending{{&json, 0}}; !pending.empty();) {
      const auto [value, depth] = pending.back();
      pending.pop_back();
      if (depth > kMaxDepth) Unsupported("it nests more than ", kMaxDepth, " levels");
      for (const Json& part : *value) {
        if (part.is_structured()) pending.emplace_back(&part, depth + 1);
      }
    }
  });
  return json;
}

const Json& Field(const Json& object, const std::string& name) {
  static const Json null;
  const auto found = object.find(name);
  return found == object.end() ? null : *found;
}

std::string TextAt(const Json& object, const std::string& name, const char* otherwise) {
  const Json& value = Field(object, name);
  if (value.is_null() && otherwise) return otherwise;
  if (!value.is_string()) Fail(Quoted(name), " is missing, or is no string");
  return value.get<std::string>();
}

double NumberAt(const Json& object, const std::string& name, std::optional<double> otherwise) {
  const Json& value = Field(object, name);
  if (value.is_null() && otherwise) return *otherwise;
  if (!value.is_number()) Fail(Quoted(name), " is missing, or is no number");
  return value.get<double>();
}

bool FlagAt(const Json& object, const std::string& name, bool otherwise) {
  const Json& value = Field(object, name);
  if (!value.is_null() && !value.is_boolean()) Fail(Quoted(name), " is neither true nor false");
  return value.is_null() ? otherwise : value.get<bool>();
}

int32_t IdOf(const Json& number) {
  // The largest vocabularies have a sixteenth of that.
  constexpr uint64_t kMaxId = 1 << 22;
  if (!number.is_number_unsigned() || number.get<uint64_t>() > kMaxId)
    Fail("a token's id is missing, or is not from 0 to ", kMaxId);
  return number.get<int32_t>();
}

std::vector<int32_t> IdsOf(const Json& value) {
  std::vector<int32_t> ids;
  for (const Json& id : value) ids.push_back(IdOf(id));
  return ids;
}

void Reading(const Path& path, const std::function<void()>& action) {
  InFile(path.string(), [&] {
    try {
      action();
    } catch (const Json::exception& problem) {
      const std::string_view message = problem.what();
      Fail(message.substr(message.find(']') + 2));
    }
  });
}

}  // namespace linnet::converter::folder
