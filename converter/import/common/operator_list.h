// Lists the operators of the source formats, for users.
#ifndef CONVERTER_IMPORT_COMMON_OPERATOR_LIST_H_
#define CONVERTER_IMPORT_COMMON_OPERATOR_LIST_H_

#include <string>
#include <vector>

namespace linnet::converter {

struct SourceOperator {
  // Empty for the standard operators.
  std::string domain;
  std::string name;
  // Its limits; for one that is not supported, what to do instead.
  std::string note;
  bool supported = true;
};

// Those that the converter knows, sorted by domain and name. TFLite's custom operators have the domain "custom".
std::vector<SourceOperator> OnnxOperators();
std::vector<SourceOperator> TfliteOperators();

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_COMMON_OPERATOR_LIST_H_
