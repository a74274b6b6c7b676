// The integers that a Quantize writes, or a Dequantize reads.
#ifndef NNACL_DRIVERS_CODES_H_
#define NNACL_DRIVERS_CODES_H_

#include "nnacl/drivers/index.h"
#include "nnacl/kernels/integers.h"

namespace nnacl::drivers {

struct Codes {
  Index size() const { return is_int16 ? 2 : 1; }

  // `zero_point` is one of them, or null for 0.
  QuantizationParameters With(const float* scales, Index scale_stride, const void* zero_point) const {
    const int32_t zero = !zero_point ? 0
                         : is_int16  ? int32_t{*static_cast<const int16_t*>(zero_point)}
                         : is_signed ? int32_t{*static_cast<const int8_t*>(zero_point)}
                                     : int32_t{*static_cast<const uint8_t*>(zero_point)};
    return {scales, scale_stride, zero, is_signed, is_int16};
  }

  bool is_signed, is_int16;
};

}  // namespace nnacl::drivers

#endif  // NNACL_DRIVERS_CODES_H_
