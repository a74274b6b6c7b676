// linnet.mjs reads and writes the C API's structs at these offsets.
#include <cstddef>

#include "linnet/linnet.h"

static_assert(offsetof(linnet_tensor, rank) == 4 && offsetof(linnet_tensor, shape) == 8 &&
              offsetof(linnet_tensor, data) == 72 && offsetof(linnet_tensor, size) == 76 &&
              sizeof(linnet_tensor) == 80);
static_assert(offsetof(linnet_value_info, dtype) == 4 && offsetof(linnet_value_info, rank) == 8 &&
              offsetof(linnet_value_info, shape) == 16 && offsetof(linnet_value_info, symbols) == 80 &&
              offsetof(linnet_value_info, container_count) == 112 && offsetof(linnet_value_info, scale) == 120 &&
              offsetof(linnet_value_info, zero_point) == 124 && offsetof(linnet_value_info, alias) == 128);
static_assert(offsetof(linnet_attachment, data) == 4 && offsetof(linnet_attachment, size) == 8);
