// The syntax of Jinja, as far as chat templates use it, with the settings that `transformers` has.
#ifndef CONVERTER_IMPORT_FOLDER_JINJA_SYNTAX_H_
#define CONVERTER_IMPORT_FOLDER_JINJA_SYNTAX_H_

#include "converter/import/folder/json.h"

namespace linnet::converter::folder {

struct Expression {
  // "literal", "name", "list", "dict", "if", "slice", "[", "(", "|", "is", "=" for a keyword argument, or an operator.
  std::string kind;
  // The literal, or the name of the variable, the filter, the test or the keyword.
  Json value;
  std::vector<Expression> operands;
};

struct Statement {
  // "text", "print", or the tag's first word, such as "if".
  std::string keyword;
  // The rest. It is parsed only if it is reached, since much of a template is for tools.
  std::string source;
  std::vector<Statement> body;
  // The elif or else that follows, if any.
  std::vector<Statement> otherwise;
};

std::vector<Statement> ParseTemplate(std::string_view source);

// Reads the inside of one tag.
class ExpressionParser {
 public:
  explicit ExpressionParser(std::string_view source) : rest_(source) {}

  // A word or a symbol.
  bool Take(std::string_view token);
  void Expect(std::string_view token);
  void ExpectEnd();
  std::string Name();
  Expression Parse();
  // Without a trailing `if`, as in the head of a loop.
  Expression Binary(size_t level = 0);
  // Up to and with the closing bracket.
  std::vector<Expression> List(std::string_view end);

 private:
  void SkipSpaces();
  void CountNode();
  Expression Unary();
  Expression Postfix(Expression subject);
  Expression Subscript(Expression subject);
  Expression Primary();
  std::string String();

  std::string_view rest_;
  int nodes_ = 0;
};

}  // namespace linnet::converter::folder

#endif  // CONVERTER_IMPORT_FOLDER_JINJA_SYNTAX_H_
