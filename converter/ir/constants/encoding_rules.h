// How the encodings of a folded node's results follow from its operands.
#ifndef CONVERTER_IR_CONSTANTS_ENCODING_RULES_H_
#define CONVERTER_IR_CONSTANTS_ENCODING_RULES_H_

#include "converter/ir/constants/encoding.h"
#include "converter/ir/operator_rules.h"

namespace linnet::converter {

// For a node on constants whose first result is like `result`: one for each result, or none at all. Dequantize and
// Cast start an encoding, operators that move elements move the codes, and arithmetic edits the scales and zero points.
// There is none if it would take many more of those than the operands have.
std::vector<Encoding> EncodingsOfResults(const Draft& draft, const nnacl::Tensor& result);

}  // namespace linnet::converter

#endif  // CONVERTER_IR_CONSTANTS_ENCODING_RULES_H_
