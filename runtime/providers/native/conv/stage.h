// A layer as a stage of nnacl/drivers/strips.h.
#ifndef RUNTIME_PROVIDERS_NATIVE_CONV_STAGE_H_
#define RUNTIME_PROVIDERS_NATIVE_CONV_STAGE_H_

#include "nnacl/drivers/geometry.h"
#include "nnacl/drivers/strips.h"

namespace linnet::native {

// All but the places of its operands and its buffer. The sizes are those of an element of the input and of the output.
inline nnacl::drivers::StageRows StageOf(const nnacl::drivers::Geometry& geometry, int64_t band_rows,
                                         int64_t input_size = 1, int64_t size = 1) {
  return {.extent = geometry.y.extent(),
          .stride = geometry.y.stride,
          .pad = geometry.y.pad_begin,
          .input_rows = geometry.y.input,
          .input_row_bytes = geometry.x.input * geometry.in_channels * input_size,
          .rows = geometry.y.output,
          .row_bytes = geometry.out_row_size() * size,
          .band_rows = band_rows};
}

}  // namespace linnet::native

#endif  // RUNTIME_PROVIDERS_NATIVE_CONV_STAGE_H_
