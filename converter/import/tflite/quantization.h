// Goes between the three forms of a quantised tensor: as the file stores it, as real numbers, and for int8 as uint8
// that is larger by 128. The integer kernels take only the last, so tensors stay in it from one operator to the next.
#ifndef CONVERTER_IMPORT_TFLITE_QUANTIZATION_H_
#define CONVERTER_IMPORT_TFLITE_QUANTIZATION_H_

#include "converter/import/tflite/file.h"

namespace linnet::converter::tflite {

// A tensor of the file.
struct Declared {
  DataType dtype() const { return DtypeOf(tensor); }
  // Whether it has a scale, and at most 16 bits. Wider ones are indices, or biases with their layer's scale.
  bool is_quantized() const;
  bool has_scale() const;
  bool has_same_scale(const Declared& other) const;
  // Constants, with one element or with one for each index of an axis.
  Value scales() const;
  Value zero_points() const;
  // For that integer form. Fails if they do not fit it.
  Value ZeroPointsAs(DataType form) const;

  // `x` is this tensor in either integer form. These give any other tensor as it is.
  Value Stored(const Value& x) const;
  Value Unsigned(const Value& x) const;
  Value Real(const Value& x) const;
  // For any that has a scale. The second gives int8 in the unsigned form.
  Value Dequantized(const Value& x) const;
  Value Quantized(const Value& real) const;
  // What an operator's result becomes: quantised if this is, and otherwise cast to its type.
  Value AsResult(const Value& result) const;
  // A scalar of that form that stands for 0.
  Value Zero(DataType form) const;

  const File& file;
  const format::Subgraph& graph;
  const format::Tensor& tensor;
};

}  // namespace linnet::converter::tflite

#endif  // CONVERTER_IMPORT_TFLITE_QUANTIZATION_H_
