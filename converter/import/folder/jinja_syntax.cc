#include "converter/import/folder/jinja_syntax.h"

#include <charconv>

#include "converter/import/folder/spelling.h"

namespace linnet::converter::folder {
namespace {

constexpr char kBlanks[] = " \t\n\r\v\f";

bool IsNameCharacter(char character) { return std::isalnum(static_cast<uint8_t>(character)) != 0 || character == '_'; }

// Where `end` first comes outside quotes and brackets.
size_t EndOfTag(std::string_view source, std::string_view end) {
  int depth = 0;
  char quote = 0;
  for (size_t at = 0; at < source.size(); ++at) {
    const char next = source[at];
    if (quote != 0) {
      at += next == '\\' ? 1 : 0;
      if (next == quote) quote = 0;
      continue;
    }
    if (depth == 0 && source.substr(at).starts_with(end)) return at;
    if (next == '"' || next == '\'') quote = next;
    depth += static_cast<int>(next == '{') - static_cast<int>(next == '}');
  }
  return std::string_view::npos;
}

// The texts and the tags, without nesting. A block tag takes the indentation before it and the newline after it.
std::vector<Statement> Tags(std::string_view source) {
  std::vector<Statement> tags;
  for (size_t done = 0; done < source.size();) {
    size_t start = done;
    while ((start = source.find('{', start)) != source.npos && source.substr(start + 1, 1).find_first_of("{%#") != 0)
      ++start;
    std::string& text = tags.emplace_back(Statement{"text", std::string(source.substr(done, start - done))}).source;
    if (start == source.npos) break;
    const char kind = source[start + 1];
    std::string_view inside = source.substr(start + 2);
    const size_t size = kind == '#' ? inside.find("#}") : EndOfTag(inside, kind == '{' ? "}}" : "%}");
    if (size == inside.npos) Fail("a tag is not closed");
    inside = inside.substr(0, size);
    const size_t indented = text.find_last_not_of(" \t") + 1, place = done + indented;
    if (inside.starts_with('-'))
      text.erase(text.find_last_not_of(kBlanks) + 1);
    else if (kind != '{' && !inside.starts_with('+') && (place == 0 || source[place - 1] == '\n'))
      text.erase(indented);
    done = start + size + 4;
    if (inside.ends_with('-'))
      done = source.find_first_not_of(kBlanks, done);
    else if (kind != '{' && !inside.ends_with('+') && source.substr(done).starts_with('\n'))
      ++done;
    if (inside.starts_with('-') || inside.starts_with('+')) inside.remove_prefix(1);
    if (inside.ends_with('-') || inside.ends_with('+')) inside.remove_suffix(1);
    if (kind == '{') tags.push_back({"print", std::string(inside)});
    if (kind != '%') continue;
    const std::string keyword = ExpressionParser(inside).Name();
    tags.push_back({keyword, std::string(inside.substr(inside.find(keyword) + keyword.size()))});
  }
  return tags;
}

// Takes the block's statements from `tags`, with its end.
void Nest(Statement& block, const std::string& end, std::span<Statement>& tags, int depth) {
  constexpr int kMaxDepth = 100;
  if (depth > kMaxDepth) Unsupported("its blocks nest too deeply");
  while (!tags.empty()) {
    Statement tag = std::move(tags.front());
    tags = tags.subspan(1);
    if (tag.keyword == end) return;
    if (tag.keyword == "elif" || tag.keyword == "else")
      return Nest(block.otherwise.emplace_back(std::move(tag)), end, tags, depth + 1);
    const bool opens = tag.keyword == "if" || tag.keyword == "for" || tag.keyword == "macro" ||
                       tag.keyword == "generation" || tag.keyword == "filter" ||
                       (tag.keyword == "set" && tag.source.find('=') == std::string::npos);
    if (opens) Nest(tag, "end" + tag.keyword, tags, depth + 1);
    block.body.push_back(std::move(tag));
  }
  if (!end.empty()) Fail("it lacks an ", end);
}

Expression Combined(std::string kind, Expression first, Expression second) {
  Expression both{std::move(kind)};
  both.operands.push_back(std::move(first));
  both.operands.push_back(std::move(second));
  return both;
}

}  // namespace

std::vector<Statement> ParseTemplate(std::string_view source) {
  std::string lines = ReplacedAll(ReplacedAll(source, "\r\n", "\n"), "\r", "\n");
  if (lines.ends_with('\n')) lines.pop_back();
  std::vector<Statement> all = Tags(lines);
  std::span tags(all);
  Statement whole;
  Nest(whole, "", tags, 0);
  if (!whole.otherwise.empty()) Fail("it has an else outside a block");
  return std::move(whole.body);
}

void ExpressionParser::SkipSpaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(kBlanks), rest_.size())); }

// It bounds the depth of the tree too.
void ExpressionParser::CountNode() {
  constexpr int kMaxNodes = 1000;
  if (++nodes_ > kMaxNodes) Unsupported("an expression is too long");
}

bool ExpressionParser::Take(std::string_view token) {
  SkipSpaces();
  if (!rest_.starts_with(token)) return false;
  const char next = rest_.size() > token.size() ? rest_[token.size()] : ' ';
  if (IsNameCharacter(token.back()) ? IsNameCharacter(next) : token == "=" && next == '=') return false;
  rest_.remove_prefix(token.size());
  return true;
}

void ExpressionParser::Expect(std::string_view token) {
  if (!Take(token)) Unsupported("it has ", Quoted(rest_.substr(0, 20)), " in the place of ", Quoted(token));
}

