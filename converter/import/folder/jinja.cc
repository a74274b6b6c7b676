#include "converter/import/folder/jinja.h"

#include <list>
#include <ranges>

namespace linnet::converter::folder {
namespace {

struct Raised : std::exception {};

class Renderer {
 public:
  Renderer(const Json& variables, Searches& searches) : searches_(searches) {
    scopes_.push_back(variables);
    // Templates ask whether it is defined.
    scopes_.back()["strftime_now"] = true;
  }

  std::string Text(const std::vector<Statement>& statements) {
    std::string outer = std::exchange(text_, "");
    Run(statements);
    return std::exchange(text_, std::move(outer));
  }

 private:
  enum class Flow { kOn, kContinue, kBreak };

  // Counts the work of one rendering, and its depth while it lives.
  class Step {
   public:
    explicit Step(Renderer& owner) : owner_(owner) {
      constexpr int kMaxSteps = 50'000, kMaxDepth = 400;
      constexpr size_t kMaxText = 1 << 18;
      if (++owner.steps_ > kMaxSteps || ++owner.depth_ > kMaxDepth || owner.text_.size() > kMaxText)
        Unsupported("it takes too much work");
    }
    Step(const Step&) = delete;
    Step& operator=(const Step&) = delete;
    ~Step() { --owner_.depth_; }

   private:
    Renderer& owner_;
  };

  Flow Run(const std::vector<Statement>& statements) {
    for (const Statement& statement : statements) {
      if (const Flow flow = Run(statement); flow != Flow::kOn) return flow;
    }
    return Flow::kOn;
  }

  Flow Run(const Statement& statement) {
    const Step step(*this);
    const std::string& keyword = statement.keyword;
    ExpressionParser parser(statement.source);
    if (keyword == "break" || keyword == "continue") return keyword == "break" ? Flow::kBreak : Flow::kContinue;
    if (keyword == "else" || keyword == "generation") return Run(statement.body);
    if (keyword == "if" || keyword == "elif") return Run(IsTrue(Rest(parser)) ? statement.body : statement.otherwise);
    if (keyword == "text")
      text_ += statement.source;
    else if (keyword == "print")
      text_ += Printed(Rest(parser));
    else if (keyword == "set")
      Assign(statement, parser);
    else if (keyword == "for")
      Loop(statement, parser);
    else if (keyword == "macro")
      macros_[parser.Name()] = &statement;
    else
      Unsupported("Linnet does not have the tag ", Quoted(keyword));
    return Flow::kOn;
  }

  Json Rest(ExpressionParser& parser) {
    const Expression expression = parser.Parse();
    parser.ExpectEnd();
    return Evaluate(expression);
  }

  Json* Find(const std::string& name) {
    for (Json& scope : std::views::reverse(scopes_)) {
      if (scope.contains(name)) return &scope[name];
    }
    return nullptr;
  }

  void Assign(const Statement& statement, ExpressionParser& parser) {
    const std::string name = parser.Name(), field = parser.Take(".") ? parser.Name() : "";
    const bool is_block = !parser.Take("=");
    if (is_block) parser.ExpectEnd();
    Json value = is_block ? Json(Text(statement.body)) : Rest(parser);
    Json* owner = field.empty() ? &scopes_.back() : Find(name) ? NamespaceOf(*Find(name)) : nullptr;
    if (!owner) Unsupported("it sets a field of ", Quoted(name), ", which is no namespace");
    CheckSize(value);
    (*owner)[field.empty() ? name : field] = std::move(value);
  }

  // Namespaces are shared, so a value holds just the index of one. Null for any other value.
  Json* NamespaceOf(const Json& value) {
    return value.is_binary() ? &namespaces_[value.get_binary().subtype()] : nullptr;
  }

  // Lists of lists could double with each assignment.
  void CheckSize(const Json& value) {
    const Step step(*this);
    for (const Json& part : value) {
      if (value.is_structured()) CheckSize(part);
    }
  }

