// The lowerings that the standard quantised operators share with ONNX Runtime's.
#ifndef CONVERTER_IMPORT_ONNX_OPS_QUANTIZE_H_
#define CONVERTER_IMPORT_ONNX_OPS_QUANTIZE_H_

#include "converter/ir/builder.h"

namespace linnet::converter {

// To the type of the zero point, with one scale.
Value Quantize(const Value& x, const Value& scale, const Value& zero_point);

// The uint8 tensor, scale and zero point that span `x` and 0.
Values QuantizeDynamically(const Value& x);

// The exact product of two 8-bit matrices less their zero points, which may be left out. It is int32, or float32
// where that holds every sum.
Value IntegerProduct(const Value& a, const Value& a_zero_point, const Value& b, const Value& b_zero_point);

}  // namespace linnet::converter

#endif  // CONVERTER_IMPORT_ONNX_OPS_QUANTIZE_H_
