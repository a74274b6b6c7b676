// Decides which open sizes of the inputs are in fact fixed, and which are one and the same.
//
// A size is fixed if every run needs one value, as a convolution does of its channels. ONNX says that sizes of one name
// are equal, but files often give one name, such as "?" or "sequence", to sizes that differ. So two sizes of one name
// are tied only if every run needs them to be equal, and only in a model with attention, whose fusion depends on it.
// What broadcasts, or is needed by just one branch or by a loop's body, decides nothing. A run checks the result.
#ifndef CONVERTER_IMPORT_ONNX_TIED_SIZES_H_
#define CONVERTER_IMPORT_ONNX_TIED_SIZES_H_

#include <unordered_map>

#include "converter/ir/model.h"

namespace linnet::converter {

class TiedSizes {
 public:
  // For an axis that the file leaves open.
  Dim SizeOf(std::string_view input, size_t axis) const;
  // Looks at a model that was imported with these sizes. True if it shows more, and is worth importing again.
  bool Learn(const Model& model);

 private:
  Dim Resolved(Dim size) const;

  // By the hash of a size: the number or the other size that replaces it.
  std::unordered_map<uint64_t, Dim> replacements_;
};

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_ONNX_TIED_SIZES_H_
