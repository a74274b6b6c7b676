// Collects all the operators that stand in the way of a conversion, so that one message names them.
#ifndef CONVERTER_IMPORT_COMMON_SURVEY_H_
#define CONVERTER_IMPORT_COMMON_SURVEY_H_

#include <map>
#include <string>

namespace linnet::converter {

class MissingOperators {
 public:
  // `advice` says what the user can do. Only the first node of each operator is named.
  void Add(std::string_view op, std::string_view node, std::string_view advice);
  void FailIfAny() const;

 private:
  struct Entry {
    std::string Place() const;

    std::string first_node, advice;
    size_t count = 0;
  };

  std::map<std::string, Entry> entries_;
};

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_COMMON_SURVEY_H_
