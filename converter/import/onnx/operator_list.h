// Lists the ONNX operators, for users.
#ifndef CONVERTER_IMPORT_ONNX_OPERATOR_LIST_H_
#define CONVERTER_IMPORT_ONNX_OPERATOR_LIST_H_

#include <string>
#include <vector>

namespace linnet::converter {

struct OnnxOperator {
  // Empty for the standard operators.
  std::string domain;
  std::string name;
  // Its limits; for one that is not supported, what to do instead.
  std::string note;
  bool supported = true;
};

// The ONNX operators that the converter knows, sorted by domain and name.
std::vector<OnnxOperator> OnnxOperators();

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_ONNX_OPERATOR_LIST_H_