  void Loop(const Statement& statement, ExpressionParser& parser) {
    const std::string name = parser.Name();
    parser.Expect("in");
    const Json given = Evaluate(parser.Binary());
    const Expression filter = parser.Take("if") ? parser.Binary() : Expression{"literal", true};
    parser.ExpectEnd();
    if (!given.is_array() && !given.is_discarded()) Unsupported("it loops over what is no list");
    Json& scope = scopes_.emplace_back();
    Json items = Json::array();
    for (size_t i = 0; given.is_array() && i < given.size(); ++i) {
      scope[name] = given[i];
      if (IsTrue(Evaluate(filter))) items.push_back(given[i]);
    }
    for (int64_t i = 0, count = std::ssize(items); i < count; ++i) {
      scope = Json::object();
      scope[name] = items[i];
      Json& loop = scope["loop"];
      for (const auto& [field, number] : {std::pair("index0", i),
                                          {"index", i + 1},
                                          {"length", count},
                                          {"revindex", count - i},
                                          {"revindex0", count - i - 1}})
        loop[field] = number;
      loop["first"] = i == 0;
      loop["last"] = i + 1 == count;
      if (i > 0) loop["previtem"] = items[i - 1];
      if (i + 1 < count) loop["nextitem"] = items[i + 1];
      if (Run(statement.body) == Flow::kBreak) break;
    }
    scopes_.pop_back();
    if (items.empty()) Run(statement.otherwise);
  }

  // The trial conversations are short, so they would not show what happens at the tenth message.
  static const Json& Probed(const Json& literal) {
    constexpr int kMaxNumber = 4;
    if (literal.is_number() && literal > kMaxNumber)
      Unsupported("it has the number ", Printed(literal), ", so it may treat long chats apart");
    return literal;
  }

  Json Evaluate(const Expression& expression) {
    const Step step(*this);
    const auto& [kind, value, operands] = expression;
    if (kind == "literal") return Probed(value);
    if (kind == "name") return Find(Printed(value)) ? *Find(Printed(value)) : Undefined();
    if (kind == "not") return !IsTrue(Evaluate(operands[0]));
    if (kind == "if") return Evaluate(operands[IsTrue(Evaluate(operands[1])) ? 0 : 2]);
    if (kind == "(") return Call(operands[0], std::span(operands).subspan(1));
    if (kind == "and" || kind == "or") {
      const Json left = Evaluate(operands[0]);
      return IsTrue(left) == (kind == "or") ? left : Evaluate(operands[1]);
    }
    if ((kind == ">" || kind == "==" || kind == "!=") && operands[0].kind == "|" && operands[0].value == "length" &&
        operands[1].kind == "literal" && operands[1].value == 0) {
      // Whether a message is empty does not depend on the rest of its text.
      const Json subject = Evaluate(operands[0].operands[0]);
      if (subject.is_string()) return IsTrue(subject) != (kind == "==");
    }
    Arguments arguments = EvaluateAll(operands);
    if (kind == "[" && NamespaceOf(arguments[0]))
      return ApplyOperator(kind, *NamespaceOf(arguments[0]), arguments[1], searches_);
    if (kind == "list") return arguments;
    if (kind == "slice") return ApplySlice(arguments);
    if (kind == "|") return ApplyFilter(Printed(value), arguments, searches_);
    if (kind == "is") return ApplyTest(Printed(value), arguments[0]);
    if (kind == "=") Unsupported("Linnet does not have the argument ", Quoted(Printed(value)), " there");
    if (kind != "dict") return ApplyOperator(kind, arguments[0], arguments[1], searches_);
    Json entries = Json::object();
    for (size_t i = 0; i + 1 < arguments.size(); i += 2) entries[arguments[i].get<std::string>()] = arguments[i + 1];
    return entries;
  }