void ExpressionParser::ExpectEnd() {
  SkipSpaces();
  if (!rest_.empty()) Unsupported("Linnet cannot read its ", Quoted(rest_.substr(0, 20)));
}

std::string ExpressionParser::Name() {
  SkipSpaces();
  const std::string name(rest_.begin(), std::ranges::find_if_not(rest_, IsNameCharacter));
  if (name.empty()) Unsupported("it has ", Quoted(rest_.substr(0, 20)), " in the place of a name");
  rest_.remove_prefix(name.size());
  return name;
}

Expression ExpressionParser::Parse() {
  Expression value = Binary();
  if (!Take("if")) return value;
  Expression choice = Combined("if", std::move(value), Binary());
  choice.operands.push_back(Take("else") ? Parse() : Expression{"name", ""});
  return choice;
}

Expression ExpressionParser::Binary(size_t level) {
  // The loosest first.
  static const std::vector<std::vector<std::string>> levels{
      {"or"}, {"and"}, {"==", "!=", "<=", ">=", "<", ">", "in", "not in"}, {"+", "-"}, {"~"}, {"*", "//", "%"}};
  constexpr size_t kComparisons = 2;
  CountNode();
  if (level == levels.size()) return Unary();
  if (level == kComparisons && Take("not")) return {"not", {}, {Binary(level)}};
  Expression left = Binary(level + 1);
  for (int count = 0;; ++count) {
    const auto symbol = std::ranges::find_if(levels[level], [&](const std::string& token) { return Take(token); });
    if (symbol == levels[level].end()) return left;
    if (level == kComparisons && count > 0) Unsupported("it chains comparisons");
    left = Combined(*symbol, std::move(left), Binary(level + 1));
  }
}

std::vector<Expression> ExpressionParser::List(std::string_view end) {
  std::vector<Expression> items;
  while (!Take(end)) {
    items.push_back(Parse());
    if (end == "}" && Take(":")) items.push_back(Parse());
    if (items.back().kind == "name" && Take("=")) items.back() = {"=", items.back().value, {Parse()}};
    if (Take(",")) continue;
    Expect(end);
    break;
  }
  return items;
}

Expression ExpressionParser::Unary() {
  Expression value = Take("-") ? Combined("-", {"literal", 0}, Postfix(Primary())) : Postfix(Primary());
  for (bool is_filter = false; (is_filter = Take("|")) || Take("is");) {
    CountNode();
    const bool is_negated = !is_filter && Take("not");
    Expression applied{is_filter ? "|" : "is", Name()};
    if (Take("(")) applied.operands = List(")");
    applied.operands.insert(applied.operands.begin(), std::move(value));
    value = is_negated ? Expression{"not", {}, {std::move(applied)}} : std::move(applied);
  }
  return value;
}

Expression ExpressionParser::Postfix(Expression subject) {
  for (;; CountNode()) {
    if (Take(".")) {
      subject = Combined("[", std::move(subject), {"literal", Name()});
    } else if (Take("[")) {
      subject = Subscript(std::move(subject));
    } else if (Take("(")) {
      Expression call{"(", {}, List(")")};
      call.operands.insert(call.operands.begin(), std::move(subject));
      subject = std::move(call);
    } else {
      return subject;
    }
  }
}

Expression ExpressionParser::Subscript(Expression subject) {
  Expression indexed{"["};
  indexed.operands.push_back(std::move(subject));
  do {
    SkipSpaces();
    indexed.operands.push_back(rest_.starts_with(':') || rest_.starts_with(']') ? Expression{"literal"} : Parse());
  } while (Take(":"));
  Expect("]");
  if (indexed.operands.size() > 2) indexed.kind = "slice";
  return indexed;
}

Expression ExpressionParser::Primary() {
  if (Take("[")) return {"list", {}, List("]")};
  if (Take("{")) return {"dict", {}, List("}")};
  if (Take("(")) {
    std::vector<Expression> items = List(")");
    return items.size() == 1 ? std::move(items[0]) : Expression{"list", {}, std::move(items)};
  }
  if (rest_.starts_with('"') || rest_.starts_with('\'')) return {"literal", String()};
  const std::string name = Name();
  if (name == "true" || name == "True" || name == "false" || name == "False") return {"literal", name.size() == 4};
  if (name == "none" || name == "None") return {"literal"};
  int32_t number = 0;
  const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), number);
  if (end == name.data()) return {"name", name};
  if (error != std::errc() || *end != '\0' || rest_.starts_with('.'))
    Unsupported("it has a number that is not a small whole one");
  return {"literal", number};
}

// Neighbouring strings are one.
std::string ExpressionParser::String() {
  constexpr std::string_view kEscapes = "nrt\\'\"", kMeanings = "\n\r\t\\'\"";
  std::string text;
  for (; rest_.starts_with('"') || rest_.starts_with('\''); SkipSpaces()) {
    size_t at = 1;
    for (; at + 1 < rest_.size() && rest_[at] != rest_[0]; ++at) {
      const size_t escape = rest_[at] == '\\' ? kEscapes.find(rest_[++at]) : kEscapes.size();
      if (escape == kEscapes.npos) Unsupported("it has the escape ", Quoted(rest_.substr(at - 1, 2)));
      text += escape < kEscapes.size() ? kMeanings[escape] : rest_[at];
    }
    rest_.remove_prefix(std::min(at + 1, rest_.size()));
  }
  return text;
}

}  // namespace linnet::converter::folder
