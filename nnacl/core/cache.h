// How a KV cache is quantised.
#ifndef NNACL_CORE_CACHE_H_
#define NNACL_CORE_CACHE_H_

namespace nnacl {

// An element of a uint8 key or value stands for (code - kCacheZeroPoint) * the scale of its row.
inline constexpr int kCacheZeroPoint = 128;

}  // namespace nnacl

#endif  // NNACL_CORE_CACHE_H_
