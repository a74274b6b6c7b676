// The codes, scales and zero points that the source model stored a float constant as. A constant has both its floats,
// which the passes read, and its encoding, which folding keeps up to date and the file gets.
#ifndef CONVERTER_IR_CONSTANTS_ENCODING_H_
#define CONVERTER_IR_CONSTANTS_ENCODING_H_

#include "converter/ir/value.h"

namespace linnet::converter {

// element = (code - zero_point) * scale
struct Encoding {
  struct Parameters {
    bool operator==(const Parameters& other) const = default;

    float scale = 1, zero_point = 0;
  };

  // Codes that stand for themselves.
  static Encoding Of(const Array& codes);

  Integers shape() const;
  // The number of blocks along each axis.
  Integers block_counts() const;
  // About what it takes in a file.
  int64_t bytes() const;
  // As float32, before any rounding.
  Array Decode() const;
  // For each element, `first` plus the index of its block, as int32.
  Array BlockIndices(int32_t first = 0) const;

  // In the shape of the constant, which is not empty: integers or floats of up to 16 bits.
  Array codes;
  // The elements of a block share their parameters. The last block along an axis may be shorter.
  Integers block_shape;
  // For each block, in row-major order.
  std::vector<Parameters> parameters;
  // float16 or bfloat16, if the elements were then rounded to that.
  DataType rounding = DataType_Undefined;
  // Equal for rearrangements of one tensor of the source model. It is only compared.
  const void* source = nullptr;
};

// The inverse of BlockIndices: the encoding with the largest blocks in which the elements have these parameters.
Encoding WithBlockIndices(const Array& codes, const Array& indices, std::span<const Encoding::Parameters> parameters);

// The float32 constant that an encoding without a rounding stands for.
Value Decoded(Encoding encoding);

// Whether a constant's size matters more than the time to dequantise it in each run. That leaves out the vectors with
// a number for each channel, which must also fold freely.
bool IsBulky(const nnacl::Tensor& tensor);

}  // namespace linnet::converter

#endif  // CONVERTER_IR_CONSTANTS_ENCODING_H_
