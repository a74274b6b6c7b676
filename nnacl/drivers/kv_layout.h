// Where the keys or the values of an attention lie.
#ifndef NNACL_DRIVERS_KV_LAYOUT_H_
#define NNACL_DRIVERS_KV_LAYOUT_H_

#include "nnacl/drivers/index.h"
#include "nnacl/kernels/arguments.h"

namespace nnacl::drivers {

// Of [batch, heads, tokens, width], in elements.
using HeadStrides = std::array<Index, 4>;

struct KvLayout {
  static Index OffsetIn(const HeadStrides& of, Index item, Index head, Index token) {
    return item * of[0] + head * of[1] + token * of[2];
  }

  CacheRows RowsAt(const void* data, const float* scales, Index item, Index head, Index token) const {
    const Index size = type == CacheRows::Type::kUInt8 ? 1 : type == CacheRows::Type::kFloat16 ? 2 : 4;
    CacheRows rows{type, static_cast<const uint8_t*>(data) + OffsetIn(strides, item, head, token) * size,
                   strides[2] * size, width};
    if (scales) rows.scales = {scales + OffsetIn(scale_strides, item, head, token), scale_strides[2]};
    return rows;
  }

  CacheRows::Type type;
  Index width;
  HeadStrides strides, scale_strides;
};

}  // namespace nnacl::drivers

#endif  // NNACL_DRIVERS_KV_LAYOUT_H_
