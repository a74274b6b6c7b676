#include "converter/import/folder/jinja_values.h"

#include "converter/import/folder/spelling.h"

namespace linnet::converter::folder {
namespace {

// Each is far beyond what a template needs, and keeps one from growing without end.
constexpr size_t kMaxTextSize = 1 << 16, kMaxListSize = 1 << 8;

const std::string& StringOf(const Json& value) { return value.get_ref<const std::string&>(); }
bool IsEmptyText(const Json& value) { return value.is_string() && StringOf(value).empty(); }

[[noreturn]] void DependsOnText() { Unsupported("what it writes depends on the text of a message"); }

// `value`, which is about to be looked into.
const Json& Inspected(const Json& value) {
  if (value.is_string() &&
      StringOf(value).find_first_of(std::string{kPlaceholderStart, kDateStart}) != std::string::npos)
    DependsOnText();
  if (value.is_structured()) std::ranges::for_each(value, Inspected);
  return value;
}

// The string `wanted`, which is about to be looked for in `text`.
const std::string& Sought(const Json& wanted, std::string_view text, Searches& searches) {
  // Ordinary messages could have a shorter one.
  constexpr size_t kMinKeywordSize = 4;
  const std::string& keyword = StringOf(Inspected(wanted));
  if (text.find(kDateStart) != text.npos) Unsupported("what it writes depends on the date");
  for (size_t at = 0; (at = text.find(kPlaceholderStart, at)) != text.npos; ++at) {
    if (keyword.size() < kMinKeywordSize || Stripped(keyword) != keyword ||
        keyword.find_first_of("\n\v") != keyword.npos)
      DependsOnText();
    // No match may lie partly in the message.
    const std::string before = Stripped(text.substr(0, at), "", "\n\v"),
                      after = Stripped(text.substr(at).substr(3), "\n\v", "");
    if ((!before.empty() && keyword.find(before.back()) < keyword.size() - 1) ||
        (!after.empty() && (after[0] == kPlaceholderStart || keyword.find(after[0], 1) != keyword.npos)))
      DependsOnText();
    searches.emplace(text[at + 1], keyword);
  }
  return keyword;
}

Json SplitAt(std::string_view text, std::string_view separator) {
  Json parts = Json::array();
  for (size_t at = 0; (at = text.find(separator)) != text.npos; text.remove_prefix(at + separator.size())) {
    parts.push_back(text.substr(0, at));
    if (parts.size() > kMaxListSize) Unsupported("it makes too long a list");
  }
  parts.push_back(text);
  return parts;
}

// An empty message is tried apart.
bool AreEqual(const Json& left, const Json& right) {
  if (left.type() == right.type() && !IsEmptyText(left) && !IsEmptyText(right))
    return left.is_discarded() || Inspected(left) == Inspected(right);
  if (left.is_boolean() && right.is_number()) return right == static_cast<int>(left.get<bool>());
  return right.is_boolean() && left.is_number() ? AreEqual(right, left) : left == right;
}

bool Contains(const Json& whole, const Json& part, Searches& searches) {
  if (whole.is_string()) return StringOf(whole).find(Sought(part, StringOf(whole), searches)) != std::string::npos;
  if (whole.is_object()) return Inspected(part).is_string() && whole.contains(StringOf(part));
  if (whole.is_discarded()) return false;
  return std::ranges::any_of(whole.get_ref<const Json::array_t&>(),
                             [&](const Json& item) { return AreEqual(item, part); });
}

Json Indexed(const Json& whole, const Json& key) {
  if (whole.is_discarded()) Unsupported("it reads a part of what is undefined");
  if (whole.is_object() && Inspected(key).is_string())
    return whole.contains(StringOf(key)) ? whole[StringOf(key)] : Undefined();
  if (whole.is_string() && key.is_number()) Unsupported("it takes a text apart");
  if (!whole.is_array() || !key.is_number()) return Undefined();
  const int64_t index = key.get<int64_t>() + (key < 0 ? std::ssize(whole) : 0);
  return index >= 0 && index < std::ssize(whole) ? whole[index] : Undefined();
}

Json Joined(const std::string& left, const std::string& right) {
  if (left.size() + right.size() > kMaxTextSize) Unsupported("it makes too long a text");
  return left + right;
}

Json Calculated(const std::string& symbol, int64_t left, int64_t right) {
  if (std::max(std::abs(left), std::abs(right)) > INT32_MAX) Unsupported("it makes too large a number");
  if (symbol == "+" || symbol == "-") return symbol == "+" ? left + right : left - right;
  if (symbol == "*") return left * right;
  if (symbol == "<" || symbol == ">=") return (left < right) == (symbol == "<");
  if (symbol == ">" || symbol == "<=") return (left > right) == (symbol == ">");
  if (right == 0) Unsupported("it divides by 0");
  const int64_t rest = (left % right + right) % right;
  return symbol == "%" ? rest : (left - rest) / right;
}

}  // namespace

Json Undefined() { return Json::value_t::discarded; }

bool IsTrue(const Json& value) {
  if (value.is_binary()) return true;
  if (value.is_string()) return !StringOf(value).empty();
  return value.is_structured() ? !value.empty()
         : value.is_boolean()  ? value.get<bool>()
                               : value.is_number() && value != 0;
}

std::string Printed(const Json& value) {
  if (value.is_structured() || value.is_binary()) Unsupported("it prints a list, a dictionary or a namespace");
  if (value.is_boolean()) return IsTrue(value) ? "True" : "False";
  if (value.is_number()) return StrCat(value.get<int64_t>());
  return value.is_string() ? StringOf(value) : value.is_null() ? "None" : "";
}

std::string Stripped(std::string_view text, std::string_view start, std::string_view end) {
  text = text.substr(0, text.find_last_not_of(end) + 1);
  return std::string(text.substr(std::min(text.find_first_not_of(start), text.size())));
}

Json ApplyOperator(const std::string& symbol, const Json& left, const Json& right, Searches& searches) {
  if (symbol == "[") return Indexed(left, right);
  if (symbol == "==" || symbol == "!=") return AreEqual(left, right) == (symbol == "==");
  if (symbol == "in" || symbol == "not in") return Contains(right, left, searches) == (symbol == "in");
  if (symbol == "~") return Joined(Printed(left), Printed(right));
  if (symbol == "+" && left.is_string()) return Joined(StringOf(left), StringOf(right));
  if (symbol != "+" || !left.is_array()) return Calculated(symbol, left.get<int64_t>(), right.get<int64_t>());
  Json both = left;
  for (const Json& item : right.get_ref<const Json::array_t&>()) both.push_back(item);
  if (both.size() > kMaxListSize) Unsupported("it makes too long a list");
  return both;
}

Json ApplySlice(Arguments arguments) {
  arguments.resize(4);
  if (!Inspected(arguments[0].is_string() ? arguments[0] : Json()).is_null()) Unsupported("it takes a text apart");
  const auto& items = arguments[0].get_ref<const Json::array_t&>();
  const int64_t size = std::ssize(items), step = arguments[3].is_null() ? 1 : arguments[3].get<int64_t>(),
                low = step < 0 ? -1 : 0;
  if (step == 0) Unsupported("a slice has the step 0");
  const auto place = [&](const Json& given, int64_t otherwise) {
    return given.is_null() ? otherwise : std::clamp(given.get<int64_t>() + (given < 0 ? size : 0), low, size + low);
  };
  Json part = Json::array();
  const int64_t end = place(arguments[2], step < 0 ? -1 : size);
  for (int64_t i = place(arguments[1], step < 0 ? size - 1 : 0); step < 0 ? i > end : i < end; i += step)
    part.push_back(items[i]);
  return part;
}

Json ApplyFilter(const std::string& name, const Arguments& arguments, Searches& searches) {
  const Json& subject = arguments[0];
  const size_t count = arguments.size() - 1;
  if (name == "trim" && count == 0) return Stripped(Printed(subject));
  if (name == "string") return Printed(subject);
  if (name == "join" && subject.is_array() && count <= 1) {
    Json text = "";
    for (size_t i = 0; i < subject.size(); ++i)
      text = Joined(StringOf(text), (i > 0 && count > 0 ? Printed(arguments[1]) : "") + Printed(subject[i]));
    return text;
  }
  if (name == "list" && subject.is_array()) return subject;
  if ((name == "first" || name == "last") && subject.is_array()) return Indexed(subject, name == "first" ? 0 : -1);
  if (name == "length" && subject.is_string()) return CodesOf(StringOf(Inspected(subject))).size();
  if (name == "length" && (subject.is_structured() || subject.is_discarded()))
    return subject.is_discarded() ? 0 : subject.size();
  if (name == "default" && count > 0)
    return subject.is_discarded() || (count > 1 && IsTrue(arguments[2]) && !IsTrue(subject)) ? arguments[1] : subject;
  if (name == "selectattr" && count == 3 &&
      (arguments[2] == "equalto" || arguments[2] == "eq" || arguments[2] == "==")) {
    Json chosen = Json::array();
    for (const Json& item : subject.get_ref<const Json::array_t&>()) {
      if (AreEqual(Indexed(item, arguments[1]), arguments[3])) chosen.push_back(item);
    }
    return chosen;
  }
  if (name == "upper" || name == "lower" || name == "capitalize" || name == "title" || name == "replace")
    return ApplyMethod(name, arguments, searches);
  Unsupported("Linnet does not have the filter ", Quoted(name), ", or not with those arguments");
}

Json ApplyMethod(const std::string& name, const Arguments& arguments, Searches& searches) {
  const size_t count = arguments.size() - 1;
  if (name == "get" && arguments[0].is_object() && count > 0) {
    const Json found = Indexed(arguments[0], arguments[1]);
    return !found.is_discarded() ? found : count > 1 ? arguments[2] : Json();
  }
  std::string text = arguments[0].is_string() ? StringOf(arguments[0]) : "";
  if (arguments[0].is_string()) {
    const auto sought = [&] { return Sought(arguments[1], text, searches); };
    if ((name == "strip" || name == "lstrip" || name == "rstrip") && (count == 0 || arguments[1] == "\n")) {
      const std::string_view characters = count == 0 ? kSpaces : "\n";
      return Stripped(text, name == "rstrip" ? "" : characters, name == "lstrip" ? "" : characters);
    }
    if (name == "startswith" && count == 1) return text.starts_with(sought());
    if (name == "endswith" && count == 1) return text.ends_with(sought());
    if (name == "split" && count == 1 && !IsEmptyText(arguments[1])) return SplitAt(text, sought());
    if (name == "replace" && count == 2 && !IsEmptyText(arguments[1]))
      return Joined(ReplacedAll(text, sought(), StringOf(arguments[2])), "");
  }
  std::ranges::for_each(arguments, Inspected);
  // Templates change the case of roles.
  const bool is_word =
      !text.empty() && std::ranges::all_of(text, [](char letter) { return letter >= 'a' && letter <= 'z'; });
  if (!is_word || (name != "upper" && name != "lower" && name != "capitalize" && name != "title"))
    Unsupported("Linnet does not have the method ", Quoted(name), ", or not with those arguments");
  for (char& letter : std::span(text).first(name == "upper" ? text.size() : name == "lower" ? 0 : 1))
    letter += 'A' - 'a';
  return text;
}

bool ApplyTest(const std::string& name, const Json& value) {
  if (name == "defined" || name == "undefined") return value.is_discarded() == (name == "undefined");
  if (name == "true" || name == "false") return value.is_boolean() && IsTrue(value) == (name == "true");
  if (name == "none") return value.is_null();
  if (name == "string") return value.is_string();
  if (name == "mapping") return value.is_object();
  if (name == "boolean") return value.is_boolean();
  if (name == "number") return value.is_number() || value.is_boolean();
  if (name == "iterable" || name == "sequence")
    return value.is_structured() || value.is_string() || value.is_discarded();
  if (name == "odd" || name == "even") return (value.get<int64_t>() % 2 != 0) == (name == "odd");
  Unsupported("Linnet does not have the test ", Quoted(name));
}

}  // namespace linnet::converter::folder
