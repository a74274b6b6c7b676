// Tensors of more axes than the runtime takes. Pixel shuffles, window partitions and patch embeddings have them between
// two Reshapes, where the order of the elements is all that needs computing.
#ifndef CONVERTER_IMPORT_ONNX_HIGH_RANK_H_
#define CONVERTER_IMPORT_ONNX_HIGH_RANK_H_

#include <unordered_map>

#include "converter/import/onnx/importer.h"

namespace linnet::converter {

// A tensor of any rank.
struct HighRankTensor {
  // In row-major order, and in any shape that the runtime takes.
  Value elements;
  // A vector of one for each axis.
  Values sizes;
};

// The names of such tensors are bound to placeholders, which no node computes and none may read.
class HighRankTensors {
 public:
  // Empty unless the node reads or makes such a tensor.
  Value Import(OnnxNode& node, const Importer& importer);
  // Returns `value`, or fails if it is a placeholder.
  const Value& Ordinary(const Value& value) const;

 private:
  HighRankTensor Read(const Value& value) const;
  // An ordinary value if it has few enough axes.
  Value Write(const HighRankTensor& tensor);
  bool Has(const Value& value) const { return tensors_.contains(value.get()); }

  // Holds each placeholder too, so that no other value takes its address.
  std::unordered_map<const ValueInfo*, std::pair<Value, HighRankTensor>> tensors_;
};

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_ONNX_HIGH_RANK_H_
