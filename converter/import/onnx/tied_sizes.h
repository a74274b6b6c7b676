// Decides which sizes of the inputs are one and the same.
//
// ONNX says that sizes of one name are equal, but files often give one name, such as "?" or "sequence", to sizes that
// differ. So a name alone ties nothing. Two sizes of one name are tied if the graph also lays one against the other,
// and only in a model with attention, whose fusion depends on it. A run checks the ties.
#ifndef CONVERTER_IMPORT_ONNX_TIED_SIZES_H_
#define CONVERTER_IMPORT_ONNX_TIED_SIZES_H_

#include <unordered_map>

#include "converter/ir/model.h"

namespace linnet::converter {

class TiedSizes {
 public:
  // For an axis whose size varies.
  Dim SizeOf(std::string_view input, size_t axis) const;
  // Looks at a model that was imported with these sizes. True if there are new ties, and it is worth importing again.
  bool Learn(const Model& model);

 private:
  Dim Resolved(Dim size) const;

  // By the hash of a size: the one that replaces it.
  std::unordered_map<uint64_t, Dim> replacements_;
};

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_ONNX_TIED_SIZES_H_