  Arguments EvaluateAll(std::span<const Expression> expressions) {
    Arguments values;
    for (const Expression& expression : expressions) values.push_back(Evaluate(expression));
    return values;
  }

  Json Call(const Expression& callee, std::span<const Expression> given) {
    if (callee.kind == "[") {
      Arguments arguments = EvaluateAll(given);
      arguments.insert(arguments.begin(), Evaluate(callee.operands[0]));
      return ApplyMethod(Printed(callee.operands[1].value), arguments, searches_);
    }
    const std::string name = callee.kind == "name" ? Printed(callee.value) : "";
    if (name == "raise_exception") throw Raised();
    if (macros_.contains(name)) return Expand(*macros_[name], given);
    if (name == "namespace") {
      namespaces_.push_back(Bound({}, given));
      return Json::binary({}, namespaces_.size() - 1);
    }
    const Arguments arguments = EvaluateAll(given);
    if (name == "strftime_now" && arguments.size() == 1) return DateMarker(Printed(arguments[0]));
    if (name != "range" || arguments.empty() || arguments.size() > 3)
      Unsupported("Linnet does not have the function ", Quoted(name));
    const int64_t end = arguments[arguments.size() > 1 ? 1 : 0].get<int64_t>(),
                  stride = arguments.size() > 2 ? arguments[2].get<int64_t>() : 1;
    Json numbers = Json::array();
    for (int64_t i = arguments.size() > 1 ? arguments[0].get<int64_t>() : 0; stride < 0 ? i > end : i < end;
         i += stride) {
      const Step step(*this);
      numbers.push_back(i);
    }
    return numbers;
  }

  static std::string DateMarker(const std::string& format) {
    for (size_t at = 0; (at = format.find('%', at)) != std::string::npos; at += 2) {
      if (format.substr(at + 1, 1).find_first_of("dmbBY") != 0) Unsupported("it writes the time as ", Quoted(format));
    }
    return kDateStart + format + kDateEnd;
  }

  // A parameter is a name, or a keyword with its default.
  Json Bound(std::span<const Expression> parameters, std::span<const Expression> given) {
    Json bound = Json::object();
    for (const Expression& parameter : parameters)
      bound[Printed(parameter.value)] = parameter.kind == "=" ? Evaluate(parameter.operands[0]) : Undefined();
    for (size_t i = 0; i < given.size(); ++i) {
      const bool is_named = given[i].kind == "=";
      if (!is_named && i >= parameters.size()) Unsupported("a call has too many arguments");
      bound[Printed(is_named ? given[i].value : parameters[i].value)] =
          Evaluate(is_named ? given[i].operands[0] : given[i]);
    }
    CheckSize(bound);
    return bound;
  }

  // A macro sees its arguments, and the variables of the top level.
  Json Expand(const Statement& macro, std::span<const Expression> given) {
    ExpressionParser parser(macro.source);
    parser.Name();
    parser.Expect("(");
    Json arguments = Bound(parser.List(")"), given);
    std::list<Json> callers;
    callers.splice(callers.end(), scopes_, std::next(scopes_.begin()), scopes_.end());
    scopes_.push_back(std::move(arguments));
    std::string text = Text(macro.body);
    scopes_.pop_back();
    scopes_.splice(scopes_.end(), callers);
    return text;
  }

  Searches& searches_;
  std::list<Json> scopes_;
  std::vector<Json> namespaces_;
  std::map<std::string, const Statement*> macros_;
  std::string text_;
  int steps_ = 0, depth_ = 0;
};

}  // namespace

std::optional<std::string> Render(const std::vector<Statement>& statements, const Json& variables, Searches& searches) {
  try {
    return Renderer(variables, searches).Text(statements);
  } catch (const Raised&) {
    return std::nullopt;
  } catch (const Json::exception&) {
    Unsupported("it uses a value of a type that does not fit");
  }
}

}  // namespace linnet::converter::folder
