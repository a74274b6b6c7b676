// Attention for one new token, and the reading of caches that are narrower than float32.
#ifndef RUNTIME_PROVIDERS_NATIVE_ATTENTION_DECODING_H_
#define RUNTIME_PROVIDERS_NATIVE_ATTENTION_DECODING_H_

#include "nnacl/drivers/kv_layout.h"
#include "nnacl/ops/nn/attention.h"
#include "runtime/providers/native/provider.h"

namespace linnet::native {

// Whether the microkernels can read these keys or values as CacheRows.
bool HasCacheRows(const Tensor& rows);
// Whether the keys, the values, their scales and the mask agree on it in this run.
bool HasOneLength(const nnacl::Call& call);
inline nnacl::drivers::HeadStrides HeadStridesOf(nnacl::Dims strides) {
  return {strides[0], strides[1], strides[2], strides[3]};
}
// Of input 1 or 2 of an attention.
nnacl::drivers::KvLayout LayoutOf(const nnacl::Call& call, size_t input);

// `general` if the call is no decoding step. Otherwise it is kept for the runs whose results are not finite.
std::unique_ptr<Kernel> BindDecoding(const Step& step, const Target& target, std::unique_ptr<Kernel> general);

}  // namespace linnet::native

#endif  // RUNTIME_PROVIDERS_NATIVE_ATTENTION_DECODING_H_
