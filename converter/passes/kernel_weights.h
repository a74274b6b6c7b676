// Encoded weights [N, K...] in the two forms that kernels take.
#ifndef CONVERTER_PASSES_KERNEL_WEIGHTS_H_
#define CONVERTER_PASSES_KERNEL_WEIGHTS_H_

#include "converter/ir/constants/encoding.h"
#include "converter/ir/constants/weight_only.h"

namespace linnet::converter {

// weight[n, ...] = (codes[n, ...] - zero_points[n]) * scales[n]
struct Int8Weight {
  // The zero points are left out if they are all 0.
  Value codes, zero_points;
  std::vector<double> scales;
  bool is_narrow = true;
};

// For the integer layers. Empty unless the codes are integers of up to 8 bits, with one scale for each row.
std::optional<Int8Weight> AsInt8Weight(const Encoding& encoding);

// Those codes as panels that the file holds in `bits` bits, and a node unpacks. Empty if they do not fit.
Value StoredInFewerBits(const Value& codes, int bits);

// For the float layers. Empty unless the codes are such integers or 16-bit floats, in blocks along the rows. It leaves
// any rounding to the caller.
std::optional<QuantizedWeight> AsQuantizedWeight(const Encoding& encoding);

// Float32 numbers as float16 or bfloat16. Empty if that would change any of them.
std::optional<Array> NarrowedExactly(const Array& floats, DataType dtype);

// A constant of float32 numbers as float16, if that changes none of them. Otherwise the constant itself.
Value AsFloat16IfExact(const Value& constant);

}  // namespace linnet::converter

#endif  // CONVERTER_PASSES_KERNEL_WEIGHTS_H_
